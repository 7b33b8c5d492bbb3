// The rights that a set's first run will need, apart from those on its members' own tables.
#pragma once

#include "apply/set/endpoints.hpp"
#include "apply/subscribe/misfits.hpp"

namespace synchpoint::apply {

// On the control tables of a source that Capture reads.
void check_source_rights(Source& source, Misfits& misfits);
// To make, fill and drop stage tables.
void check_stage_rights(Target& target, Misfits& misfits);

}  // namespace synchpoint::apply
