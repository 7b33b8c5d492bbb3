#include <list>

#include <atomic>
#include <future>
#include <map>
#include "apply/commands/run/housekeeper.hpp"
#include "apply/commands/run/run.hpp"
#include "apply/commands/run/worker.hpp"
#include "apply/commands/status/health.hpp"
#include "apply/commands/validate/schedule.hpp"
#include "apply/set/turn.hpp"
#include "apply/store/doubt.hpp"
#include "common/base/log.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint::apply {
namespace {

using Kind = CycleResult::Kind;

constexpr Duration kPoll{20};
constexpr size_t kMostSourcesAtOnce = 8;

// One set's way to its goal.
struct SetRun {
  std::string set_name;
  bool recopy;  // its refresh-only members are still to be copied
  std::optional<std::string> tracer;
  bool follows_rules = false;    // that tracer only waits for the source's own rules
  std::optional<Position> goal;  // for Goal::Committed, known once Capture has met the tracer
  Deadline patience;             // renewed by any progress
  Position captured;
  std::optional<Position> applied;
  bool doubtful = false;                     // the set does not look like one of this source
  std::optional<std::string> upload_tracer;  // at its replica
  std::optional<Position> uploaded;
  bool has_uploaded = false;
};

ExitCode worse(ExitCode one, ExitCode other) {
  return one == ExitCode::Done || (other != ExitCode::Done && other < one) ? other : one;
}

// Takes some sets to their goal, in turns.
class SetRunner {
 public:
  // `holds_qualifier` tells whether this run has the qualifier's lock; if told so, it tries for it.
  SetRunner(const RunRequest& request, Goal goal, Target& target, const SetFilter& filter,
            std::function<bool(bool)> holds_qualifier)
      : request_(request),
        goal_(goal),
        target_(target),
        filter_(filter),
        holds_qualifier_(std::move(holds_qualifier)),
        housekeeper_(target_, filter_.qualifier()),
        worker_(request.target, request.source) {}

  ExitCode code() const { return worst_; }

  void run_sets(std::list<SetRun> set_runs) {
    while (true) {
      progressed_ = false;
      const std::vector<SubscriptionSet> sets = filter_.read(target_);
      set_runs.remove_if([&](SetRun& set_run) {
        const SubscriptionSet* set = find_by(sets, &SubscriptionSet::name, set_run.set_name);
        return set == nullptr || take_turn(set_run, *set);
      });
      if (set_runs.empty()) return;
      pause_for(progressed_ ? Duration::zero() : kPoll);
    }
  }

  void run_validations() {
    for (const SubscriptionSet& set : filter_.read(target_)) {
      if (!set.is_due_for_validation()) continue;
      claim_validation(target_, set);
      const ExitCode code = validate_as_scheduled(request_.choice_of(set.name), request_.wait);
      if (code == ExitCode::Differences && set.auto_repair) {
        repair(set);
      } else if (code != ExitCode::Done) {
        note_code(code);
      }
    }
  }

 private:
  // Carries out what a validation has ordered. A repair that must wait gives its own code.
  void repair(const SubscriptionSet& set) {
    run_sets({{set.name, false}});
    if (!target_.control.require_set(set.name).has_unloaded_member &&
        has_doubts(target_.store(), set.name))
      note_code(ExitCode::Differences);
  }

  void note_code(ExitCode code) { worst_ = worse(worst_, code); }

  // Returns whether the set's run has ended, well or badly.
  bool take_turn(SetRun& set_run, const SubscriptionSet& set) {
    bool connected = false;
    try {
      if (!set.active && goal_ == Goal::Captured) return true;
      if (!set.active)
        return give_up(set, Failure("it is deactivated. Set activate = 1 in ibmsnap_subs_set."));
      if (set.has_parked_member && goal_ == Goal::Committed) {
        return give_up(set, Failure("it cannot catch up while a member is parked. Run "
                                    "'synchpoint-apply resume --set {}'.",
                                    shell_word(set.name)));
      }
      if (goal_ == Goal::Committed && is_held_at_a_cap(target_, set)) {
        return give_up(
            set,
            Failure("it cannot catch up, since its latest event has a cap. Post one without."));
      }
      if (!set.timing.is_continuous() && !takes_scheduled_turn(set_run, set)) return true;
      Source& source = worker_.source_of(set);
      connected = true;
      if (set.has_captured_member && !set_run.goal && !set_run.tracer)
        source.control->await_quiet();
      bool has_ended = false;
      as_errors([&] {
        if (holds_qualifier_(false)) housekeeper_.tend(set, source);
        watch_source(set_run, set, source);
        has_ended = advance(set_run, set);
      });
      return has_ended;
    } catch (const Error& error) {
      throw_if_stop_requested();
      worker_.disconnect(set);
      record_failure(target_, set, error, true);
      // Work may have been committed by now, which exit code 2 would deny.
      const bool midway = error.code() == ExitCode::Usage && (connected || !request_.source);
      return give_up(set, midway ? Error(ExitCode::Failed, error.what()) : error);
    }
  }

