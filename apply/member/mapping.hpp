#pragma once

#include "apply/control/subscription.hpp"
#include "common/control/registration.hpp"

// Which target column gets what. These functions touch no database.
namespace synchpoint::apply {

// Every column that the registration captures, under its own name.
Mapping default_mapping(const Member& member, const Registration& registration);

struct ColumnRename {
  std::string from;
  std::string to;
};

struct MappingUpdate {
  Mapping mapping;
  std::vector<ColumnRename> renames;
  std::vector<ExcludedColumn> excluded;
  Strings notes;  // what the user should hear of
};

// The mapping after the source's columns have changed. A table that was registered anew has other
// column ids, so its columns are found `by_name`.
MappingUpdate follow_columns(const Member& member, Mapping mapping,
                             const Registration& registration, bool by_name);

// The registered column that a plain mapping reads; for a dropped one, its last version.
const RegisteredColumn* source_column(const Registration& registration, const MappedColumn& mapped);

}  // namespace synchpoint::apply
