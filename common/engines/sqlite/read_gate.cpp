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
// When a long report has had its time, there must be some left to wait for the others.
constexpr Duration kLongestWait = 2 * kShortTransaction;

}  // namespace

ReadGate::ReadGate(sqlite3* connection) {
  for (int offset = kFirstReadLock; ReadLock & lock : locks_) lock.offset = offset++;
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
    open_in_time();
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

// Readers of an old snapshot can no longer write, so it is enough to share their lock, which keeps
// it from being given to new ones. But a reader that found no lock free has the latest snapshot
// under an old mark. So they too get their time, once.
bool ReadGate::seize(ReadLock& lock, uint32_t latest_mark) {
  if (take(lock, Mode::Alone)) {
    lock.seized = Mode::Alone;
    lock.readers.reset();
    return true;
  }
  if (!take(lock, Mode::Shared)) return false;
  lock.seized = Mode::Shared;
  const uint32_t mark = mark_of(lock);
  if (!lock.readers || lock.readers->mark != mark)
    lock.readers = Readers{mark, Deadline(kShortTransaction)};
  if (mark < latest_mark && lock.readers->patience.passed()) return true;
  release(lock);
  return false;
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

void ReadGate::open_in_time() {
  if (timer_.joinable()) return;
  timer_ = std::jthread([this](const std::stop_token& stop) {
    std::unique_lock waiting(mutex_);
    woken_.wait_for(waiting, stop, kShortTransaction, [] { return false; });
    release_all();
    patience_ = {};
  });
}

}  // namespace synchpoint::sqlite
