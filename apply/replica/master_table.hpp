#pragma once

#include "apply/model/cycle_result.hpp"
#include "apply/model/mapped_column.hpp"
#include "apply/ports/target_types.hpp"
#include "apply/replica/table_end.hpp"

namespace synchpoint::apply {

// A member's table at the master, with its columns in the order of a mapping whose key comes first.
struct MasterTable {
  // A foreign key.
  struct Parent {
    TableName table;
    Strings key;  // the columns referred to
    Columns columns;
  };

  TableEnd::Layout layout;
  std::vector<Parent> parents;
  Columns additive;  // by the member's resolver
  Columns retyped;   // and perhaps not yet at the replica

  bool refers_by(size_t column) const {
    return any_of(parents,
                  [column](const Parent& parent) { return contains(parent.columns, column); });
  }
};

// Empty if the registration is behind the table. Throws MemberError if the resolver names a column
// that cannot be additive.
std::optional<MasterTable> describe_master(const Source& source, Target& master,
                                           const Member& member, const Registration& registration,
                                           const Mapping& mapping);

// The Wait to return when describe_master() gives nothing.
inline Wait await_master(const Member& member) {
  return {Wait::For::Capture, "Capture has yet to follow a change to " + to_string(member.source)};
}

// The way back for values: from a replica's column to its master's.

// Appends the replica's value as the master would spell it, as far as that is known. Whether the
// master can hold it is judged when it is written.
void add_in_master_form(Field value, const ColumnType& replica, const ColumnType& master,
                        RowBatch& out);

// For such values of that type, into the master's own column.
ValueRule master_rule(TargetTypes& master, const ColumnType& type, const Column& column);

}  // namespace synchpoint::apply
