#include "capture/run/runner.hpp"

#include <thread>
#include "capture/engines/registry.hpp"
#include "capture/log/log_engine.hpp"
#include "capture/run/background_pruner.hpp"
#include "capture/run/batch.hpp"
#include "capture/run/commit_pace.hpp"
#include "capture/run/read_time.hpp"
#include "capture/run/recorder.hpp"
#include "capture/run/signal_watch.hpp"
#include "common/base/fault_point.hpp"
#include "common/cli/daemon.hpp"
#include "common/control/control_tables.hpp"
#include "common/control/layout.hpp"
#include "common/control/neighbours.hpp"
#include "common/control/place.hpp"
#include "common/engines/registry.hpp"
#include "common/source/installation.hpp"
#include "common/source/parameters.hpp"
#include "common/source/pruner.hpp"
#include "common/source/register_store.hpp"
#include "common/source/rule_follower.hpp"
#include "common/source/signals.hpp"
#include "common/status/presence.hpp"

namespace synchpoint::capture {
namespace {

// Capture at work on one set of connections: it reads the log, and decides when to commit, to
// confirm and to prune. After any error it is thrown away, and the next starts from RESTART.
class Session {
 public:
  // The store of `source` holds Capture's lock.
  Session(Connection& source, LogEngine& engine, const ParameterOverrides& overrides);

  // Both also return after a STOP signal, SIGTERM or SIGINT, having committed what is whole.
  void run_to_end_of_log();
  void run_for_ever();

 private:
  // Returns false when it is time to stop.
  bool step();
  bool read();
  Duration idle_wait() const;
  bool commit_is_due(bool idle);
  void commit();
  void obey_due_signals();
  void serve_requests();
  void do_periodic_work();
  void check_rules_if_due();
  void rest_from_rules(Clock::time_point began);
  void require_role();
  void record_totals();
  void finish();
  void load_parameters();

  Connection& source_;
  Connection& store_;
  LogEngine& engine_;
  ParameterOverrides overrides_;
  Parameters parameters_{};
  std::optional<BackgroundPruner> pruner_;  // may wait for the recorder's locks, so it ends later
  Recorder recorder_;
  RuleFollower rules_;
  SignalWatch signals_;
  std::unique_ptr<LogReader> reader_;
  LogPosition committed_position_;
  Timestamp began_ = current_time();
  LogPosition first_end_;  // of the log, just after that

