#include "capture/run/commit_pace.hpp"

#include <algorithm>
#include <cmath>

namespace synchpoint::capture {
namespace {

constexpr int kRestPerCheck = 10;
constexpr std::chrono::microseconds kLeastGrowth{50};
// A source that commits 1,000 transactions a second gets 10 ms, and one that commits 5,000 gets 50.
constexpr std::chrono::microseconds kRestPerTransaction{10};
constexpr Duration kLongestUnderLoad{100};

}  // namespace

void CommitPace::note_commit(Clock::time_point began, int64_t transactions,
                             Clock::duration check_time) {
  const Seconds elapsed = began - std::exchange(last_commit_, began).value_or(began);
  // With this decay the sum is about the number of transactions in a second.
  recent_transactions_ =
      recent_transactions_ * std::exp(-elapsed.count()) + static_cast<double>(transactions);
  // One slow look, as when the process had to wait its turn, says little.
  check_time_ = std::min(check_time, check_time_.value_or(check_time) * 5 / 4 + kLeastGrowth);
  const auto for_load = std::chrono::floor<Duration>(kRestPerTransaction * recent_transactions_);
  const auto for_checks = std::chrono::floor<Duration>(*check_time_ * kRestPerCheck);
  interval_ =
      std::max({shortest_, std::min(for_load, kLongestUnderLoad), std::min(for_checks, kLongest)});
}

}  // namespace synchpoint::capture
