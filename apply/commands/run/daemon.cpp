#include "common/cli/daemon.hpp"

#include <algorithm>
#include <future>
#include <list>
#include <optional>
#include <tuple>

#include "apply/commands/run/housekeeper.hpp"
#include "apply/commands/run/run.hpp"
#include "apply/commands/run/worker.hpp"
#include "apply/commands/validate/schedule.hpp"
#include "apply/set/turn.hpp"
#include "common/base/log.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint::apply {
namespace {

// A daemon's long work, on threads and connections of its own, so that other sets keep mirroring.
// Only the daemon's thread calls it. Destruction waits for the work, which a stop signal cuts
// short.
class Background {
 public:
  struct Cycle {
    SubscriptionSet set;
    Clock::time_point started;
    std::future<CycleResult> result;  // throws what the cycle threw
  };

  explicit Background(const RunRequest& request) : request_(request) {}

  bool runs_cycle_of(const std::string& set_name) const;
  // Returns false while too many are under way.
  bool try_cycle(const SubscriptionSet& set, const CycleOptions& options);
  std::vector<Cycle> take_ended_cycles();

  // One runs at a time.
  bool may_validate() const;
  void start_validation(const std::string& set_name);

 private:
  struct Lane {
    Worker worker;
    Deadline kept_until;         // once idle; a set that waits for Capture soon comes back
    std::optional<Cycle> cycle;  // last, since destroying it waits for the thread
  };

  const RunRequest& request_;
  std::list<Lane> lanes_;
  std::future<void> validation_;
};

constexpr size_t kMostCycles = 4;
constexpr Duration kIdleLaneLife = std::chrono::seconds(1);

template <typename Result>
bool has_ended(const std::future<Result>& work) {
  return work.wait_for(Duration::zero()) == std::future_status::ready;
}

bool Background::runs_cycle_of(const std::string& set_name) const {
  return any_of(lanes_, [&set_name](const Lane& lane) {
    return lane.cycle && lane.cycle->set.name == set_name;
  });
}

bool Background::try_cycle(const SubscriptionSet& set, const CycleOptions& options) {
  Lane* lane = find_by(
      lanes_, [](const Lane& each) { return each.cycle.has_value(); }, false);
  if (lane == nullptr && lanes_.size() == kMostCycles) return false;
  if (lane == nullptr) lane = &lanes_.emplace_back(Lane{Worker(request_.target, request_.source)});
  lane->cycle = {set, Clock::now(),
                 std::async(std::launch::async, [&worker = lane->worker, set, options] {
                   try {
                     return worker.run_cycle(set, options);
                   } catch (const Error&) {
                     worker.disconnect(set);
                     throw;
                   }
                 })};
  return true;
}

std::vector<Background::Cycle> Background::take_ended_cycles() {
  std::vector<Cycle> ended;
  for (Lane& lane : lanes_) {
    if (!lane.cycle || !has_ended(lane.cycle->result)) continue;
    ended.push_back(*std::exchange(lane.cycle, std::nullopt));
    lane.kept_until = Deadline(kIdleLaneLife);
  }
  lanes_.remove_if([](const Lane& lane) { return !lane.cycle && lane.kept_until.passed(); });
  return ended;
}

bool Background::may_validate() const { return !validation_.valid() || has_ended(validation_); }

void Background::start_validation(const std::string& set_name) {
  validation_ = std::async(std::launch::async, [this, set_name] {
    try {
      validate_as_scheduled(request_.choice_of(set_name), request_.wait);
    } catch (const std::exception& error) {
      if (!stop_requested())
        log::warning("set {}: its validation is not recorded: {}", set_name, error.what());
    }
  });
}

// When one set's next cycle is due, in a daemon.
class Schedule {
 public:
  // What a cycle started from.
  struct Sight {
    Timestamp connected;
    int64_t register_level = 0;
    Position captured;
    std::optional<Position> at_replica;

    bool operator==(const Sight&) const = default;
  };

  bool may_run(const SubscriptionSet& set);
  bool has_news(const SubscriptionSet& set, const Sight& sight) const;
  bool is_recopy_due(const SubscriptionSet& set) const;
  bool take_idle_record();

  void note_result(const SubscriptionSet& set, const CycleResult& result,
                   const std::optional<Sight>& sight);
  // Returns whether the error is new. An attempt that was costly is not repeated soon.
  bool note_failure(const Error& error, Clock::duration spent);
  void note_recorded(bool recorded) { failure_recorded_ = recorded; }

