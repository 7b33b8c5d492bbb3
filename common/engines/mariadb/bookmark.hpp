#pragma once

#include <map>
#include "common/engines/mariadb/binlog_stream.hpp"
#include "common/engines/mariadb/server.hpp"

namespace synchpoint::capture {

// How far the log has been read. Stored as JSON in ibmsnap_restart.log_position.
struct Bookmark {
  int64_t server_id = 0;
  mariadb::LogPlace place;
  uint32_t file_time = 0;            // Stream::file_time()
  std::optional<std::string> gtids;  // the same place, for another server
  // The XA transactions that wait for their commit, and the rank at which each begins: 0 if it
  // wrote nothing of ours.
  std::map<std::string, uint64_t> prepared;
  std::optional<std::string> replicated;  // SettingsWatch::replicated()
  uint64_t blind_until = 0;               // WriteReach::blind_until(), while that lies ahead
  bool shows_temporary_tables = false;    // as Player tells
};

std::string to_json(const Bookmark& bookmark);
// Throws LogLost if it is none.
Bookmark parse_bookmark(const std::string& json);

// At the end of the log.
Bookmark new_bookmark(Server& server);

// The log after the bookmark: by its place, or on another server by its GTIDs. Throws LogLost if
// the server does not have that.
std::unique_ptr<binlog::Stream> open_stream(Server& server, const Bookmark& bookmark);

}  // namespace synchpoint::capture
