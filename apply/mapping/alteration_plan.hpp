// What must be done to a table so that it takes a new mapping. Planning runs no statement, and
// starts from the table as it is, so a plan that was partly carried out can be made again.
#pragma once

#include "apply/mapping/mapping_update.hpp"
#include "apply/ports/target_types.hpp"

namespace synchpoint::apply {

struct DeclaredColumn {
  std::string name;
  std::string declaration;
  bool is_key = false;
  bool is_renewal = false;  // its present type would still do
};

// The steps, in their order. All but the first use the names that the renames give.
struct AlterationPlan {
  std::vector<ColumnRename> renames;
  std::optional<UniqueKey> stale_key;  // the source's key is another now
  Strings released;                    // these must allow NULL
  Strings superseded;  // renamed onto a name that the table has, whose column is fed instead
  Strings blanked;     // their values are another source column's, in rows that a refresh keeps
  std::vector<DeclaredColumn> retyped;
  std::vector<DeclaredColumn> added;
  Strings new_key;

  Strings matching_key;         // by which an old row's new version is found; empty if by nothing
  bool key_is_foreign = false;  // the new key's columns hold values of other source columns
  TableShape table;             // afterwards, but for `retyped` and `added`

  bool empty() const;
};

// With `refresh_follows` all of the table's mapped values are about to be replaced.
AlterationPlan plan_alteration(TargetTypes& engine, const Member& member, TableShape table,
                               const Mapping& before, const MappingUpdate& update,
                               bool refresh_follows);

// Whether a column has the type that an earlier release gave it, and today's is better.
bool has_outdated_column(TargetTypes& engine, const Member& member, const TableShape& table,
                         const Mapping& mapping);

}  // namespace synchpoint::apply
