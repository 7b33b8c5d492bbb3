#pragma once

#include <optional>
#include <string>

#include "common/base/log.hpp"
#include "common/db/connection.hpp"

namespace synchpoint::capture {

// The row of ibmsnap_restart. Whoever writes CD tables or registrations locks it first.
struct Restart {
  std::string epoch;
  std::optional<std::string> log_position;  // empty until the log has been started
  Position max_commitseq;
  int64_t register_level = 0;  // rises with each change to the registrations
  int64_t total_rows = 0;      // of all CD tables, ever
};

Restart read_restart(Connection& source);
Restart lock_restart(Connection& source);

// Tells a running Capture, and every Apply, to read the register again. Returns the new level.
int64_t raise_register_level(Connection& source);

// Publishes progress to Apply: the positions after those of `from`, up to `to`, are committed.
void publish_progress(Connection& source, const Restart& from, Position to, Timestamp synchtime,
                      size_t cd_bytes, const std::optional<std::string>& recent_positions = {});

// For `status`.
void note_error(Connection& source, const std::string& description);

// Writes a message to the log and to ibmsnap_captrace.
void trace(Connection& source, log::Level level, const std::string& description);

}  // namespace synchpoint::capture
