#pragma once

#include "apply/read/source_state.hpp"
#include "apply/set/locked_set.hpp"

namespace synchpoint::apply {

// Brings each member's mapping and target table in line with its registration, and creates the
// table again for a member that is to be refreshed and has lost it.
void follow_schema_changes(Source& source, LockedSet& set, SourceState& state);

// The same for a refresh-only member that is about to be copied.
void follow_unregistered(Source& source, LockedSet& set, Member& member, const Registration& table);

}  // namespace synchpoint::apply
