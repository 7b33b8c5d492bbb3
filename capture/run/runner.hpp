#pragma once

#include "common/capture/parameters.hpp"

namespace synchpoint::capture {

struct RunOptions {
  bool once = false;
  bool cold = false;
  ParameterOverrides overrides;
};

// `synchpoint-capture run`. A daemon waits as a standby for the lock, and outlasts every error that
// may pass by itself.
void run(const Address& address, RunOptions options);

}  // namespace synchpoint::capture
