// Members that began without the source's rows. A refresh has nothing to copy to them, so whatever
// would refresh another is only noted.
#pragma once

#include "apply/read/source_state.hpp"

namespace synchpoint::apply {

bool has_reload_to_note(const Member& member, const Registration& registration);

// Notes that, and the refreshes that were ordered.
void note_reloads(LockedSet& set, SourceState& state);

}  // namespace synchpoint::apply
