#pragma once

#include "apply/replica/link.hpp"

namespace synchpoint::apply {

// Carries all that the replica's Capture has committed to the master, a block at a time, and tells
// the replica the verdicts. `state` is of the master. Without `record_idle`, the position is not
// stored if there was nothing to upload.
[[nodiscard]] std::optional<Wait> upload(ReplicaLink& link, Source& source, LockedSet& set,
                                         SourceState& state, bool record_idle);

}  // namespace synchpoint::apply
