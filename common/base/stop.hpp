#pragma once

#include <chrono>

#include "common/base/error.hpp"

// Stopping on SIGTERM and SIGINT, and the waits that such a signal cuts short.
namespace synchpoint {

using Clock = std::chrono::steady_clock;
using Duration = std::chrono::milliseconds;

// From here on the two signals only ask the program to stop. If it has not within four seconds, as
// when a server hangs, it exits with `code`. That is no worse than a kill.
void catch_stop_signals(ExitCode code = ExitCode::TryLater);
bool stop_requested();
void throw_if_stop_requested();
// For waits on a server: a statement under way gets a moment to finish before it is abandoned.
void throw_if_stop_overdue();

// Sleeps; throws Interrupted as soon as a stop is requested.
void pause_for(Duration duration);

class Deadline {
 public:
  Deadline() = default;  // already passed
  explicit Deadline(Duration from_now) : time_(Clock::now() + from_now) {}

  bool passed() const { return Clock::now() >= time_; }
  Duration left() const;

 private:
  Clock::time_point time_;
};

// Delays that double from the shortest to the longest.
class Backoff {
 public:
  Backoff(Duration shortest, Duration longest)
      : shortest_(shortest), longest_(longest), next_(shortest) {}

  Duration next();
  void reset() { next_ = shortest_; }

 private:
  Duration shortest_;
  Duration longest_;
  Duration next_;
};

// The pace at which a daemon tries again after a failure.
inline Backoff retry_backoff() { return {Duration(250), std::chrono::seconds(10)}; }

}  // namespace synchpoint
