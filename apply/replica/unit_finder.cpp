#include "apply/replica/unit_finder.hpp"

#include <utility>

namespace synchpoint::apply {
namespace {

using std::chrono::microseconds;

constexpr microseconds kPause = std::chrono::seconds(1);
// So that one conflict does not cost all the work of an application that never rests for long.
constexpr microseconds kLongUnit = std::chrono::seconds(30);
constexpr microseconds kPauseInLongUnit = std::chrono::milliseconds(20);
// The clock stands still during a statement, so the time that one takes looks like a pause.
constexpr microseconds kTimePerChange{100};

}  // namespace

bool UnitFinder::is_pause_before(Timestamp time) const {
  const microseconds pause = last_ - began_ > kLongUnit ? kPauseInLongUnit : kPause;
  return std::chrono::abs(time - last_) >= pause + changes_at_last_ * kTimePerChange;
}

int64_t UnitFinder::unit_of(int64_t number, int64_t span, Timestamp time) {
  if (std::exchange(span_, span) != span || is_pause_before(time)) {
    unit_ = number;
    began_ = time;
  }
  changes_at_last_ = std::exchange(last_, time) == time ? changes_at_last_ + 1 : 1;
  return unit_;
}

}  // namespace synchpoint::apply
