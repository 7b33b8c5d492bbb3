#pragma once

#include <string>
#include "common/base/stop.hpp"

namespace synchpoint::sqlite {

// One connection's wait for a file's lock. It gives up after ten seconds, but not while another
// thread of this program holds the lock, which a refresh does for as long as it takes.
class BusyWait {
 public:
  explicit BusyWait(std::string path) : path_(std::move(path)) {}
  ~BusyWait() { note_writing(false); }
  BusyWait(const BusyWait&) = delete;
  BusyWait& operator=(const BusyWait&) = delete;

  // Whether this connection holds the write lock.
  void note_writing(bool is_writing);
  // As SQLite's busy handler: pauses, and returns whether to try again.
  bool pause(int attempts);

 private:
  std::string path_;
  bool is_writing_ = false;
  Deadline patience_;
};

}  // namespace synchpoint::sqlite
