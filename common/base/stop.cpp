#include "common/base/stop.hpp"

#include <poll.h>

#include <algorithm>
#include <atomic>
#include <csignal>

#include <unistd.h>
#include "common/base/error.hpp"

namespace synchpoint {
namespace {

constexpr Duration kGrace = std::chrono::seconds(2);
constexpr unsigned kLastSeconds = 4;
constexpr Duration kLongestNap{250};  // another thread may have taken the signal

std::atomic<bool> stop_flag{false};

std::atomic<int> overdue_code{0};

extern "C" void request_stop(int /*signal*/) {
  if (!stop_flag.exchange(true)) alarm(kLastSeconds);
}

extern "C" void give_up_stopping(int /*signal*/) { _exit(overdue_code); }

}  // namespace

void catch_stop_signals(ExitCode code) {
  overdue_code = static_cast<int>(code);
  struct sigaction action {};
  action.sa_handler = request_stop;
  action.sa_flags = SA_RESTART;
  sigaction(SIGTERM, &action, nullptr);
  sigaction(SIGINT, &action, nullptr);
  action.sa_handler = give_up_stopping;
  sigaction(SIGALRM, &action, nullptr);
}

bool stop_requested() { return stop_flag; }

void throw_if_stop_requested() {
  if (stop_flag) throw Interrupted();
}

void throw_if_stop_overdue() {
  if (!stop_flag) return;
  static const Deadline kGraceEnd(kGrace);
  if (kGraceEnd.passed()) throw Interrupted();
}

void pause_for(Duration duration) {
  const Deadline end(duration);
  throw_if_stop_requested();
  while (!end.passed()) {
    poll(nullptr, 0, static_cast<int>(std::min(end.left(), kLongestNap).count()));
    throw_if_stop_requested();
  }
}

Duration Deadline::left() const {
  const auto now = Clock::now();
  return now >= time_ ? Duration::zero() : std::chrono::ceil<Duration>(time_ - now);
}

Duration Backoff::next() { return std::exchange(next_, std::min(next_ * 2, longest_)); }

}  // namespace synchpoint
