// A daemon's sets are served by runners. Each is a thread with connections of its own, and gives a
// turn to one set after another that no other runner has. One is enough while turns are short.
// Whenever all are held up, as by a refresh or a source that hangs, one more is started.
#include "common/cli/daemon.hpp"

#include <algorithm>
#include <future>
#include <list>
#include <optional>
#include <tuple>

#include <atomic>
#include <mutex>
#include <stop_token>
#include "apply/commands/run/doorbells.hpp"
#include "apply/commands/run/housekeeper.hpp"
#include "apply/commands/run/run.hpp"
#include "apply/commands/run/schedule.hpp"
#include "apply/commands/run/worker.hpp"
#include "apply/commands/validate/schedule.hpp"
#include "apply/engines/registry.hpp"
#include "apply/set/turn.hpp"
#include "common/base/log.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint::apply {
namespace {

constexpr Duration kShortestPoll{5};
constexpr Duration kShortestPollWithBells{50};
constexpr Duration kLongestPoll{300};
constexpr Duration kLongTurn{250};
constexpr Duration kSpareRunnerLife = std::chrono::seconds(5);
// For one source. The second leaves room for the sets that only mirror.
constexpr size_t kMostTurns = 8;
constexpr size_t kMostRefreshes = 4;

template <typename Result>
bool has_ended(const std::future<Result>& work) {
  return work.wait_for(Duration::zero()) == std::future_status::ready;
}

// What the runners share.
class Board {
 public:
  // A runner's hold on a set.
  class Claim {
   public:
    Claim(Board& board, const SubscriptionSet& set);
    ~Claim();
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;

    // Null if the set is another's, or its source has enough to do.
    Schedule* schedule() const { return schedule_; }
    // Returns false while too many refreshes are under way.
    bool try_to_refresh();

   private:
    Board& board_;
    const SubscriptionSet& set_;
    Schedule* schedule_ = nullptr;
  };

  explicit Board(const RunRequest& request) : request_(request) {}

  // Runners work only while the daemon holds its qualifier.
  void open(bool is_open) { is_open_ = is_open; }
  bool is_open() const { return is_open_; }
  Doorbells& doorbells() { return doorbells_; }
  size_t long_turns();
  // One runs at a time, on a thread of its own.
  void validate_if_free(Target& target, const SubscriptionSet& set);

 private:
  struct Hold {
    std::string source;
    Deadline becomes_long;
    bool refreshes = false;
  };

  size_t holds_at(const std::string& source, bool only_refreshes) const {
    return std::count_if(holds_.begin(), holds_.end(), [&](const auto& entry) {
      return entry.second.source == source && (entry.second.refreshes || !only_refreshes);
    });
  }

  const RunRequest& request_;
  std::atomic<bool> is_open_ = false;
  std::mutex mutex_;
  std::map<std::string, Schedule> schedules_;  // by set, as is the next
  std::map<std::string, Hold> holds_;
  std::mutex validating_;
  std::future<void> validation_;
  Doorbells doorbells_;
};

Board::Claim::Claim(Board& board, const SubscriptionSet& set) : board_(board), set_(set) {
  const std::lock_guard lock(board.mutex_);
  if (board.holds_.contains(set.name) || board.holds_at(set.source_address, false) >= kMostTurns)
    return;
  board.holds_[set.name] = {set.source_address, Deadline(kLongTurn)};
  schedule_ = &board.schedules_[set.name];
}

Board::Claim::~Claim() {
  const std::lock_guard lock(board_.mutex_);
  if (schedule_ != nullptr) board_.holds_.erase(set_.name);
}

bool Board::Claim::try_to_refresh() {
  const std::lock_guard lock(board_.mutex_);
  return board_.holds_[set_.name].refreshes =
             board_.holds_at(set_.source_address, true) < kMostRefreshes;
}

size_t Board::long_turns() {
  const std::lock_guard lock(mutex_);
  return std::count_if(holds_.begin(), holds_.end(),
                       [](const auto& entry) { return entry.second.becomes_long.passed(); });
}

void Board::validate_if_free(Target& target, const SubscriptionSet& set) {
  const std::unique_lock lock(validating_, std::try_to_lock);
  if (!lock || (validation_.valid() && !has_ended(validation_))) return;
  claim_validation(target, set);
  validation_ = std::async(std::launch::async, [this, name = set.name] {
    try {
      validate_as_scheduled(request_.choice_of(name), request_.wait);
    } catch (const std::exception& error) {
      if (!stop_requested())
        log::warning("set {}: its validation is not recorded: {}", name, error.what());
    }
  });
}

class Runner {
 public:
  Runner(const RunRequest& request, SetFilter filter, Board& board)
      : jobs_(request.jobs),
        filter_(std::move(filter)),
        board_(board),
        target_(request.target),
        housekeeper_(target_, filter_.qualifier()),
        worker_(request.target, request.source) {}

