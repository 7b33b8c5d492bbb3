#pragma once

#include <map>
#include "apply/commands/status/status.hpp"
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

// What a target's control tables remember of the last day.
struct History {
  Timestamp start;
  std::chrono::seconds period{};
  std::map<std::string, SetHistory> sets;
  std::vector<TrailFailure> failures;  // the latest, newest first
};

History read_history(Connection& target);

// One HTML page, which loads nothing and runs no script.
std::string status_page(const TargetStatus& status, const History& history);

}  // namespace synchpoint::apply
