#include "capture/engines/sqlite/trigger_loop.hpp"

#include "common/base/log.hpp"
#include "common/engines/registry.hpp"
#include "common/engines/sqlite/quiet.hpp"
#include "common/engines/sqlite/trigger_capture.hpp"
#include "common/source/pruner.hpp"
#include "common/source/rule_follower.hpp"

namespace synchpoint::capture {
namespace {

constexpr Duration kShortestPoll{100};
constexpr Duration kRuleCheckInterval{2000};

}  // namespace

void run_triggers(Source& source, RunOptions& options) {
  Connection& connection = *source.connection;
  TriggerCapture triggers(connection, TriggerCapture::Program::Capture);
  if (options.cold) triggers.begin_anew();
  options.cold = false;
  RuleFollower rules(connection, *source.engine, open_source);
  Deadline next_rule_check;
  Deadline next_pruning;
  if (!options.once) log::info("tending the triggers of {}", connection.address().label());
  Parameters parameters{};
  bool is_stopped = false;
  Deadline pruning_is_overdue(kLongestDeferral);
  const auto tend = [&] {
    const Requests requests = triggers.keep_up_quietly();
    parameters = read_parameters(connection, options.overrides);
    if (requests.follow_rules || next_rule_check.passed()) {
      rules.follow();
      next_rule_check = Deadline(kRuleCheckInterval);
    }
    const bool may_prune = parameters.autoprune && next_pruning.passed() &&
                           (is_quiet(connection) || pruning_is_overdue.passed());
    if (!requests.prunes.empty() || may_prune) {
      prune(connection, parameters);
      next_pruning = Deadline(parameters.prune_interval);
      pruning_is_overdue = Deadline(kLongestDeferral);
    }
    for (const int64_t id : requests.prunes) complete_signal(connection, id);
    is_stopped = requests.stop;
  };
  await_quiet(connection);
  for (FileWatch watch(connection);;
       pause_for(std::max(parameters.commit_interval, kShortestPoll))) {
    watch.look(tend);
    if (is_stopped) log::info("stopped by a STOP signal");
    if (options.once || is_stopped) return;
  }
}

}  // namespace synchpoint::capture
