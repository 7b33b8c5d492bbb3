#include "common/engines/sqlite/read_gate.hpp"

#include <span>
#include "common/base/ranges.hpp"

namespace synchpoint::sqlite {
namespace {

// The WAL index, as SQLite's file format lays it out: its locks, and the words of its first block.
constexpr int kWriteLock = 0;
constexpr int kFirstReadLock = 3;
constexpr int kBlockBytes = 32768;
constexpr int kCheckpointedFramesWord = 24;
constexpr int kFirstMarkWord = 25;

// A transaction, theirs or ours, that lasts longer is not protected.
constexpr Duration kShortTransaction{250};
// For a gap between short transactions.
constexpr Duration kLongestWait{1000};
// A short transaction's commit may wait for the disk. SQLite's readers give up after ten seconds.
constexpr Duration kLongestCommit{2000};

}  // namespace

ReadGate::ReadGate(sqlite3* connection) {
  int offset = kFirstReadLock;
  for (ReadLock& lock : locks_) lock.offset = offset++;
  sqlite3_file_control(connection, "main", SQLITE_FCNTL_FILE_POINTER, static_cast<void*>(&file_));
  original_ = file_->pMethods;
  own_ = {*original_, this};
  own_.xShmLock = [](sqlite3_file* file, int first, int count, int flags) {
    return static_cast<const Methods*>(file->pMethods)->gate->lock(first, count, flags);
  };
  file_->pMethods = &own_;
  const auto begin_commit = [](void* self) {
    auto& gate = *static_cast<ReadGate*>(self);
    const std::lock_guard guard(gate.mutex_);
    gate.hold_limit_ = Deadline(kLongestCommit);
    return 0;
  };
  sqlite3_commit_hook(connection, begin_commit, this);
}

void ReadGate::close() {
  open();
  patience_ = Deadline(kLongestWait);
}

void ReadGate::open() {
  timer_ = {};
  release_all();
  patience_ = {};
}

bool ReadGate::has_readers() {
  constexpr int kCount = SQLITE_SHM_NLOCK - kFirstReadLock;
  if (pass_on(kFirstReadLock, kCount, SQLITE_SHM_LOCK | SQLITE_SHM_EXCLUSIVE) != SQLITE_OK)
    return true;
  pass_on(kFirstReadLock, kCount, SQLITE_SHM_UNLOCK | SQLITE_SHM_EXCLUSIVE);
  return false;
}

int ReadGate::lock(int offset, int count, int flags) {
  const std::lock_guard guard(mutex_);
  const Mode mode = (flags & SQLITE_SHM_UNLOCK) != 0   ? Mode::None
                    : (flags & SQLITE_SHM_SHARED) != 0 ? Mode::Shared
                                                       : Mode::Alone;
  if (offset < kFirstReadLock) {
    const int code = pass_on(offset, count, flags);
    if (offset == kWriteLock && code == SQLITE_BUSY) keep_waiting();
    if (offset != kWriteLock || code != SQLITE_OK) return code;
    is_writing_ = mode != Mode::None;
    if (!is_writing_) release_all();  // before the checkpoint that may follow a commit
    return code;
  }

  const auto asked = std::span(locks_).subspan(offset - kFirstReadLock, count);
  if (asked.front().seized != Mode::None) {
    // A writer that begins the WAL anew needs the locks alone.
    const auto is_shared = [](const ReadLock& lock) { return lock.seized == Mode::Shared; };
    if (mode == Mode::Alone && any_of(asked, is_shared)) return SQLITE_BUSY;
  } else if (mode == Mode::Shared && !is_writing_ && !patience_.passed()) {
    if (!seize_all(asked.front())) return SQLITE_BUSY;  // SQLite pauses, and asks again
    release_in_time();
  } else if (const int code = pass_on(offset, count, flags); code != SQLITE_OK) {
    return code;
  }
  for (ReadLock& lock : asked) lock.granted = mode;
  if (mode == Mode::None && !is_writing_) release_all();
  return SQLITE_OK;
}

bool ReadGate::take(const ReadLock& lock, Mode mode) const {
  return pass_on(lock.offset, 1, SQLITE_SHM_LOCK | static_cast<int>(mode)) == SQLITE_OK;
}

// How many frames of the WAL the lock's readers see, at least. It stands while the lock is held.
// Those of the first lock read the file alone, and so see what a checkpoint has put there.
uint32_t ReadGate::mark_of(const ReadLock& lock) const {
  volatile void* block = nullptr;
  original_->xShmMap(file_, 0, kBlockBytes, 0, &block);
  const int number = lock.offset - kFirstReadLock;
  const int word = number == 0 ? kCheckpointedFramesWord : kFirstMarkWord + number;
  return block == nullptr ? 0 : static_cast<const volatile uint32_t*>(block)[word];
}

// All or none, so that nobody waits for us while we wait.
bool ReadGate::seize_all(ReadLock& chosen) {
  if (!seize(chosen, 0)) return false;
  bool has_all = true;
  for (ReadLock& lock : locks_) {
    if (&lock != &chosen && !seize(lock, mark_of(chosen))) has_all = false;
  }
  if (!has_all) release_all();
  return has_all;
}

// With readers that have had their time the lock is shared, which keeps it from being given to a
// later snapshot. Those under an old mark get their time too, once: a reader that finds no lock
// free has the latest snapshot under such a mark.
bool ReadGate::seize(ReadLock& lock, uint32_t latest_mark) {
  if (take(lock, Mode::Alone)) {
    lock.seized = Mode::Alone;
    lock.readers.reset();
    return true;
  }
  if (!take(lock, Mode::Shared)) {
    keep_waiting();
    return false;
  }
  lock.seized = Mode::Shared;
  const uint32_t mark = mark_of(lock);
  if (!lock.readers || lock.readers->mark != mark)
    lock.readers = Readers{mark, Deadline(kShortTransaction)};
  if (!lock.readers->patience.passed()) {
    release(lock);
    return false;
  }
  if (mark >= latest_mark) lock.readers.reset();  // next time they may be others
  return true;
}

// The time behind another writer does not count, since we could not have written then.
void ReadGate::keep_waiting() {
  if (!patience_.passed()) patience_ = Deadline(kLongestWait);
}

// SQLite's own lock is let go for a moment on its way to being shared. It goes first, while the
// others still keep readers and checkpoints away.
void ReadGate::release_all() {
  for (ReadLock& lock : locks_) {
    if (lock.granted != Mode::None) release(lock);
  }
  for (ReadLock& lock : locks_) release(lock);
}

// Leaves the lock as SQLite takes it to be.
void ReadGate::release(ReadLock& lock) const {
  const Mode seized = std::exchange(lock.seized, Mode::None);
  if (seized == Mode::None || seized == lock.granted) return;
  pass_on(lock.offset, 1, SQLITE_SHM_UNLOCK | static_cast<int>(seized));
  if (lock.granted == Mode::None) return;
  // Another connection may try the lock in that moment.
  for (const Deadline limit(kShortTransaction); !take(lock, lock.granted) && !limit.passed();)
    std::this_thread::yield();
}

void ReadGate::release_in_time() {
  hold_limit_ = Deadline(kShortTransaction);
  if (timer_.joinable()) return;
  timer_ = std::jthread([this](const std::stop_token& stop) {
    for (std::unique_lock waiting(mutex_); !stop.stop_requested();) {
      if (hold_limit_.passed()) release_all();
      const Duration pause = hold_limit_.passed() ? kShortTransaction : hold_limit_.left();
      woken_.wait_for(waiting, stop, pause, [] { return false; });
    }
  });
}

}  // namespace synchpoint::sqlite
