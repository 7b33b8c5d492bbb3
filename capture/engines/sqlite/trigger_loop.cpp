#include "capture/engines/sqlite/trigger_loop.hpp"

#include "common/base/log.hpp"
#include "common/engines/registry.hpp"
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
  while (true) {
    const Requests requests = triggers.keep_up();
    const Parameters parameters = read_parameters(connection, options.overrides);
    if (requests.follow_rules || next_rule_check.passed()) {
      rules.follow();
      next_rule_check = Deadline(kRuleCheckInterval);
    }
    if (!requests.prunes.empty() || (parameters.autoprune && next_pruning.passed())) {
      prune(connection, parameters);
      next_pruning = Deadline(parameters.prune_interval);
    }
    for (const int64_t id : requests.prunes) complete_signal(connection, id);
    if (requests.stop) log::info("stopped by a STOP signal");
    if (options.once || requests.stop) return;
    pause_for(std::max(parameters.commit_interval, kShortestPoll));
  }
}

}  // namespace synchpoint::capture
