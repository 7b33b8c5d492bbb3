// Keeps our commit from failing a transaction of the application's that has read and is about to
// write.
//
// In WAL mode a reader holds a shared lock on a read mark, and those of the latest snapshot choose
// the same one. While the gate is closed our connection takes that lock exclusively instead. So our
// write begins only once such readers have ended, and new ones wait in SQLite's own retry loop
// until it has committed. Both waits are short; after them the lock is an ordinary one.
#pragma once

#include <sqlite3.h>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>
#include "common/base/timestamp.hpp"

namespace synchpoint::sqlite {

class ReadGate {
 public:
  // The file must be closed before this is destroyed, and the gate be open by then.
  explicit ReadGate(sqlite3* connection);
  ReadGate(const ReadGate&) = delete;
  ReadGate& operator=(const ReadGate&) = delete;

  // Before a write transaction begins, and after it has ended.
  void close();
  void open();

  // Whether any other connection is in a transaction. The file must be in WAL mode, have been read,
  // and this connection be in none.
  bool has_readers();

 private:
  // SQLite finds these through the file, and so the gate.
  struct Methods : sqlite3_io_methods {
    ReadGate* gate;
  };

  int lock(int offset, int count, int flags);
  int pass_on(int offset, int count, int flags) const {
    return original_->xShmLock(file_, offset, count, flags);
  }
  void release();

  sqlite3_file* file_ = nullptr;
  const sqlite3_io_methods* original_ = nullptr;
  Methods own_{};
  std::mutex mutex_;
  std::condition_variable_any woken_;
  bool is_closed_ = false;
  bool is_writing_ = false;
  Deadline patience_;
  std::optional<int> mark_;  // the lock that SQLite takes itself to hold shared
  std::vector<int> held_;    // exclusively
  std::jthread timer_;
};

}  // namespace synchpoint::sqlite
