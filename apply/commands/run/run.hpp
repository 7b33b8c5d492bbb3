#pragma once

#include "apply/set/chosen_set.hpp"

namespace synchpoint::apply {

// What `run` and `refresh` were asked for.
struct RunRequest {
  Address target;
  std::optional<Address> source;
  std::optional<std::string> qualifier;
  std::optional<std::string> set;
  Duration wait;  // for Capture's answer
  size_t jobs;
  bool follows_schema = true;  // of a set with --whole-schema

  SetChoice choice_of(const std::string& set_name) const { return {target, source, set_name}; }
};

// The sets that a request names.
class SetFilter {
 public:
  // Throws UsageError if there are none.
  SetFilter(const Target& target, const RunRequest& request);

  const std::string& qualifier() const { return qualifier_; }
  std::string lock_name() const;
  std::vector<SubscriptionSet> read(const Target& target) const;

 private:
  std::string qualifier_;
  std::optional<std::string> set_;
};

// Waits as a standby for the qualifier's lock, and then mirrors until it is told to stop.
void run_daemon(const RunRequest& request);

enum class Goal {
  Captured,   // what Capture has committed by now
  Committed,  // what the source has committed by now
  Refreshed,  // as Captured, for a set whose refresh the user has just ordered
  Logged,     // the end of such a refresh, and no change beyond it
};

// Runs each set until it has reached the goal. One that fails or must wait does not hold up the
// others; the exit code is that of the worst.
ExitCode run_once(const RunRequest& request, Goal goal);

}  // namespace synchpoint::apply
