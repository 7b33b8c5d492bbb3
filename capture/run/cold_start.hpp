#pragma once

#include "capture/log_engine.hpp"

namespace synchpoint::capture {

// Gives up the old place in the log and goes on from its end, in a new epoch. Positions keep
// rising. Every set that sees the new epoch refreshes its targets. The caller holds Capture's lock.
void cold_start(Source& source, LogEngine& engine);

}  // namespace synchpoint::capture
