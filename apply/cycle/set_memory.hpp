#pragma once

#include "apply/cycle/shape_cache.hpp"

namespace synchpoint::apply {

// Moves Capture's clock on at an idle source, so that a set can see the end of a period.
class Nudger {
 public:
  // Sends a tracer, once a second at most, unless the last one is still on its way.
  void nudge(Source& source);

 private:
  std::optional<std::string> last_tracer_;
  Deadline next_;
};

// Source::final_position() for the members that wait for the set's load tracer. It costs a look at
// the log, so it is asked once for each tracer.
class FinalPosition {
 public:
  std::optional<Position> of(SetInHand& hand);

 private:
  std::optional<std::string> tracer_;
  std::optional<Position> position_;
};

// When a set's rules are followed: after each change to the register, and now and then for the sake
// of a table that the target has refused.
class RulesSchedule {
 public:
  bool are_due(int64_t register_level) const { return level_ != register_level || next_.passed(); }
  void note_followed(int64_t register_level) {
    level_ = register_level;
    next_ = Deadline(std::chrono::minutes(1));
  }

 private:
  std::optional<int64_t> level_;
  Deadline next_;
};

// What one process keeps from one cycle of a set to the next. Forgetting it costs only time.
struct SetMemory {
  ShapeCache shapes;
  Nudger nudger;
  FinalPosition final_position;
  bool has_cleared_up = false;  // after an earlier process
  RulesSchedule rules;
  std::vector<MemberId> released;  // parked members whose CD rows have been released
};

}  // namespace synchpoint::apply
