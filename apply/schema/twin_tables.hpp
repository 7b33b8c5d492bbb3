// Which sets have a twin, and how its tables are first made; twin.hpp has the rest.
#pragma once

#include <set>

#include "apply/ports/schema_object.hpp"
#include "apply/set/locked_set.hpp"

namespace synchpoint::apply {

// In the order in which they are tried.
SchemaObjects objects_by_stage(Source& source);

// Whether the member's table can be made with its source's own statement.
bool mirrors_its_table(const Member& member, const Mapping& mapping);
bool speak_alike(Source& source, Target& target);
// Whether the set has --whole-schema, and all of that holds for it.
bool has_twin(Source& source, const LockedSet& set, const std::vector<Member>& others);

// For members whose tables are missing: creates those that it can, with all that they build on.
void create_twin_tables(Source& source, Target& target, const std::set<TableName>& tables);

}  // namespace synchpoint::apply
