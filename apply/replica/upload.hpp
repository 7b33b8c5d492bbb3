#pragma once

#include "apply/replica/link.hpp"

namespace synchpoint::apply {

// Carries all that the replica's Capture has committed to the master, a block at a time, and tells
// the replica the verdicts. `survey` is of the master. Without `record_idle`, a position that only
// passes over nothing is not stored.
void upload(SetInHand& hand, Survey& survey, bool record_idle);

}  // namespace synchpoint::apply
