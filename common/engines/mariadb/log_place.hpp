#pragma once

#include "common/db/connection.hpp"

namespace synchpoint::mariadb {

// A place in one server's binary log.
struct LogPlace {
  std::string file;
  uint64_t offset = 0;

  // One number that rises with the place: the file's, and then the offset. UOW has it as a
  // transaction's id.
  uint64_t rank() const;
  // The place of that rank, in the log that this one is in.
  LogPlace at(uint64_t rank) const;
};

// Its end, and the databases that it has and leaves out. No row if the server keeps none.
RowBatch log_status(Connection& connection);
// Where the server will write next. Empty if it keeps no binary log.
std::optional<LogPlace> end_of_log(Connection& connection);

// What ends the log_position of a UOW row, to tell whose log that is.
std::string server_suffix(int64_t server_id);

// On MariaDB: where the transaction's snapshot is in the log, or else where one would be now.
LogPlace snapshot_place(Connection& source);

}  // namespace synchpoint::mariadb
