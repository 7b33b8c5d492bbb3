#pragma once

#include <chrono>
#include <optional>

#include "common/base/stop.hpp"
#include "common/db/connection.hpp"

namespace synchpoint::capture {

// The row of ibmsnap_capparms.
struct Parameters {
  Duration commit_interval;
  std::chrono::seconds prune_interval;
  std::chrono::minutes retention_limit;
  size_t memory_limit;  // bytes of rows that wait to be written
  std::chrono::seconds monitor_interval;
  std::chrono::minutes monitor_limit;
  std::chrono::minutes trace_limit;
  std::chrono::minutes signal_limit;
  std::optional<std::chrono::minutes> conflict_limit;
  std::chrono::minutes expiry_limit;
  bool autoprune;
};

// What flags set in its place, in the table's units.
struct ParameterOverrides {
  std::optional<int64_t> commit_interval;
  std::optional<int64_t> prune_interval;
  std::optional<int64_t> retention_limit;
  std::optional<int64_t> memory_limit;
  bool no_prune = false;
};

Parameters read_parameters(Connection& source, const ParameterOverrides& overrides);

// What `synchpoint-capture run` was asked for.
struct RunOptions {
  bool once = false;
  bool cold = false;
  ParameterOverrides overrides;
};

}  // namespace synchpoint::capture