 private:
  std::optional<Sight> seen_;  // by the last full cycle
  Deadline next_attempt_;
  Deadline next_idle_record_;
  std::optional<Clock::time_point> last_recopy_;
  std::optional<Timestamp> recopied_after_;  // the end of the turn before
  Backoff backoff_ = retry_backoff();
  bool failure_recorded_ = false;
  std::string last_error_;
  std::string last_wait_;
};

constexpr Duration kWaitingPoll{100};
// A set whose tables are idle still moves on, so that UOW can be pruned, but need not hurry.
constexpr Duration kIdleRecordInterval{500};

bool Schedule::may_run(const SubscriptionSet& set) {
  // Whoever clears the failure in the set's row asks for another try.
  if (failure_recorded_ && set.status != SetStatus::Failed) next_attempt_ = Deadline();
  return set.active && next_attempt_.passed();
}

bool Schedule::has_news(const SubscriptionSet& set, const Sight& sight) const {
  if (seen_ != sight || set.has_unloaded_member || !set.timing.is_continuous()) return true;
  return set.has_captured_member &&
         (set.status != SetStatus::Succeeded || !set.synchpoint ||
          ((set.synchpoint != sight.captured || set.uploaded < sight.at_replica) &&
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
  if (!next_idle_record_.passed()) return false;
  next_idle_record_ = Deadline(kIdleRecordInterval);
  return true;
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

constexpr Duration kShortestPoll{5};
constexpr Duration kLongestPoll{300};

class Daemon {
 public:
  // `target` holds the qualifier's lock.
  Daemon(const RunRequest& request, Target& target, Background& background,
         Housekeeper& housekeeper)
      : target_(target),
        background_(background),
        housekeeper_(housekeeper),
        worker_(request.target, request.source),
        jobs_(request.jobs) {}

  [[noreturn]] void run(const SetFilter& filter) {
    for (Clock::time_point last_work = Clock::now();;) {
      if (run_round(filter)) {
        last_work = Clock::now();
      } else {
        // The longer it has been quiet, the less often we ask.
        pause_for(std::clamp(std::chrono::ceil<Duration>(Clock::now() - last_work) / 8,
                             kShortestPoll, kLongestPoll));
      }
    }
  }

 private:
  // Gives each set one turn. Returns whether any had work.
  bool run_round(const SetFilter& filter) {
    worked_ = false;
    polled_.clear();
    housekeeper_.tend(RunMode::Daemon);
    for (Background::Cycle& ended : background_.take_ended_cycles()) {
      attempt(ended.set, ended.started,
              [&] { note_result(ended.set, ended.result.get(), std::nullopt); });
    }
    for (const SubscriptionSet& set : filter.read(target_)) {
      throw_if_stop_requested();
      if (background_.runs_cycle_of(set.name) || !schedules_[set.name].may_run(set)) continue;
      attempt(set, Clock::now(), [&] { take_turn(set); });
    }
    return worked_;
  }

  void take_turn(const SubscriptionSet& set) {
    Schedule& schedule = schedules_[set.name];
    if (set.is_due_for_validation() && background_.may_validate()) {
      claim_validation(target_, set);
      background_.start_validation(set.name);
    }
    const bool due = due_turn(target_, set).has_value();
    if (!due && !set.has_unloaded_member) return;
    if (set.has_captured_member) housekeeper_.tend(set, worker_.source_of(set));
    CycleOptions options{.jobs = jobs_, .recopy = due && schedule.is_recopy_due(set)};
    // Where only one can write, the others would have to wait anyway.
    const bool in_turn = target_.session.has_one_writer();
    if (!in_turn && (set.has_unloaded_member || options.recopy)) {
      if (background_.try_cycle(set, options) || set.has_unloaded_member ||
          !set.timing.is_continuous())
        return;
      options.recopy = false;  // it mirrors until its turn comes
    }

    const Schedule::Sight sight = look_at_source(set);
    if (!options.recopy && !schedule.has_news(set, sight)) return;
    options.record_idle = schedule.take_idle_record();
    options.may_copy = in_turn;
    note_result(set, worker_.run_cycle(set, options), sight);
  }

  Schedule::Sight look_at_source(const SubscriptionSet& set) {
    if (!set.has_captured_member) return {};
    Source& source = worker_.source_of(set);
    if (!polled_.contains(set.source_address)) polled_[set.source_address] = source.control->poll();
    const SourceProgress& progress = polled_[set.source_address];
    Schedule::Sight sight{source.connected, progress.register_level, progress.synchpoint};
    if (set.has_replicas()) {
      const SourceControl& replica = *worker_.link_of(set).replica.control;
      sight.at_replica = replica.poll().synchpoint;
    }
    return sight;
  }

  void note_result(const SubscriptionSet& set, const CycleResult& result,
                   const std::optional<Schedule::Sight>& sight) {
    schedules_[set.name].note_result(set, result, sight);
    worked_ = worked_ || !result.wait;
  }

  template <typename Step>
  void attempt(const SubscriptionSet& set, Clock::time_point started, Step step) {
    try {
      step();
    } catch (const Error& error) {
      throw_if_stop_requested();
      worker_.disconnect(set);
      Schedule& schedule = schedules_[set.name];
      const bool is_new = schedule.note_failure(error, Clock::now() - started);
      if (is_new) log::error("set {}: {}", set.name, error.what());
      schedule.note_recorded(record_failure(target_, set, error, is_new));
    }
  }

  Target& target_;
  Background& background_;
  Housekeeper& housekeeper_;
  Worker worker_;
  size_t jobs_;
  std::map<std::string, Schedule> schedules_;
  std::map<std::string, SourceProgress> polled_;  // in this round, by address
  bool worked_ = false;
};

void run_connected(const RunRequest& request, std::optional<SetFilter>& filter,
                   Background& background) {
  Target target(request.target);
  if (!filter) filter.emplace(target, request);
  const auto try_lock = [&] {
    return await_lock(*target.connection, filter->lock_name(), kDyingSessionWait);
  };
  auto lock = try_lock();
  if (!lock) lock = stand_by("Apply", try_lock);
  log::info("applying the sets of qualifier {} to {}", filter->qualifier(), request.target.label());

  Housekeeper housekeeper(target, filter->qualifier());
  try {
    Daemon(request, target, background, housekeeper).run(*filter);
  } catch (const Interrupted&) {
    housekeeper.sign_off();
    throw;
  }
}

}  // namespace

void run_daemon(const RunRequest& request) {
  catch_stop_signals();
  std::optional<SetFilter> filter;
  Background background(request);  // goes on while the daemon connects anew
  keep_running([&] { run_connected(request, filter, background); });
}

}  // namespace synchpoint::apply
