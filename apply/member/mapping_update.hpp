#pragma once

#include "apply/member/mapping.hpp"

namespace synchpoint::apply {

struct ColumnRename {
  std::string from;
  std::string to;
};

struct MappingUpdate {
  Mapping mapping;
  std::vector<ColumnRename> renames;
  std::vector<ExcludedColumn> excluded;
  Strings notes;    // what the user should hear of
  Strings changes;  // for a history's notes
};

// The mapping after the source's columns have changed. A table that was registered anew has other
// column ids, so its columns are found `by_name`.
MappingUpdate follow_columns(const Member& member, Mapping mapping,
                             const Registration& registration, bool by_name);

}  // namespace synchpoint::apply
