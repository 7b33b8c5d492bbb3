#pragma once

#include "common/base/stop.hpp"

namespace synchpoint::capture {

// How far apart Capture's commits are. Each costs the source about the same, however little it
// holds, and each is followed by a cycle of every Apply. So they are as close as commit_interval
// only while the source has time to spare.
class CommitPace {
 public:
  static constexpr Duration kLongest{250};

  explicit CommitPace(Duration shortest = {}) : shortest_(shortest), interval_(shortest) {}

  // `check_time` is what its look at the catalogue took, which grows with the number of tables.
  void note_commit(Clock::time_point began, int64_t transactions, Clock::duration check_time);
  Duration interval() const { return interval_; }

 private:
  using Seconds = std::chrono::duration<double>;

  Duration shortest_;
  Duration interval_;
  std::optional<Clock::time_point> last_commit_;
  double recent_transactions_ = 0;  // each counts for less as it gets older
  std::optional<Clock::duration> check_time_;
};

}  // namespace synchpoint::capture
