#pragma once

#include "apply/set/endpoints.hpp"

namespace synchpoint::apply {

// Watches a set's source tables for the moment when their writes have stopped.
class Standstill {
 public:
  explicit Standstill(Duration quiet) : quiet_(quiet) {}

  // Once Capture has read all that the source has committed. Returns whether the members' tables
  // have had a write since the last look.
  bool look(Source& source, const std::vector<Member>& members, Duration wait);
  bool has_lasted() const { return is_quiet_at_.passed(); }
  // Since the last write, or else since the watch began.
  Duration outage() const;
  // As after a write that has yet to be committed.
  void begin_again();

 private:
  Duration quiet_;
  std::optional<std::string> state_;
  Timestamp last_look_ = current_time();
  Timestamp last_write_ = last_look_;
  Deadline is_quiet_at_{quiet_};
};

}  // namespace synchpoint::apply
