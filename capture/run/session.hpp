#pragma once

#include "capture/run/background_pruner.hpp"
#include "capture/run/read_time.hpp"
#include "capture/run/recorder.hpp"
#include "common/source/parameters.hpp"
#include "common/source/rule_follower.hpp"

namespace synchpoint::capture {

// Capture at work on one set of connections: it reads the log, and decides when to commit, to
// confirm and to prune. After any error it is thrown away, and the next starts from RESTART.
class Session {
 public:
  // `source` holds Capture's lock.
  Session(Connection& source, LogEngine& engine, const ParameterOverrides& overrides);

  // Both also return after a STOP signal, SIGTERM or SIGINT, having committed what is whole.
  void run_to_end_of_log();
  void run_for_ever();

 private:
  // Returns false when it is time to stop.
  bool step();
  bool commit_is_due(bool idle);
  void commit();
  void serve_requests();
  void do_periodic_work();
  void record_totals();
  void finish();
  void load_parameters();

  Connection& source_;
  ParameterOverrides overrides_;
  Parameters parameters_{};
  std::optional<BackgroundPruner> pruner_;  // may wait for the recorder's locks, so it ends later
  Recorder recorder_;
  RuleFollower rules_;
  std::unique_ptr<LogReader> reader_;
  LogPosition committed_position_;
  Timestamp began_ = current_time();
  LogPosition first_end_;  // of the log, just after that

  Clock::time_point last_commit_;
  ReadTime read_time_;
  bool settled_ = false;  // the last commit only moved the position past our own writes
  Deadline next_commit_;
  Deadline next_catalog_check_;
  LogPosition catalog_checked_at_;
  Deadline next_rule_check_;
  LogPosition rules_checked_at_;
  Deadline next_monitor_;
};

}  // namespace synchpoint::capture
