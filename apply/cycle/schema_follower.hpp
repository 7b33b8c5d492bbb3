#pragma once

#include "apply/cycle/set_in_hand.hpp"
#include "apply/cycle/survey.hpp"

namespace synchpoint::apply {

// Brings each member's mapping and target table in line with its registration, and creates the
// table again for a member that is to be refreshed and has lost it.
void follow_schema_changes(SetInHand& hand, Survey& survey);

// The same for a refresh-only member that is about to be copied.
void follow_unregistered(SetInHand& hand, Member& member, const Registration& source);

}  // namespace synchpoint::apply
