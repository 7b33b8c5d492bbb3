#include "tests/support/wait.hpp"

#include <algorithm>
#include <thread>

#include "tests/support/session.hpp"

namespace harness {
namespace {

using Clock = std::chrono::steady_clock;
constexpr Duration kLongestPause = 100ms;

Verdict attempt(const std::function<Verdict()>& condition) {
  try {
    return condition();
  } catch (const SqlError& error) {
    return testing::AssertionFailure() << error.what();
  }
}

}  // namespace

Verdict poll_until(const std::function<Verdict()>& condition, Duration limit) {
  const auto deadline = Clock::now() + limit;
  for (Duration pause = 2ms;; pause = std::min(pause * 2, kLongestPause)) {
    Verdict verdict = attempt(condition);
    if (verdict) return verdict;
    if (Clock::now() >= deadline) return verdict << "\n(still so after " << limit.count() << " ms)";
    std::this_thread::sleep_for(pause);
  }
}

Verdict poll_while(const std::function<Verdict()>& condition, Duration span) {
  const auto end = Clock::now() + span;
  for (;;) {
    Verdict verdict = condition();
    if (!verdict || Clock::now() >= end) return verdict;
    std::this_thread::sleep_for(kLongestPause);
  }
}

void require(const Verdict& verdict) {
  if (!verdict) throw std::runtime_error(verdict.message());
}

}  // namespace harness
