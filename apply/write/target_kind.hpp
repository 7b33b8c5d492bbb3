#pragma once

#include "apply/write/foreign_keys.hpp"
#include "apply/write/spool.hpp"
#include "apply/write/table_writer.hpp"

namespace synchpoint::apply {

// One member's changes of a block, in source order.
struct MemberChanges {
  std::shared_ptr<const BoundMember> member;
  Spool changes;
  bool precedes_copy = false;  // the member's staged copy has seen them
};

struct WriteOptions {
  const ForeignKeys& foreign_keys;
  bool in_source_order = false;
  ErrorDetail detail = ErrorDetail::Batch;
};

// What a kind of target makes of its source's changes.
class TargetKind {
 public:
  virtual ~TargetKind() = default;
  // Writes the changes of all members of this kind, within the caller's transaction. Returns how
  // many found the target other than they expected.
  virtual int64_t apply(Target& target, std::span<const MemberChanges* const> members,
                        const WriteOptions& options) const = 0;
};

// Hands each member's changes to its kind: those that precede staged copies, or the others. Those
// for replicas are left to download().
int64_t apply_changes(Target& target, const std::vector<MemberChanges>& members,
                      bool preceding_copies, const WriteOptions& options);

}  // namespace synchpoint::apply
