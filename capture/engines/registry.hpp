// The registry of Capture's engines: the one place that knows how each one's changes are captured.
#pragma once

#include "capture/log/log_engine.hpp"
#include "common/source/parameters.hpp"

namespace synchpoint::capture {

// Null for an engine whose triggers capture its changes. The connection must outlive it.
std::unique_ptr<LogEngine> log_engine(Connection& source);

// `synchpoint-capture run` for such an engine. The caller holds Capture's lock.
void run_without_log(Source& source, RunOptions& options);

}  // namespace synchpoint::capture
