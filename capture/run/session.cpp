#include "capture/run/session.hpp"

#include "common/base/fault_point.hpp"
#include "common/control/control_tables.hpp"
#include "common/engines/registry.hpp"
#include "common/source/pruner.hpp"

namespace synchpoint::capture {
namespace {

constexpr Duration kIdleWait{250};
constexpr Duration kCatalogCheckInterval{500};
constexpr Duration kRuleCheckInterval{2000};
constexpr Duration kLongestRuleCheckInterval{10000};
// Each commit checks every registered table. With many, commits are spaced out to pay for that.
constexpr int kWorkPerCheck = 10;
// Far behind, nobody gains from frequent commits.
constexpr Duration kBacklogCommitInterval{250};
constexpr Duration kBacklogAge = std::chrono::seconds(2);

// The log may be confirmed only as far as RESTART says, and writing RESTART makes log. So that an
// idle Capture does not chase its own tail, little log is confirmed once, and then left.
constexpr uint64_t kMuchLog = uint64_t{64} << 10;
constexpr Duration kMuchLogDelay = std::chrono::seconds(1);
constexpr Duration kLittleLogDelay = std::chrono::seconds(3);

}  // namespace

Session::Session(Connection& source, LogEngine& engine, const ParameterOverrides& overrides)
    : source_(source),
      overrides_(overrides),
      recorder_(source, engine),
      rules_(source, engine, open_source),
      reader_(engine.open_log(recorder_.committed().log_position.value_or(""), recorder_)),
      committed_position_(reader_->position()),
      read_time_(engine) {
  load_parameters();
  // This first commit also flushes the log up to the end that is noted here.
  recorder_.batch();
  first_end_ = engine.end_of_log();
  commit();
}

void Session::load_parameters() {
  parameters_ = read_parameters(source_, overrides_);
  recorder_.set_memory_limit(parameters_.memory_limit);
  pruner_.reset();
  next_monitor_ = Deadline(parameters_.monitor_interval);
}

void Session::run_to_end_of_log() {
  while ((recorder_.within_transaction() || reader_->position() < first_end_ ||
          reader_->has_work_in_hand()) &&
         step()) {
  }
  if (reader_->position() >= first_end_) read_time_.reach(began_);
  finish();
  // Only now, since a log that shows DDL has the registrations' names lag behind until its end.
  if (!stop_requested()) rules_.follow();
  if (parameters_.autoprune && !stop_requested()) prune(source_, parameters_);
}

void Session::run_for_ever() {
  while (step()) {
    if (!recorder_.has_batch() && !recorder_.within_transaction()) do_periodic_work();
  }
  finish();
}

bool Session::step() {
  const bool may_commit = recorder_.has_batch() && !recorder_.within_transaction();
  const bool idle =
      !reader_->read(recorder_, may_commit ? std::min(kIdleWait, next_commit_.left()) : kIdleWait);
  if (recorder_.within_transaction()) {
    throw_if_stop_overdue();
    return true;
  }
  if (!reader_->has_work_in_hand()) read_time_.reach(reader_->position(), idle);
  if (commit_is_due(idle)) commit();
  if (recorder_.requests().any()) serve_requests();
  return !recorder_.requests().stop && !stop_requested();
}

bool Session::commit_is_due(bool idle) {
  const auto since_commit = Clock::now() - last_commit_;
  if (recorder_.requests().any() || reader_->awaits_confirmation()) return true;
  if (recorder_.has_batch()) {
    if (!next_commit_.passed()) return false;
    const bool far_behind =
        !idle && current_time() - recorder_.log_time().value_or(Timestamp()) > kBacklogAge;
    return !far_behind || since_commit >= kBacklogCommitInterval;
  }
  const uint64_t unconfirmed = reader_->position().bytes - committed_position_.bytes;
  if (unconfirmed >= kMuchLog) return since_commit >= kMuchLogDelay;
  return unconfirmed > 0 && !settled_ && since_commit >= kLittleLogDelay;
}

void Session::commit() {
  const LogPosition position = reader_->position();
  const Position before = recorder_.committed().max_commitseq;
  settled_ = !recorder_.has_batch() && position.bytes - committed_position_.bytes < kMuchLog;
  recorder_.commit(reader_->bookmark(), std::max(read_time_.get(), recorder_.log_time()));
  committed_position_ = position;
  reader_->confirm(position);
  if (recorder_.committed().max_commitseq > before) fault_point("capture-after-confirm");
  last_commit_ = Clock::now();
  next_catalog_check_ = Deadline(kCatalogCheckInterval);
  const auto earned = std::chrono::ceil<Duration>(recorder_.catalog_check_time() * kWorkPerCheck);
  next_commit_ =
      Deadline(std::max(parameters_.commit_interval, std::min(earned, kBacklogCommitInterval)));
}

void Session::serve_requests() {
  Requests& requests = recorder_.requests();
  if (std::exchange(requests.reinit, false)) {
    load_parameters();
    recorder_.reload_register();
    commit();
  }
  if (std::exchange(requests.follow_rules, false)) rules_.follow_afresh();
  if (!requests.prunes.empty()) prune(source_, parameters_);
  for (const int64_t id : std::exchange(requests.prunes, {})) complete_signal(source_, id);
}

void Session::do_periodic_work() {
  // DDL brings no event, only a log that has grown.
  if (next_catalog_check_.passed() && catalog_checked_at_ != reader_->position()) {
    next_catalog_check_ = Deadline(kCatalogCheckInterval);
    catalog_checked_at_ = reader_->position();
    if (recorder_.catalog_has_changed()) commit();
  }
  if (next_rule_check_.passed()) {
    const Clock::time_point began = Clock::now();
    if (std::exchange(rules_checked_at_, reader_->position()) != reader_->position() ||
        rules_.has_refusals())
      rules_.follow();
    const auto earned = std::chrono::ceil<Duration>((Clock::now() - began) * kWorkPerCheck);
    next_rule_check_ = Deadline(std::clamp(earned, kRuleCheckInterval, kLongestRuleCheckInterval));
  }
  if (parameters_.autoprune && !pruner_) pruner_.emplace(source_.address(), parameters_);
  if (next_monitor_.passed()) {
    record_totals();
    commit();
    settled_ = true;
  }
}

void Session::record_totals() {
  next_monitor_ = Deadline(parameters_.monitor_interval);
  recorder_.batch().write_rows();
  const BatchTotals totals = recorder_.take_totals();
  ControlTables(source_).insert("capmon", {{"monitor_time", current_time()},
                                           {"synchtime", recorder_.log_time()},
                                           {"cd_rows_inserted", totals.cd_rows},
                                           {"trans_processed", totals.transactions}});
}

void Session::finish() {
  record_totals();
  commit();
  reader_->close();
  if (recorder_.requests().stop) log::info("stopped by a STOP signal");
}

}  // namespace synchpoint::capture
