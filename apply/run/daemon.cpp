#include "common/daemon.hpp"

#include <algorithm>

#include "apply/run/run.hpp"
#include "apply/run/worker.hpp"
#include "common/log.hpp"

namespace synchpoint::apply {
namespace {

using Kind = CycleResult::Kind;

constexpr Duration kShortestPoll{5};
constexpr Duration kLongestPoll{300};
constexpr Duration kWaitingPoll{100};
// A set whose tables are idle still moves on, so that UOW can be pruned, but need not hurry.
constexpr Duration kIdleRecordInterval{500};

// When one set's next cycle is due.
class Schedule {
 public:
  bool may_run(const SubscriptionSet& set) {
    // Whoever clears the failure in the set's row asks for another try.
    if (failure_recorded_ && set.status != SetStatus::Failed) next_attempt_ = Deadline();
    return set.active && next_attempt_.passed();
  }

  bool has_news(const SubscriptionSet& set, const Source& source,
                const SourceProgress& progress) const {
    if (!seen_ || set.has_unloaded_member || set.status != SetStatus::Succeeded || !set.synchpoint)
      return true;
    return *seen_ != Seen{source.connected, progress.register_level, progress.synchpoint} ||
           (set.synchpoint != progress.synchpoint && next_idle_record_.passed());
  }

  bool take_idle_record() {
    if (!next_idle_record_.passed()) return false;
    next_idle_record_ = Deadline(kIdleRecordInterval);
    return true;
  }

  void note_result(const SubscriptionSet& set, const CycleResult& result, const Source& source,
                   const SourceProgress& progress) {
    seen_.reset();
    if (result.kind == Kind::Current)
      seen_ = {source.connected, progress.register_level, progress.synchpoint};
    if (result.kind == Kind::Current && !std::exchange(last_error_, {}).empty()) {
      log::info("set {} runs again", set.name);
      backoff_.reset();
    }
    failure_recorded_ = false;
    if (result.reason.empty()) return;
    next_attempt_ = Deadline(kWaitingPoll);
    if (std::exchange(last_wait_, result.reason) != result.reason)
      log::info("set {} waits: {}", set.name, result.reason);
  }

  // Returns whether the error is new. An attempt that was costly is not repeated soon.
  bool note_failure(const Error& error, Clock::duration spent) {
    seen_.reset();
    const bool lasting = error.code() != ExitCode::TryLater;
    const auto penalty = lasting ? std::chrono::ceil<Duration>(spent * 4) : Duration::zero();
    next_attempt_ = Deadline(std::max(backoff_.next(), penalty));
    return std::exchange(last_error_, error.what()) != error.what();
  }

  void note_recorded(bool recorded) { failure_recorded_ = recorded; }

 private:
  using Seen = std::tuple<Timestamp, int64_t, Position>;

  std::optional<Seen> seen_;  // the connection, register level and position of the last full cycle
  Deadline next_attempt_;
  Deadline next_idle_record_;
  Backoff backoff_ = retry_backoff();
  bool failure_recorded_ = false;
  std::string last_error_;
  std::string last_wait_;
};

class Daemon {
 public:
  // `target` holds the qualifier's lock.
  Daemon(const RunRequest& request, Target& target)
      : target_(target), worker_(request.target, request.source), jobs_(request.jobs) {}

  // Gives each set one turn. Returns whether any had work.
  bool run_round(const std::vector<SubscriptionSet>& sets) {
    bool worked = false;
    std::map<std::string, SourceProgress> polled;
    for (const SubscriptionSet& set : sets) {
      throw_if_stop_requested();
      Schedule& schedule = schedules_[set.name];
      if (!schedule.may_run(set)) continue;
      const Clock::time_point started = Clock::now();
      try {
        Source& source = worker_.source_of(set);
        if (!polled.contains(set.source_address))
          polled[set.source_address] = source.control.progress();
        const SourceProgress& progress = polled[set.source_address];
        if (!schedule.has_news(set, source, progress)) continue;
        const CycleResult result =
            worker_.run_cycle(set, {.record_idle = schedule.take_idle_record(), .jobs = jobs_});
        schedule.note_result(set, result, worker_.source_of(set), progress);
        worked = worked || result.reason.empty();
      } catch (const Error& error) {
        throw_if_stop_requested();
        worker_.disconnect(set);
        const bool is_new = schedule.note_failure(error, Clock::now() - started);
        if (is_new) log::error("set {}: {}", set.name, error.what());
        schedule.note_recorded(record_failure(target_, set, error, is_new));
      }
    }
    return worked;
  }

 private:
  Target& target_;
  Worker worker_;
  size_t jobs_;
  std::map<std::string, Schedule> schedules_;
};

void run_connected(const RunRequest& request, std::optional<SetFilter>& filter) {
  Target target(request.target);
  if (!filter) filter.emplace(target, request);
  const auto try_lock = [&] {
    return await_lock(*target.connection, filter->lock_name(), kDyingSessionWait);
  };
  auto lock = try_lock();
  if (!lock) lock = stand_by("Apply", try_lock);
  log::info("applying the sets of qualifier {} to {}", filter->qualifier(), request.target.label());

  Daemon daemon(request, target);
  for (Clock::time_point last_work = Clock::now();;) {
    if (daemon.run_round(filter->read(target))) {
      last_work = Clock::now();
    } else {
      // The longer it has been quiet, the less often we ask.
      pause_for(std::clamp(std::chrono::ceil<Duration>(Clock::now() - last_work) / 8, kShortestPoll,
                           kLongestPoll));
    }
  }
}

}  // namespace

void run_daemon(const RunRequest& request) {
  catch_stop_signals();
  std::optional<SetFilter> filter;
  keep_running([&] { run_connected(request, filter); });
}

}  // namespace synchpoint::apply
