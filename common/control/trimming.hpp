#pragma once

#include "common/control/control_tables.hpp"

namespace synchpoint {

// A control table that only grows: its serial key and its time rise together.
struct Journal {
  std::string_view table;
  std::string_view serial;
  std::string_view time;
};

// Deletes the rows from before `cutoff` that meet the condition. It works in short transactions,
// and never reads far beyond those rows, so it needs no index on the time.
void trim_journal(const ControlTables& control, const Journal& journal, Timestamp cutoff,
                  std::string_view condition = "1 = 1");

}  // namespace synchpoint
