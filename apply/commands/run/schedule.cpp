#include "apply/commands/run/schedule.hpp"

#include "common/base/log.hpp"

namespace synchpoint::apply {
namespace {

constexpr Duration kWaitingPoll{100};
// A set whose tables are idle still moves on, so that UOW can be pruned, but need not hurry.
// Nor need a busy one tell its source of each cycle, which would cost a commit there.
constexpr Duration kIdleRecordInterval{500};

constexpr int kRestPerLook = 100;

Deadline rest_after(Clock::duration work, int times) {
  return Deadline(std::clamp<Duration>(std::chrono::ceil<Duration>(work * times),
                                       std::chrono::seconds(2), std::chrono::minutes(10)));
}

}  // namespace

bool Schedule::may_run(const SubscriptionSet& set) {
  // Whoever clears the failure in the set's row asks for another try.
  if (failure_recorded_ && set.status != SetStatus::Failed) next_attempt_ = Deadline();
  return set.active && next_attempt_.passed();
}

bool Schedule::has_news(const SubscriptionSet& set, const Sight& sight) const {
  if (seen_ != sight || set.has_unloaded_member || !set.timing.is_continuous()) return true;
  return set.has_captured_member &&
         (set.status != SetStatus::Succeeded || !set.synchpoint ||
          ((owes_record_ || set.synchpoint != sight.captured || set.uploaded < sight.at_replica) &&
           next_idle_record_.passed()));
}

bool Schedule::is_recopy_due(const SubscriptionSet& set) const {
  if (!set.timing.is_continuous())
    return set.has_refresh_only_member && (!last_recopy_ || recopied_after_ != set.last_success);
  return set.has_refresh_only_member &&
         (!last_recopy_ ||
          Clock::now() - *last_recopy_ >= std::chrono::seconds(set.recopy_seconds));
}

bool Schedule::take_idle_record() {
  owes_record_ = !next_idle_record_.passed();
  if (owes_record_) return false;
  next_idle_record_ = Deadline(kIdleRecordInterval);
  return true;
}

bool Schedule::is_schema_due(const SubscriptionSet& set, const Sight& sight,
                             const std::function<std::string()>& read_version) {
  if (!set.whole_schema || !seen_) return false;
  if (next_version_look_.passed()) {
    const Clock::time_point started = Clock::now();
    const std::string version = read_version();
    next_version_look_ = rest_after(Clock::now() - started, kRestPerLook);
    if (std::exchange(schema_version_, version) != version) return true;
  }
  return next_schema_look_.passed() || schema_level_ != sight.register_level;
}

void Schedule::note_schema_look(const Sight& sight, Clock::duration spent) {
  schema_level_ = sight.register_level;
  next_schema_look_ = rest_after(spent, schema_version_.empty() ? kRestPerLook : 5 * kRestPerLook);
  const Deadline soonest = rest_after(spent, kRestPerLook / 10);
  if (soonest.left() > next_version_look_.left()) next_version_look_ = soonest;
}

void Schedule::note_result(const SubscriptionSet& set, const CycleResult& result,
                           const std::optional<Sight>& sight) {
  const bool current = result.kind == CycleResult::Kind::Current;
  seen_ = current ? sight : std::nullopt;
  if (result.recopied) {
    last_recopy_ = Clock::now();
    recopied_after_ = set.last_success;
  }
  if (current && !std::exchange(last_error_, {}).empty()) {
    log::info("set {} runs again", set.name);
    backoff_.reset();
  }
  failure_recorded_ = false;
  if (!result.wait) return;
  next_attempt_ = Deadline(kWaitingPoll);
  if (std::exchange(last_wait_, result.wait->reason) != result.wait->reason)
    log::info("set {} waits: {}", set.name, result.wait->reason);
}

bool Schedule::note_failure(const Error& error, Clock::duration spent) {
  seen_.reset();
  const bool lasting = error.code() != ExitCode::TryLater;
  const auto penalty = lasting ? std::chrono::ceil<Duration>(spent * 4) : Duration::zero();
  next_attempt_ = Deadline(std::max(backoff_.next(), penalty));
  return std::exchange(last_error_, error.what()) != error.what();
}

}  // namespace synchpoint::apply