  // Out of turn, a set only gets its members loaded.
  bool takes_scheduled_turn(SetRun& set_run, const SubscriptionSet& set) const {
    if (goal_ == Goal::Committed || (goal_ == Goal::Captured && due_turn(target_, set)))
      return true;
    set_run.recopy = false;
    return set.has_unloaded_member;
  }

  // Returns whether the master has judged all that the replica had committed.
  bool watch_replica(SetRun& set_run, const SubscriptionSet& set) {
    if (set_run.has_uploaded) return true;
    const SourceControl& replica = *worker_.link_of(set).replica.control;
    if (std::exchange(set_run.uploaded, set.uploaded) != set.uploaded)
      set_run.patience = Deadline(request_.wait);
    if (!set_run.upload_tracer) set_run.upload_tracer = replica.send_tracer();
    const auto position = replica.tracer(*set_run.upload_tracer).position;
    return set_run.has_uploaded = position && position <= set.uploaded;
  }

  void watch_source(SetRun& set_run, const SubscriptionSet& set, Source& source) {
    if (set_run.goal) return;
    if (!set.has_captured_member) {
      set_run.goal = Position();
      set_run.patience = Deadline(request_.wait);
      return;
    }
    source.control->gather_quietly();
    const SourceProgress progress = source.control->progress();
    const Position captured = progress.synchpoint;
    set_run.doubtful =
        set_run.doubtful || set.source_id != progress.source_id || set.synchpoint > captured;
    if (goal_ == Goal::Committed && set.has_replicas() && !watch_replica(set_run, set)) return;
    if (!set_run.tracer || captured > set_run.captured) set_run.patience = Deadline(request_.wait);
    set_run.captured = captured;
    if (goal_ != Goal::Committed || (!set_run.tracer && source.control->is_in_use())) {
      set_run.goal = captured;
    } else if (!set_run.tracer) {
      set_run.follows_rules = true;
      set_run.tracer = source.control->send_rules_tracer();
    } else if (set_run.follows_rules) {
      set_run.follows_rules = !source.control->tracer(*set_run.tracer).position;
      if (!set_run.follows_rules) set_run.tracer = source.control->send_tracer();
    } else {
      set_run.goal = source.control->tracer(*set_run.tracer).position;
      if (set_run.goal) set_run.patience = Deadline(request_.wait);
    }
  }

  // A daemon that holds the qualifier does the work. We step in, under the set's own lock, only to
  // hear a failure at first hand, or if the daemon does not get to this set.
  bool leaves_it_to_daemon(const SetRun& set_run, const SubscriptionSet& set) {
    if (goal_ != Goal::Committed || set_run.recopy || !set.has_captured_member ||
        !set.timing.is_continuous() || set.has_replicas() || set.whole_schema)
      return false;
    return !holds_qualifier_(true) && set.status != SetStatus::Failed && !set_run.doubtful &&
           !set_run.patience.passed();
  }

  bool advance(SetRun& set_run, const SubscriptionSet& set) {
    if (std::exchange(set_run.applied, set.synchpoint) != set.synchpoint && set_run.goal) {
      set_run.patience = Deadline(request_.wait);
    }
    if (leaves_it_to_daemon(set_run, set)) return set_run.goal && set.has_reached(*set_run.goal);
    if (goal_ == Goal::Logged && !set.has_unloaded_member) return true;
    const CycleResult result = worker_.run_cycle(
        set, {.record_idle = set_run.goal || set.has_replicas(),
              .jobs = request_.jobs,
              .recopy = set_run.recopy,
              .off_schedule = goal_ == Goal::Committed && (set_run.goal || set.has_replicas())});
    set_run.recopy = set_run.recopy && !result.recopied;
    const bool is_held =
        goal_ == Goal::Committed && result.held_by && set_run.goal &&
        (result.is_unsettled || !target_.control.require_set(set.name).has_reached(*set_run.goal));
    if (result.kind == Kind::Current && set_run.goal && !is_held) return has_its_schema(set);
    if (result.kind == Kind::Advanced) {
      progressed_ = true;
      set_run.patience = Deadline(request_.wait);
      // A busy source would keep a set from ever being current.
      const SubscriptionSet now = target_.control.require_set(set.name);
      return set_run.goal && (goal_ != Goal::Committed || !set.has_replicas()) &&
             !set.timing.event_name && now.status == SetStatus::MoreToDo &&
             now.has_reached(*set_run.goal);
    }
    if (result.kind == Kind::Busy && goal_ != Goal::Captured) return false;
    // Under cron Capture runs before Apply, and so cannot answer what Apply has just sent.
    const bool hopeless = result.kind == Kind::AwaitingTracer && goal_ != Goal::Committed &&
                          !worker_.source_of(set).control->capture_is_running();
    // Where the replica answers at once, this cycle has passed its tracer.
    if (set_run.upload_tracer && !set_run.has_uploaded &&
        watch_replica(set_run, target_.control.require_set(set.name)))
      return false;
    if (!hopeless && !set_run.patience.passed()) return false;
    const char* silent = set_run.upload_tracer && !set_run.has_uploaded
                             ? "the replica's Capture has not answered the tracer"
                             : "Capture has not answered the tracer";
    const Wait wait =
        result.wait.value_or(result.held_by.value_or(Wait{Wait::For::Capture, silent}));
    return give_up(set, TryLater("{}. The next run goes on from here.{}", wait.reason,
                                 wait.whom == Wait::For::Capture
                                     ? " See that 'synchpoint-capture run' runs before it."
                                     : ""));
  }

