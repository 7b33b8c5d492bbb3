// Keeps our commit from failing a transaction of the application's that has read and is about to
// write.
//
// In WAL mode each reader shares one of five read locks, and readers of the same snapshot may have
// different ones. While the gate is closed, our connection takes all five where SQLite asks for
// one. So our write begins only once the readers have ended, and new ones wait in SQLite's own
// retry loop until it has committed. Both waits are limited; after them the locks are ordinary
// ones.
#pragma once

#include <sqlite3.h>
#include <array>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>
#include "common/base/stop.hpp"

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

  enum class Mode : uint8_t { None = 0, Shared = SQLITE_SHM_SHARED, Alone = SQLITE_SHM_EXCLUSIVE };

  // Other connections that were found to have a read lock.
  struct Readers {
    uint32_t mark;
    Deadline patience;
  };

  struct ReadLock {
    int offset = 0;
    Mode granted = Mode::None;  // what SQLite takes itself to hold
    Mode seized = Mode::None;   // what the gate holds in its place
    std::optional<Readers> readers;
  };

  int lock(int offset, int count, int flags);
  int pass_on(int offset, int count, int flags) const {
    return original_->xShmLock(file_, offset, count, flags);
  }
  bool take(const ReadLock& lock, Mode mode) const;
  uint32_t mark_of(const ReadLock& lock) const;

  bool seize_all(ReadLock& chosen);
  bool seize(ReadLock& lock, uint32_t latest_mark);
  void release_all();
  void release(ReadLock& lock) const;
  void release_in_time();
  void keep_waiting();

  sqlite3_file* file_ = nullptr;
  const sqlite3_io_methods* original_ = nullptr;
  Methods own_{};
  std::mutex mutex_;
  std::condition_variable_any woken_;
  bool is_writing_ = false;
  Deadline patience_;  // for the readers to end; passed while the gate is open
  Deadline hold_limit_;
  std::array<ReadLock, 5> locks_;
  std::jthread timer_;
};

}  // namespace synchpoint::sqlite
