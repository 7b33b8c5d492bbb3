#pragma once

#include "capture/log_engine.hpp"

namespace synchpoint::capture {

// The time before which all of the source's commits have been read. The last transaction's own time
// would not do: the registered tables may be quiet for hours while the log grows.
class ReadTime {
 public:
  explicit ReadTime(LogEngine& engine) : engine_(engine) {}

  std::optional<Timestamp> get() const { return time_; }

  // The reader has found nothing more to read.
  void reach_end() { time_ = current_time(); }
  // All up to `position` has been read. Now and then this notes where the log ends, so that it
  // knows the time when the reader gets there.
  void reach(LogPosition position);

 private:
  struct Mark {
    Timestamp time;
    LogPosition end_of_log;
  };

  LogEngine& engine_;
  std::optional<Timestamp> time_;
  std::optional<Mark> mark_;
  Deadline next_mark_;
};

}  // namespace synchpoint::capture
