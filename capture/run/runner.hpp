#pragma once

#include "common/source/parameters.hpp"

namespace synchpoint::capture {

// `synchpoint-capture run`. A daemon waits as a standby for the lock, and outlasts every error that
// may pass by itself.
void run(const Address& address, RunOptions options);

}  // namespace synchpoint::capture
