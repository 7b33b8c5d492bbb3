#include "capture/run/read_time.hpp"

namespace synchpoint::capture {
namespace {

constexpr Duration kMarkInterval{500};
// The log's last bytes may stay unflushed, and so unread, for as long as nothing commits.
constexpr uint64_t kUnflushedTail = uint64_t{64} << 10;

}  // namespace

void ReadTime::reach(LogPosition position, bool is_idle) {
  if (mark_ && position >= mark_->end_of_log) reach(std::exchange(mark_, {})->time);
  if (position != marked_at_ && next_mark_.passed()) {
    const Mark latest{current_time(), engine_.end_of_log()};
    if (!mark_) mark_ = latest;
    next_mark_ = Deadline(kMarkInterval);
    marked_at_ = position;
    was_near_end_ = latest.end_of_log.bytes < position.bytes + kUnflushedTail;
  }
  // A reader is idle too while the server decodes a backlog for it.
  if (is_idle && position == marked_at_ && was_near_end_) reach(current_time());
}

}  // namespace synchpoint::capture
