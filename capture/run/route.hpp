#pragma once

#include "capture/log/log_reader.hpp"

namespace synchpoint::capture {

// Where the log has each of a registration's columns, for one description of one LogTable.
struct Route {
  static constexpr int kAbsent = -1;

  std::vector<int> after;          // for each CD column, its index in the log's rows
  std::vector<int> after_ids;      // and the id of its source column
  std::vector<int> before;         // the same for each before image
  std::vector<int> retired;        // the registration's retired columns that these rows still carry
  std::vector<int> not_yet_added;  // those with an initial value that these rows lack
  bool exact = true;               // the log and the registration name the same columns
  bool gives_old_key = true;
  std::optional<std::string> doubt;  // why these rows cannot be trusted
};

// Matches by name and type, since the log has nothing else. Partitions order their columns freely.
Route find_route(const Registration& registration, const LogTable& table, bool is_partition);

}  // namespace synchpoint::capture
