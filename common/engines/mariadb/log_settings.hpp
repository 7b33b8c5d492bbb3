// The settings under which a server's binary log lacks writes, or lacks their rows.
//
// Some of them leave no trace in the log, so Capture cannot tell afterwards that it missed
// anything. Whoever sees such a setting, be it Capture, `check` or `status`, therefore leaves a
// note: a USER UNLOGGED row in ibmsnap_signal, the one table to which both programs may add. Once
// the setting is put right, Capture gives every table a gap and completes the notes.
#pragma once

#include <map>

#include "common/engines/mariadb/server.hpp"

namespace synchpoint::capture {

// The server's global variables of these names, as far as it has them.
using Variables = std::map<std::string, std::string>;
Variables read_variables(Connection& source, const Strings& names);

struct LogFault {
  std::string cause;
  std::string remedy;
  bool is_silent = true;  // the log does not show that it lacks a write

  std::string text() const { return cause + ". " + remedy; }
};

// Those that hold now, as far as this user may see. Leaves a note of each silent one, if it can.
std::vector<LogFault> note_log_faults(Server& server);

// How far MariaDB has applied other servers' writes, if it does not log them. Otherwise empty.
std::optional<std::string> unlogged_replication_position(Server& server);
// The same, whether it logs them or not.
std::string replication_position(Server& server);

struct FaultNote {
  int64_t id = 0;
  std::string cause;
};

void add_fault_note(Connection& source, const std::string& cause);
// Those that Capture has yet to make up for.
std::vector<FaultNote> open_fault_notes(Connection& source);

}  // namespace synchpoint::capture
