// A column that the master has added or retyped does not get the master's values at the replica at
// once. Changes made there meanwhile hold NULL or the old form, and must not be judged by that.
//
// The member notes such columns when it follows the master. Once it is loaded, a tracer is sent
// through the replica, and the note goes when the uploads have passed that.
#pragma once

#include "apply/replica/link.hpp"

namespace synchpoint::apply {

void send_transition_tracers(ReplicaLink& link, LockedSet& set);

// Ends the transitions of which no change is left after `uploaded`. Returns the nearest known end
// of the others, which no block may go beyond.
std::optional<Position> end_transitions(ReplicaLink& link, LockedSet& set, Position uploaded);

// The edit as if the replica had had the master's values in those columns.
Edit with_masters_values(const Edit& edit, const Image& master);

}  // namespace synchpoint::apply
