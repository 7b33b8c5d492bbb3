#pragma once

#include "capture/log/log_engine.hpp"

namespace synchpoint::capture {

// The time before which all of the source's commits have been read. The last transaction's own time
// would not do: the registered tables may be quiet for hours while the log grows.
class ReadTime {
 public:
  explicit ReadTime(LogEngine& engine) : engine_(engine) {}

  std::optional<Timestamp> get() const { return time_; }

  // All that was committed before `time` has been read.
  void reach(Timestamp time) { time_ = std::max(time_.value_or(time), time); }
  // All up to `position` has been read. While that moves, this notes now and then where the log
  // ends, so that it knows the time when the reader gets there.
  void reach(LogPosition position, bool is_idle);

 private:
  struct Mark {
    Timestamp time;
    LogPosition end_of_log;
  };

  LogEngine& engine_;
  std::optional<Timestamp> time_;
  std::optional<Mark> mark_;
  Deadline next_mark_;
  LogPosition marked_at_;
  bool was_near_end_ = false;  // at that position
};

}  // namespace synchpoint::capture
