#pragma once

#include <map>

#include "apply/set/locked_set.hpp"

namespace synchpoint::apply {

// What a busy set would otherwise ask both catalogues in every cycle.
class ShapeCache {
 public:
  // Fills in the registration's columns.
  void complete(Source& source, Registration& registration);
  // A change that the user makes to the table is seen within seconds.
  const TableShape& target_table(Target& target, const Member& member);

 private:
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
