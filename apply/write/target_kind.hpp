#pragma once

#include "apply/write/foreign_keys.hpp"
#include "apply/write/spool.hpp"
#include "apply/write/table_writer.hpp"

namespace synchpoint::apply {

// One member's changes of a block, in source order.
struct MemberChanges {
  TargetStructure structure;
  std::shared_ptr<const BoundMember> member;
  Spool changes;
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

// Hands each member's changes to its kind.
int64_t apply_changes(Target& target, const std::vector<MemberChanges>& members,
                      const WriteOptions& options);

}  // namespace synchpoint::apply
