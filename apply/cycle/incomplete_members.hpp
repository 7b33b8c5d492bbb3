// Members that began without the source's rows. A refresh has nothing to copy to them, so whatever
// would refresh another is only noted.
#pragma once

#include "apply/cycle/survey.hpp"

namespace synchpoint::apply {

bool has_reload_to_note(const Member& member, const Registration& registration);

// Notes that, and the refreshes that were ordered.
void note_reloads(SetInHand& hand, Survey& survey);

// Gives one whose table was dropped before its first cycle the position at which it began.
void begin_late(SetInHand& hand, Member& member);

}  // namespace synchpoint::apply
