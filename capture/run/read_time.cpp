#include "capture/run/read_time.hpp"

namespace synchpoint::capture {

void ReadTime::reach(LogPosition position) {
  constexpr Duration kMarkInterval{500};
  if (!mark_ && next_mark_.passed()) {
    mark_ = Mark{current_time(), engine_.end_of_log()};
    next_mark_ = Deadline(kMarkInterval);
  }
  if (!mark_ || position < mark_->end_of_log) return;
  time_ = std::max(time_.value_or(mark_->time), mark_->time);
  mark_.reset();
}

}  // namespace synchpoint::capture
