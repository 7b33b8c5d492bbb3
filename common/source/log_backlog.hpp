#pragma once

#include <optional>
#include <string>

#include "common/base/stop.hpp"
#include "common/base/timestamp.hpp"

namespace synchpoint::capture {

// How long a look at the log may take, so that `status` stays quick.
constexpr Duration kLookLimit{300};

// The part of a source's log that Capture has yet to read. What the login may not see is empty.
struct LogBacklog {
  std::optional<int64_t> bytes;
  std::optional<int64_t> rows;        // where triggers stand in for a log
  std::optional<int64_t> held_bytes;  // that the server keeps for Capture's sake
  std::optional<std::string> lost;    // why Capture cannot go on from its place

  // Most of a log is about other tables, or is Capture's own writing. Only a look at it tells
  // whether a change waits there, and when the first was committed.
  bool was_searched = false;
  std::optional<Timestamp> first_change;
};

}  // namespace synchpoint::capture
