#pragma once

#include "apply/set/endpoints.hpp"

namespace synchpoint::apply {

// Renames the types of a table that Apply created as they were renamed at the source. Otherwise two
// that have swapped their names would each be taken for the other.
void follow_type_renames(Target& target, const Member& member, const Mapping& before,
                         const Mapping& after);

}  // namespace synchpoint::apply
