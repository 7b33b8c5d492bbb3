// What a target's control tables remember of the last day.
#pragma once

#include <map>

#include "common/db/connection.hpp"

namespace synchpoint::apply {

struct TrailFailure {
  Timestamp time;
  std::string set_name;
  std::string message;
};

// A value for each of the history's periods; none where nothing was applied.
using Series = std::vector<std::optional<double>>;

struct SetHistory {
  Series delay_seconds;  // the longest
  Series rows_per_second;
};

struct History {
  Timestamp start;
  std::chrono::seconds period{};
  std::map<std::string, SetHistory> sets;
  std::vector<TrailFailure> failures;  // the latest, newest first
};

History read_history(Connection& target);

}  // namespace synchpoint::apply
