#pragma once

#include "capture/log/log_engine.hpp"
#include "common/source/signals.hpp"

namespace synchpoint::capture {

// Signals in a distribution database do not come through the source's log. So they are asked for,
// and each is given the place in that log after all that the source had committed by then.
class SignalWatch {
 public:
  static constexpr Duration kInterval{100};

  struct Seen {
    std::vector<Signal> signals;
    Timestamp time;
    LogPosition due;
  };

  SignalWatch(Connection& store, LogEngine& engine) : store_(store), engine_(engine) {}

  // Outside a transaction. It does nothing while earlier ones wait, or if it has just looked.
  void look();
  bool is_waiting() const { return seen_.has_value(); }
  // Those whose place the reader has reached.
  std::optional<Seen> take_due(LogPosition position);

 private:
  Connection& store_;
  LogEngine& engine_;
  std::optional<Seen> seen_;
  Deadline next_look_;
};

}  // namespace synchpoint::capture
