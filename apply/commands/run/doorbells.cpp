#include "apply/commands/run/doorbells.hpp"

#include "common/base/log.hpp"
#include "common/db/dialect.hpp"
#include "common/engines/registry.hpp"

namespace synchpoint::apply {
namespace {

constexpr Duration kAttention = std::chrono::seconds(30);
constexpr Duration kPauseAfterLoss = std::chrono::seconds(10);
constexpr Duration kListeningSlice{200};

}  // namespace

bool Doorbells::attend(const Connection& source) {
  if (source.address().scheme() != Address::Scheme::Postgresql) return false;
  const std::lock_guard lock(mutex_);
  Bell& bell = bells_[source.address().label()];
  bell.wanted_until = Deadline(kAttention);
  if (std::exchange(bell.has_ended, false)) {
    bell.thread = std::jthread([this, &bell, address = source.address()](
                                   const std::stop_token& stop) { listen(stop, address, bell); });
  }
  return bell.is_heard;
}

uint64_t Doorbells::rings() {
  const std::lock_guard lock(mutex_);
  return rings_;
}

void Doorbells::await_ring(uint64_t seen, Duration limit) {
  throw_if_stop_requested();
  std::unique_lock lock(mutex_);
  rung_.wait_for(lock, limit, [&] { return rings_ != seen; });
  throw_if_stop_requested();
}

bool Doorbells::is_wanted(const std::stop_token& stop, const Bell& bell) {
  const std::lock_guard lock(mutex_);
  return !stop.stop_requested() && !stop_requested() && !bell.wanted_until.passed();
}

void Doorbells::hear(const std::stop_token& stop, const Address& address, Bell& bell) {
  const auto source = connect_source(address);
  source->listen(kProgressChannel);
  for (bool has_rung = true; is_wanted(stop, bell);
       has_rung = source->await_notification(kListeningSlice)) {
    if (!has_rung) continue;
    const std::lock_guard lock(mutex_);
    bell.is_heard = true;
    ++rings_;
    rung_.notify_all();
  }
}

void Doorbells::listen(const std::stop_token& stop, const Address& address, Bell& bell) {
  bool was_lost = false;
  try {
    hear(stop, address, bell);
  } catch (const std::exception& error) {
    log::debug("cannot listen to {}: {}", address.label(), error.what());
    was_lost = true;
  }
  std::unique_lock lock(mutex_);
  bell.is_heard = false;
  if (was_lost) rung_.wait_for(lock, stop, kPauseAfterLoss, [] { return false; });
  bell.has_ended = true;
}

}  // namespace synchpoint::apply
