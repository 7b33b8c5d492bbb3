#pragma once

#include "apply/replica/link.hpp"

namespace synchpoint::apply {

// Carries all that the replica's Capture has committed to the master, a block at a time, and tells
// the replica the verdicts. `state` is of the master. Without `record_idle`, a position that only
// passes over nothing is not stored.
std::optional<Wait> upload(ReplicaLink& link, Source& source, LockedSet& set, SourceState& state,
                           bool record_idle);

}  // namespace synchpoint::apply
