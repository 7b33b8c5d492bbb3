// Keeps writers off some tables of a MySQL server for as long as it lives, with no global lock.
//
// A session that held one table while it waited for another could close a circle with a transaction
// of the application's, and the server would roll that one back. So each table is locked by a
// session of its own. One that has to wait then gives way: all are released, and it goes first the
// next time.
#pragma once

#include <memory>
#include "common/db/connection.hpp"
#include "common/stop.hpp"

namespace synchpoint::apply {

class WriterPause {
 public:
  // `tables` have the likeliest to be written first. Throws TryLater if they are never all free at
  // once.
  WriterPause(Connection& source, const std::vector<TableName>& tables);

 private:
  struct Guard {
    std::unique_ptr<Connection> session;
    std::string session_id;
    std::string statement;
  };

  bool try_lock(Guard& guard, Duration patience);

  Connection& source_;
  std::vector<Guard> guards_;
};

}  // namespace synchpoint::apply
