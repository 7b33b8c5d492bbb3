#pragma once

#include "apply/read/change_reader.hpp"
#include "apply/write/foreign_keys.hpp"
#include "apply/write/table_writer.hpp"

namespace synchpoint::apply {

struct WriteOptions {
  const ForeignKeys& foreign_keys;
  bool in_source_order = false;
  ErrorDetail detail = ErrorDetail::Batch;
  bool postpones_updates = false;  // that a foreign key refuses, which takes a savepoint for each
};

// What some kinds of target make of their source's changes. TargetKind::writer() says which.
class ChangeWriter {
 public:
  virtual ~ChangeWriter() = default;

  // Writes the changes of all its members, within the caller's transaction. Returns how many found
  // the target other than they expected.
  virtual int64_t apply(Target& target, std::span<const MemberChanges* const> members,
                        const WriteOptions& options) const = 0;
};

// For a table that holds the source's rows and nothing of their history.
const ChangeWriter& copy_writer();
// For one with the latest change to each key, deletes included.
const ChangeWriter& condensed_writer();
// For one that gets a row for each that it is handed: a history or a change aggregate.
const ChangeWriter& appending_writer();

using ChangeWriters = std::map<TargetKind::Writer, const ChangeWriter*>;

// Hands each member's changes to its writer.
int64_t apply_changes(Target& target, const ChangeWriters& writers,
                      std::span<const MemberChanges* const> members, const WriteOptions& options);

}  // namespace synchpoint::apply
