#pragma once

#include "apply/cycle/set_in_hand.hpp"
#include "apply/cycle/survey.hpp"

namespace synchpoint::apply {

// Whether every member can take changes as it is. Throws if one never will without the user.
bool members_are_ready(SetInHand& hand, Survey& survey);

// Does what stands between the members and their changes: flags those with a gap, follows schema
// changes, starts their capture and refreshes them. A set mirrors nothing until all are ready.
// Throws NotReady.
CycleResult prepare_members(SetInHand& hand, Survey& survey, const CycleOptions& options);

}  // namespace synchpoint::apply
