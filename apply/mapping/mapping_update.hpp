#pragma once

#include "apply/mapping/mapping.hpp"

namespace synchpoint::apply {

struct ColumnRename {
  std::string from;
  std::string to;
};

struct MappingUpdate {
  Mapping mapping;
  std::vector<ColumnRename> renames;
  std::vector<ExcludedColumn> excluded;
  Strings listed;
  Strings waiting;
  Strings retired;            // target columns that were fed until now
  Strings notes;              // what the user should hear of
  Strings changes;            // for a history's notes
  bool renews_types = false;  // columns that an earlier release declared get today's types
  Strings binary_columns;     // their type would be text, but a SQLite source has blobs in them
};

// The mapping after the source's columns have changed. A table that was registered anew has other
// column ids, so its columns are found `by_name`. Throws MemberError if a column that is kept out
// has joined the key. In a set with masks, the new columns of every table wait.
MappingUpdate follow_columns(const Member& member, Mapping mapping,
                             const Registration& registration, bool by_name, bool set_has_masks);

// Tells the user of one of Member::waiting_columns.
std::string waiting_note(const TableName& source, const std::string& column);

// The mapping with the ids that this registration has for columns of the same names.
Mapping with_ids_of(Mapping mapping, const Registration& registration);

// The mapping of a column that the table keeps, though its source column now feeds another.
MappedColumn no_longer_fed(MappedColumn mapped);

// Whether both are fed by one column of one registration, or both by none.
bool is_same_source(const MappedColumn& old, const MappedColumn& now);

// Notes the columns of a replica that do not have the master's values yet; see Transition.
void note_transition(Member& member, const Mapping& before, const Mapping& after);

}  // namespace synchpoint::apply
