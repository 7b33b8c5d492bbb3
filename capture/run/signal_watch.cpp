#include "capture/run/signal_watch.hpp"

namespace synchpoint::capture {

void SignalWatch::look() {
  if (!store_.is_remote_store() || seen_ || !next_look_.passed()) return;
  next_look_ = Deadline(kInterval / 2);
  std::vector<Signal> signals = pending_signals(store_);
  if (!signals.empty()) seen_ = {std::move(signals), current_time(), engine_.end_of_commits()};
}

std::optional<SignalWatch::Seen> SignalWatch::take_due(LogPosition position) {
  return seen_ && position >= seen_->due ? std::exchange(seen_, {}) : std::nullopt;
}

}  // namespace synchpoint::capture