  // Following it may call for a refresh.
  bool has_its_schema(const SubscriptionSet& set) {
    if (!set.whole_schema || !request_.follows_schema) return true;
    const std::optional<bool> has_changed = worker_.follow_schema(set);
    return has_changed &&
           !(*has_changed && target_.control.require_set(set.name).has_unloaded_member);
  }

  bool give_up(const SubscriptionSet& set, const Error& error) {
    log::error("set {}: {}", set.name, error.what());
    note_code(error.code());
    return true;
  }

  const RunRequest& request_;
  Goal goal_;
  Target& target_;
  const SetFilter& filter_;
  std::function<bool(bool)> holds_qualifier_;
  Housekeeper housekeeper_;
  Worker worker_;
  bool progressed_ = false;
  ExitCode worst_ = ExitCode::Done;
};

class OnceRun {
 public:
  OnceRun(const RunRequest& request, Goal goal)
      : request_(request), goal_(goal), target_(request.target), filter_(target_, request) {}

  ExitCode run() {
    const bool is_a_run = goal_ == Goal::Captured || goal_ == Goal::Committed;
    // A catch-up needs no lock, and tries for it again as it goes.
    if (is_a_run)
      lock_ = await_lock(target_.store(), filter_.lock_name(),
                         goal_ == Goal::Captured ? kDyingSessionWait : Duration());
    if (!lock_ && goal_ == Goal::Captured) {
      throw TryLater("another Apply is running qualifier {} on {}", filter_.qualifier(),
                     request_.target.label());
    }
    // Sets that feed a CCD go first, since others may read it.
    ExitCode code = ExitCode::Done;
    for (const bool feeders : {true, false}) {
      std::map<std::string, std::list<SetRun>> by_source;
      for (const SubscriptionSet& set : filter_.read(target_)) {
        if (set.has_registered_ccd == feeders)
          by_source[set.source_address].push_back(
              {set.name, is_a_run && set.has_refresh_only_member});
      }
      code = worse(code, run_side_by_side(
                             map_to(by_source, [](const auto& entry) { return entry.second; })));
    }
    if (goal_ == Goal::Captured &&
        any_of(filter_.read(target_), &SubscriptionSet::is_due_for_validation)) {
      SetRunner validator = runner(target_);
      validator.run_validations();
      code = worse(code, validator.code());
    }
    if (lock_) Housekeeper(target_, filter_.qualifier()).tend(RunMode::Once);
    return code;
  }

 private:
  SetRunner runner(Target& target) {
    return {request_, goal_, target, filter_, [this](bool tries) {
              const std::lock_guard one_at_a_time(mutex_);
              if (!lock_ && tries) lock_ = target_.store().try_lock(filter_.lock_name());
              return lock_ != nullptr;
            }};
  }

  // The sets of one source take turns, and wait for no other source.
  ExitCode run_side_by_side(const std::vector<std::list<SetRun>>& sources) {
    std::atomic<size_t> next = 0;
    const auto work = [&](Target& target) {
      SetRunner mine = runner(target);
      for (size_t index = next++; index < sources.size(); index = next++)
        mine.run_sets(sources[index]);
      return mine.code();
    };
    if (sources.size() == 1) return work(target_);
    std::vector<std::future<ExitCode>> threads;
    while (threads.size() < std::min(sources.size(), kMostSourcesAtOnce))
      threads.push_back(std::async(std::launch::async, [&] {
        Target own(request_.target);
        return work(own);
      }));
    ExitCode code = ExitCode::Done;
    for (std::future<ExitCode>& thread : threads) code = worse(code, thread.get());
    return code;
  }

  const RunRequest& request_;
  Goal goal_;
  Target target_;
  SetFilter filter_;
  std::mutex mutex_;  // for the connection and the lock, while there are threads
  std::unique_ptr<Lock> lock_;
};

}  // namespace

ExitCode run_once(const RunRequest& request, Goal goal) {
  catch_stop_signals();
  const ExitCode code = OnceRun(request, goal).run();
  if (code != ExitCode::Done || goal != Goal::Committed) return code;
  return check_health(
      {.target = request.target,
       .source = request.source,
       .qualifier = request.set ? request.qualifier : request.qualifier.value_or(kDefaultQualifier),
       .set = request.set,
       .concern = Concern::Rows});
}

}  // namespace synchpoint::apply
