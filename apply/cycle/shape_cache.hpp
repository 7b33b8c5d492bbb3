#pragma once

#include <map>

#include "apply/cycle/set_in_hand.hpp"

namespace synchpoint::apply {

// What a busy set would otherwise ask both catalogues in every cycle.
class ShapeCache {
 public:
  // Fills in the registration's columns.
  void complete(Source& source, Registration& registration);
  // A change that the user makes to the table is seen within seconds.
  const TableShape& target_table(Target& target, const Member& member);

  // True once: what an earlier process may have left undone is looked for in the first cycle.
  bool take_first_use() { return std::exchange(first_use_, false); }

  // The parked members whose CD rows have been released.
  std::vector<MemberId>& released() { return released_; }

  // The register's level at which the set's rules were last followed.
  std::optional<int64_t>& rules_level() { return rules_level_; }
  // Sends a tracer, once a second at most, unless the last one is still on its way.
  void nudge_capture(Source& source);

  // Source::final_position() for the members that wait for the set's load tracer. It costs a look
  // at the log, so it is asked once for each tracer.
  std::optional<Position> final_position(SetInHand& hand);

 private:
  std::optional<std::string> last_nudge_;
  Deadline next_nudge_;
  std::optional<std::string> tracer_;
  std::optional<Position> final_position_;
  bool first_use_ = true;
  std::optional<int64_t> rules_level_;
  std::vector<MemberId> released_;

  struct TargetEntry {
    TableShape shape;
    int shape_level = 0;
    std::optional<Position> load_synchpoint;
    Deadline expiry;
  };

  std::map<int, std::pair<int, std::vector<RegisteredColumn>>> columns_;  // with their shape level
  std::map<MemberId, TargetEntry> tables_;
};

}  // namespace synchpoint::apply
