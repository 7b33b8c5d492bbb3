#include "common/engines/sqlite/read_gate.hpp"

#include "common/base/ranges.hpp"

namespace synchpoint::sqlite {
namespace {

// The locks of the WAL index, as SQLite's file format numbers them.
constexpr int kWriteLock = 0;
constexpr int kFirstReadLock = 3;

constexpr Duration kLongestWait{250};

}  // namespace

ReadGate::ReadGate(sqlite3* connection) {
  sqlite3_file_control(connection, "main", SQLITE_FCNTL_FILE_POINTER, static_cast<void*>(&file_));
  original_ = file_->pMethods;
  own_ = {*original_, this};
  own_.xShmLock = [](sqlite3_file* file, int offset, int count, int flags) {
    return static_cast<const Methods*>(file->pMethods)->gate->lock(offset, count, flags);
  };
  file_->pMethods = &own_;
}

void ReadGate::close() {
  open();
  is_closed_ = true;
  patience_ = Deadline(kLongestWait);
}

void ReadGate::open() {
  timer_ = {};
  release();
}

bool ReadGate::has_readers() {
  constexpr int kCount = SQLITE_SHM_NLOCK - kFirstReadLock;
  if (pass_on(kFirstReadLock, kCount, SQLITE_SHM_LOCK | SQLITE_SHM_EXCLUSIVE) != SQLITE_OK)
    return true;
  pass_on(kFirstReadLock, kCount, SQLITE_SHM_UNLOCK | SQLITE_SHM_EXCLUSIVE);
  return false;
}

// A writer has the latest snapshot, which no checkpoint can harm, so it may be without a lock for a
// moment.
void ReadGate::release() {
  for (const int offset : std::exchange(held_, {})) {
    pass_on(offset, 1, SQLITE_SHM_UNLOCK | SQLITE_SHM_EXCLUSIVE);
    if (offset == mark_) pass_on(offset, 1, SQLITE_SHM_LOCK | SQLITE_SHM_SHARED);
  }
  is_closed_ = false;
}

int ReadGate::lock(int offset, int count, int flags) {
  const std::lock_guard guard(mutex_);
  const bool locks = (flags & SQLITE_SHM_LOCK) != 0;
  if (offset < kFirstReadLock || (flags & SQLITE_SHM_SHARED) == 0) {
    const int code = pass_on(offset, count, flags);
    if (offset != kWriteLock || code != SQLITE_OK) return code;
    is_writing_ = locks;
    // Before the checkpoint that may follow a commit.
    for (const int left : locks ? std::vector<int>() : held_) {
      if (left == mark_) continue;
      std::erase(held_, left);
      pass_on(left, 1, SQLITE_SHM_UNLOCK | SQLITE_SHM_EXCLUSIVE);
    }
    if (!locks || !is_closed_ || timer_.joinable()) return code;
    timer_ = std::jthread([this](const std::stop_token& stop) {
      std::unique_lock waiting(mutex_);
      woken_.wait_for(waiting, stop, kLongestWait, [] { return false; });
      if (is_writing_) release();
    });
    return code;
  }
  mark_ = locks ? std::optional(offset) : std::nullopt;
  if (contains(held_, offset)) {
    // A writer that begins the WAL anew moves to another mark, but readers still choose the first.
    if (locks || is_writing_) return SQLITE_OK;
    std::erase(held_, offset);
    return pass_on(offset, 1, SQLITE_SHM_UNLOCK | SQLITE_SHM_EXCLUSIVE);
  }
  if (!locks || !is_closed_ || is_writing_ || patience_.passed())
    return pass_on(offset, count, flags);
  const int code = pass_on(offset, 1, SQLITE_SHM_LOCK | SQLITE_SHM_EXCLUSIVE);
  if (code == SQLITE_OK) held_.push_back(offset);
  return code;
}

}  // namespace synchpoint::sqlite
