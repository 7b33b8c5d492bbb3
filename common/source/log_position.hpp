#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include "common/base/error.hpp"

namespace synchpoint::capture {

// A place in the engine's own log.
struct LogPosition {
  uint64_t bytes = 0;

  auto operator<=>(const LogPosition&) const = default;
};

// The changes after the last position are beyond reach, so only a cold start can go on.
class LogLost : public Failure {
 public:
  explicit LogLost(const std::string& cause)
      : Failure(
            "there is a gap in the log: {}. Run 'synchpoint-capture run --cold' to start afresh; "
            "Apply then refreshes the targets.",
            cause) {}
};

}  // namespace synchpoint::capture