  void run(const std::stop_token& dismissed) {
    for (Clock::time_point last_work = Clock::now(); !dismissed.stop_requested();) {
      const uint64_t rings = board_.doorbells().rings();
      const bool has_worked = board_.is_open() && run_round();
      if (has_worked) last_work = Clock::now();
      if (has_worked && (has_more_ || !hears_all_)) continue;
      // The longer it has been quiet, the less often we ask.
      board_.doorbells().await_ring(
          rings, std::clamp(std::chrono::ceil<Duration>(Clock::now() - last_work) / 8,
                            hears_all_ ? kShortestPollWithBells : kShortestPoll, kLongestPoll));
    }
  }

 private:
  // Returns whether any set had work.
  bool run_round() {
    worked_ = has_more_ = false;
    hears_all_ = true;
    polled_.clear();
    for (const SubscriptionSet& set : filter_.read(target_)) {
      throw_if_stop_requested();
      Board::Claim claim(board_, set);
      if (claim.schedule() == nullptr || !claim.schedule()->may_run(set)) continue;
      attempt(set, claim);
    }
    return worked_;
  }

  void attempt(const SubscriptionSet& set, Board::Claim& claim) {
    const Clock::time_point started = Clock::now();
    try {
      as_errors([&] { take_turn(set, claim); });
    } catch (const Error& error) {
      throw_if_stop_requested();
      worker_.disconnect(set);
      Schedule& schedule = *claim.schedule();
      const bool is_new = schedule.note_failure(error, Clock::now() - started);
      if (is_new) log::error("set {}: {}", set.name, error.what());
      schedule.note_recorded(record_failure(target_, set, error, is_new));
    }
  }

  void take_turn(const SubscriptionSet& set, Board::Claim& claim) {
    Schedule& schedule = *claim.schedule();
    if (set.is_due_for_validation()) board_.validate_if_free(target_, set);
    const bool due = due_turn(target_, set).has_value();
    if (!due && !set.has_unloaded_member) return;
    if (set.has_captured_member) housekeeper_.tend(set, worker_.source_of(set));
    CycleOptions options{.jobs = jobs_, .recopy = due && schedule.is_recopy_due(set)};
    if ((set.has_unloaded_member || options.recopy) && !claim.try_to_refresh()) {
      if (set.has_unloaded_member || !set.timing.is_continuous()) return;
      options.recopy = false;  // it mirrors until its turn comes
    }
    const Schedule::Sight sight = look_at_source(set);
    if (options.recopy || schedule.has_news(set, sight)) {
      options.record_idle = schedule.take_idle_record();
      options.reports = options.record_idle;
      const CycleResult result = worker_.run_cycle(set, options);
      schedule.note_result(set, result, sight);
      worked_ = worked_ || !result.wait;
      has_more_ = has_more_ || result.kind == CycleResult::Kind::Advanced;
    }
    const auto version = [&] {
      return schema_reader(*worker_.source_of(set).connection)->version();
    };
    if (schedule.is_schema_due(set, sight, version)) follow_schema(set, schedule, sight);
  }

  // The time that an index took to build says nothing of the next look.
  void follow_schema(const SubscriptionSet& set, Schedule& schedule, const Schedule::Sight& sight) {
    const Clock::time_point started = Clock::now();
    bool is_quiet = false;
    try {
      is_quiet = !worker_.follow_schema(set).value_or(true);
    } catch (const Error& error) {
      throw_if_stop_requested();
      if (error.code() != ExitCode::TryLater) throw;
      log::info("set {}: its schema is followed later: {}", set.name, error.what());
      worker_.disconnect(set);
    }
    schedule.note_schema_look(sight, is_quiet ? Clock::now() - started : Clock::duration());
  }