  Clock::time_point last_commit_;
  CommitPace pace_;
  ReadTime read_time_;
  bool settled_ = false;  // the last commit only moved the position past our own writes
  Deadline next_commit_;
  Deadline next_catalog_check_;
  LogPosition catalog_checked_at_;
  Deadline next_rule_check_;
  std::optional<RuleCheck> rule_check_;  // which waits for the log
  LogPosition rules_checked_at_;
  Deadline next_monitor_;
};

constexpr Duration kIdleWait{250};
constexpr Duration kCatalogCheckInterval{500};
constexpr Duration kRuleCheckInterval{2000};
constexpr Duration kLongestRuleCheckInterval{10000};
constexpr int kRestPerRuleCheck = 10;
constexpr Duration kNap{5};
// Further behind than this, nobody gains from frequent commits.
constexpr Duration kBacklogAge = std::chrono::seconds(2);

// The log may be confirmed only as far as RESTART says, and writing RESTART makes log. So that an
// idle Capture does not chase its own tail, little log is confirmed once, and then left.
constexpr uint64_t kMuchLog = uint64_t{64} << 10;
constexpr Duration kMuchLogDelay = std::chrono::seconds(1);
constexpr Duration kLittleLogDelay = std::chrono::seconds(3);

Session::Session(Connection& source, LogEngine& engine, const ParameterOverrides& overrides)
    : source_(source),
      store_(source.store()),
      engine_(engine),
      overrides_(overrides),
      recorder_(store_, engine),
      rules_(source, engine, open_source),
      signals_(store_, engine),
      reader_(engine.open_log(recorder_.committed().log_position.value_or(""), recorder_)),
      committed_position_(reader_->position()),
      read_time_(engine) {
  load_parameters();
  recorder_.follow_members();
  // The first commit flushes the log up to its end, if that commit is at the source.
  first_end_ = source.is_distributed() ? engine.end_of_commits() : engine.end_of_log();
  commit();
  signals_.look();
}

void Session::load_parameters() {
  parameters_ = read_parameters(store_, overrides_);
  recorder_.set_memory_limit(parameters_.memory_limit);
  pace_ = CommitPace(parameters_.commit_interval);
  pruner_.reset();
  next_monitor_ = Deadline(parameters_.monitor_interval);
}

void Session::run_to_end_of_log() {
  const RuleCheck last_check = engine_.plan_rule_check();
  const LogPosition end = std::max(first_end_, last_check.due);
  while ((recorder_.within_transaction() || reader_->position() < end ||
          reader_->has_work_in_hand() || signals_.is_waiting() || rule_check_) &&
         step()) {
  }
  if (reader_->position() >= first_end_) read_time_.reach(began_);
  finish();
  if (!stop_requested() && reader_->position() >= last_check.due)
    rules_.follow(last_check.candidates);
  if (parameters_.autoprune && !stop_requested()) prune(store_, parameters_);
}

void Session::run_for_ever() {
  while (step()) {
    if (!recorder_.has_batch() && !recorder_.within_transaction()) do_periodic_work();
  }
  finish();
}

Duration Session::idle_wait() const {
  if (!store_.is_remote_store()) return kIdleWait;
  return signals_.is_waiting() ? kNap : SignalWatch::kInterval;
}

// Returns whether anything came. Until a commit is due, what comes may gather: being woken for each
// event would cost both ends more than the event does.
bool Session::read() {
  if (!recorder_.has_batch() || recorder_.within_transaction())
    return reader_->read(recorder_, idle_wait());
  if (reader_->read(recorder_, Duration::zero())) return true;
  if (next_commit_.passed()) return false;
  std::this_thread::sleep_for(std::min(kNap, next_commit_.left()));
  return reader_->read(recorder_, Duration::zero());
}

bool Session::step() {
  const bool idle = !read();
  if (recorder_.within_transaction()) {
    throw_if_stop_overdue();
    return true;
  }
  if (!reader_->has_work_in_hand()) read_time_.reach(reader_->position(), idle);
  check_rules_if_due();
  if (!reader_->has_work_in_hand()) obey_due_signals();
  if (commit_is_due(idle)) commit();
  if (recorder_.requests().any()) serve_requests();
  check_rules_if_due();  // before the next signal is read
  return !recorder_.requests().stop && !stop_requested();
}

bool Session::commit_is_due(bool idle) {
  const auto since_commit = Clock::now() - last_commit_;
  if (recorder_.requests().any() || reader_->awaits_confirmation()) return true;
  if (recorder_.has_batch()) {
    if (!next_commit_.passed()) return false;
    if (idle) return true;
    // What has gathered goes into this commit too, unless there is no end to it.
    const bool far_behind =
        current_time() - recorder_.log_time().value_or(Timestamp()) > kBacklogAge;
    return since_commit >=
           (far_behind ? std::max(pace_.interval(), CommitPace::kLongest) : pace_.interval() * 2);
  }
  const uint64_t unconfirmed = reader_->position().bytes - committed_position_.bytes;
  if (unconfirmed >= kMuchLog) return since_commit >= kMuchLogDelay;
  return unconfirmed > 0 && !settled_ && since_commit >= kLittleLogDelay;
}

void Session::commit() {
  // Who sees this signal answered sends a tracer, which must come after the check in the log.
  if (std::exchange(recorder_.requests().follow_rules, false)) {
    rules_.forget_refusals();
    rule_check_ = engine_.plan_rule_check();
  }
  const Clock::time_point began = Clock::now();
  const LogPosition position = reader_->position();
  const Position before = recorder_.committed().max_commitseq;
  settled_ = !recorder_.has_batch() && position.bytes - committed_position_.bytes < kMuchLog;
  recorder_.commit(*reader_, std::max(read_time_.get(), recorder_.log_time()));
  committed_position_ = position;
  reader_->confirm(position);
  if (recorder_.committed().max_commitseq > before) fault_point("capture-after-confirm");
  last_commit_ = Clock::now();
  next_catalog_check_ = Deadline(kCatalogCheckInterval);
  pace_.note_commit(began, recorder_.committed().max_commitseq.value - before.value,
                    recorder_.catalog_check_time());
  next_commit_ = Deadline(pace_.interval() - std::chrono::floor<Duration>(last_commit_ - began));
}

void Session::obey_due_signals() {
  const auto seen = signals_.take_due(reader_->position());
  if (!seen) return;
  reader_->expect_signals();
  recorder_.obey(seen->signals, seen->time);
  commit();
}

void Session::serve_requests() {
  Requests& requests = recorder_.requests();
  if (std::exchange(requests.reinit, false)) {
    load_parameters();
    recorder_.reload_register();
    commit();
  }
  if (std::exchange(requests.follow_members, false)) {
    recorder_.follow_members();
    commit();
  }
  if (!requests.prunes.empty()) prune(store_, parameters_);
  for (const int64_t id : std::exchange(requests.prunes, {})) complete_signal(store_, id);
}

// Capture writes nothing at such a source, and so would not notice that it has been demoted.
void Session::require_role() {
  const Address& address = source_.address();
  if (source_.is_distributed() && address.host() && address.role() == Address::Role::Primary &&
      source_.dialect().is_standby(source_))
    throw TryLater("{} has become read-only", address.host_label());
}

void Session::do_periodic_work() {
  signals_.look();
  // DDL brings no event, only a log that has grown.
  if (next_catalog_check_.passed() && catalog_checked_at_ != reader_->position()) {
    next_catalog_check_ = Deadline(kCatalogCheckInterval);
    catalog_checked_at_ = reader_->position();
    if (recorder_.catalog_has_changed()) commit();
  }
  if (next_rule_check_.passed()) {
    require_role();
    const Clock::time_point began = Clock::now();
    if (!rule_check_ && (rules_checked_at_ != reader_->position() || rules_.has_refusals())) {
      rules_checked_at_ = reader_->position();
      rule_check_ = engine_.plan_rule_check();
      check_rules_if_due();
    }
    rest_from_rules(began);
  }
  if (parameters_.autoprune && !pruner_) pruner_.emplace(store_.address(), parameters_);
  if (next_monitor_.passed()) {
    record_totals();
    commit();
    settled_ = true;
  }
}

void Session::check_rules_if_due() {
  if (!rule_check_ || reader_->position() < rule_check_->due) return;
  const Candidates candidates = std::move(rule_check_->candidates);
  rule_check_.reset();
  if (recorder_.has_batch()) commit();
  const Clock::time_point began = Clock::now();
  rules_.follow(candidates);
  rest_from_rules(began);
}

// With many tables, listing them takes long.
void Session::rest_from_rules(Clock::time_point began) {
  const auto earned = std::chrono::ceil<Duration>((Clock::now() - began) * kRestPerRuleCheck);
  next_rule_check_ = Deadline(std::clamp(earned, kRuleCheckInterval, kLongestRuleCheckInterval));
}

void Session::record_totals() {
  next_monitor_ = Deadline(parameters_.monitor_interval);
  recorder_.batch().write_last_rows();
  const BatchTotals totals = recorder_.take_totals();
  ControlTables(store_).insert("capmon", {{"monitor_time", current_time()},
                                          {"synchtime", recorder_.log_time()},
                                          {"cd_rows_inserted", totals.cd_rows},
                                          {"trans_processed", totals.transactions}});
}

void Session::finish() {
  record_totals();
  recorder_.settle_soon();
  commit();
  reader_->close();
  if (recorder_.requests().stop) log::info("stopped by a STOP signal");
}

// A database restored from a dump has the same names for what are, to the log, other tables.
void register_again_if_replaced(Source& source, const Registration& old) {
  Connection& connection = *source.connection;
  const auto present = source.engine->table_id(old.source);
  if (!present || *present == source.engine->table_id(old)) return;
  const auto table = connection.describe_source(old.source);
  if (!table || old.state == RegistrationState::Dropped) return;
  Registration planned = plan_again(source, old, *table);
  drop_stray_cd_tables(source.store());
  retry_while_busy(old.source, [&] { store_registration(source, planned, old); });
}

// Gives up the old place in the log and goes on from its end, in a new epoch. Positions keep
// rising. Every set that sees the new epoch refreshes its targets. The caller holds Capture's lock.
void cold_start(Source& source, LogEngine& engine) {
  Connection& connection = source.store();
  const auto lock = lock_definitions(*source.connection);
  // If this is interrupted, the new log is ahead of RESTART, which the next start takes for a gap.
  const std::string start = engine.start_log();
  for (const auto& [id, registration] : read_whole_register(connection)) {
    register_again_if_replaced(source, registration);
  }

  Restart committed = read_restart(connection);
  RegisterCache cache(connection, engine);
  BatchTotals totals;
  committed.register_level = -1;
  Batch batch(connection, engine, cache, committed, totals);
  begin_epoch(batch.editor());
  batch.commit(start, std::nullopt, current_time());
}

void stop_registration(Connection& source, const BrokenRegistration& broken) {
  Transaction transaction(source);
  raise_register_level(source);
  ControlTables(source).update("register", {{"state", 'S'}, {"state_info", broken.what()}},
                               {{"registration_id", broken.registration_id()}});
  trace(source, log::Level::Error, broken.what());
  transaction.commit();
}

void run_sessions(Connection& source, LogEngine& engine, const RunOptions& options) {
  while (true) {
    try {
      Session session(source, engine, options.overrides);
      if (options.once) return session.run_to_end_of_log();
      log::info("reading the log of {}", source.address().label());
      return session.run_for_ever();
    } catch (const BrokenRegistration& broken) {
      stop_registration(source.store(), broken);
    } catch (const LogLost& lost) {
      ControlTables(source.store())
          .insert("captrace", {{"trace_time", current_time()},
                               {"operation", "ERROR"},
                               {"description", lost.what()}});
      throw;
    }
  }
}

// `status` can do without this, and the connection may be what has failed.
void try_to_report(const std::function<void()>& report) {
  try {
    report();
  } catch (const Error& error) {
    log::debug("cannot report to ibmsnap_restart: {}", error.what());
  }
}

void read_log(Source& source, LogEngine& engine, RunOptions& options) {
  Connection& connection = source.store();
  const auto report = [&connection](RunMode mode) {
    ControlTables(connection)
        .update("restart", {{"run_mode", static_cast<char>(mode)}, {"run_place", run_place()}}, {});
  };
  const auto sign_off = [&] {
    if (!options.once) try_to_report([&] { report(RunMode::StoppedDaemon); });
  };
  report(options.once ? RunMode::Once : RunMode::Daemon);
  try {
    if (options.cold || !read_restart(connection).log_position) cold_start(source, engine);
    options.cold = false;
    if (!connection.is_remote_store()) keep_dumps_working(connection);
    const auto catalog = connect_source(source.connection->address());
    run_sessions(*source.connection, *log_engine(*catalog), options);
    sign_off();
  } catch (const Error& error) {
    if (stop_requested()) {
      sign_off();
    } else if (error.code() != ExitCode::TryLater) {
      try_to_report([&] { note_error(connection, error.what()); });
    }
    throw;
  }
}

void run_connected(const Address& address, RunOptions& options) {
  Source source = open_source(address);
  require_source_tables(*source.connection);
  if (!options.cold) keep_place(*source.connection, Side::Source);
  auto lock = try_lock_capture(*source.connection);
  if (!lock && options.once) throw TryLater("another Capture is running on {}", address.label());
  if (!lock && options.cold) {
    throw UsageError("another Capture is running on {}; stop it before a cold start",
                     address.label());
  }
  if (!lock) lock = stand_by("Capture", [&] { return try_lock_capture(*source.connection); });

  // It is the one command that a restore or a failover needs.
  if (options.cold) claim_place(*source.connection, Side::Source);
  const auto engine = log_engine(*source.connection);
  if (!engine) return run_without_log(source, options);
  read_log(source, *engine, options);
}

}  // namespace

void run(const Address& address, RunOptions options) {
  catch_stop_signals(options.once ? ExitCode::TryLater : ExitCode::Done);
  if (options.once) return run_connected(address, options);
  keep_running([&] { run_connected(address, options); });
}

}  // namespace synchpoint::capture
