#pragma once

#include <map>
#include <string>
#include "common/engines/mariadb/binlog_event.hpp"

namespace synchpoint::capture::binlog {

// The transactions that have been read, in the terms that every server of a replication chain
// shares.
class GtidState {
 public:
  // As the server prints it: MariaDB's gtid_binlog_pos or MySQL's gtid_executed. It is unknown
  // without a text, or with one that has tags.
  GtidState(const std::optional<std::string>& text, bool is_mariadb);

  // Adds the transaction that a GTID event begins. After one without a usable id the state is
  // unknown.
  void add(const Event& event);

  // Empty if it is unknown.
  std::optional<std::string> text() const;
  // As MySQL's request for a log has it.
  std::string encoded() const;

 private:
  using Ranges = std::map<uint64_t, uint64_t>;  // from the first to the last

  static void add_range(Ranges& ranges, uint64_t first, uint64_t last);
  bool parse_mysql(const std::string& item);

  bool known_;
  std::map<uint64_t, std::pair<uint64_t, uint64_t>>
      domains_;                                         // MariaDB: the last server and number
  std::map<std::string, Ranges, std::less<>> servers_;  // MySQL: by their UUID's bytes
};

void append_little_endian(uint64_t value, size_t bytes, std::string& out);

}  // namespace synchpoint::capture::binlog