  Schedule::Sight look_at_source(const SubscriptionSet& set) {
    if (!set.has_captured_member) return {};
    Source& source = worker_.source_of(set);
    const std::pair key(set.source_address, source.use);
    if (!polled_.contains(key)) {
      const bool is_heard = !source.is_feed() && board_.doorbells().attend(source.store());
      hears_all_ = hears_all_ && is_heard;
      polled_[key] = source.control->poll();
    }
    hears_all_ = hears_all_ && !set.has_replicas();
    Schedule::Sight sight{source.connected, polled_[key].register_level, polled_[key].synchpoint};
    if (set.has_replicas())
      sight.at_replica = worker_.link_of(set).replica.control->poll().synchpoint;
    return sight;
  }

  size_t jobs_;
  SetFilter filter_;
  Board& board_;
  Target target_;
  Housekeeper housekeeper_;
  Worker worker_;
  std::map<std::pair<std::string, SourceUse>, SourceProgress> polled_;  // in this round
  bool worked_ = false;
  bool has_more_ = false;   // a set has yet to reach what its source had
  bool hears_all_ = false;  // each source rings when it has news
};

// Starts and dismisses the runners. They outlast the daemon's own connection, so that losing that
// ends no refresh.
class Crew {
 public:
  explicit Crew(const RunRequest& request) : request_(request), board_(request) {}
  ~Crew() {
    for (Thread& each : runners_) each.dismissal.request_stop();
  }
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;

  Board& board() { return board_; }

  // Throws what has ended a runner.
  void tend(const SetFilter& filter, size_t sets) {
    for (auto each = runners_.begin(); each != runners_.end();) {
      if (!has_ended(each->work)) {
        ++each;
        continue;
      }
      std::future<void> ended = std::move(each->work);
      each = runners_.erase(each);
      ended.get();
    }
    const size_t needed = std::min(board_.long_turns() + 1, sets);
    if (runners_.size() <= needed) spares_until_ = Deadline(kSpareRunnerLife);
    if (spares_until_.passed()) dismiss_one();
    if (runners_.size() >= needed) return;
    Thread& added = runners_.emplace_back();
    added.work =
        std::async(std::launch::async, [this, filter, dismissed = added.dismissal.get_token()] {
          Runner(request_, filter, board_).run(dismissed);
        });
  }

 private:
  struct Thread {
    std::stop_source dismissal;
    std::future<void> work;
  };

  // It may be amid a long turn, and then goes after that.
  void dismiss_one() {
    spares_until_ = Deadline(kSpareRunnerLife);
    for (Thread& each : runners_) {
      if (each.dismissal.request_stop()) return;
    }
  }

  const RunRequest& request_;
  Board board_;
  std::list<Thread> runners_;  // after the board, since destroying one waits for its thread
  Deadline spares_until_;
};

void run_connected(const RunRequest& request, std::optional<SetFilter>& filter, Crew& crew) {
  crew.board().open(false);
  Target target(request.target);
  if (!filter) filter.emplace(target, request);
  const auto try_lock = [&] {
    return await_lock(target.store(), filter->lock_name(), kDyingSessionWait);
  };
  auto lock = try_lock();
  if (!lock) lock = stand_by("Apply", try_lock);
  log::info("applying the sets of qualifier {} to {}", filter->qualifier(), request.target.label());
  Housekeeper housekeeper(target, filter->qualifier());
  crew.board().open(true);
  try {
    for (;; pause_for(kLongTurn)) {
      housekeeper.tend(RunMode::Daemon);
      crew.tend(*filter, filter->read(target).size());  // which fails once the lock has gone
    }
  } catch (const Interrupted&) {
    housekeeper.sign_off();
    throw;
  }
}

}  // namespace

void run_daemon(const RunRequest& request) {
  catch_stop_signals(ExitCode::Done);
  std::optional<SetFilter> filter;
  Crew crew(request);
  keep_running([&] { run_connected(request, filter, crew); });
}

}  // namespace synchpoint::apply
