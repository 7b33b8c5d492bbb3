#include "capture/sqlite/tender.hpp"

#include "common/capture/pruner.hpp"
#include "common/capture/rule_follower.hpp"
#include "common/capture/sqlite/keeper.hpp"
#include "common/log.hpp"

namespace synchpoint::capture {
namespace {

constexpr Duration kShortestPoll{100};
constexpr Duration kRuleCheckInterval{2000};

}  // namespace

void tend_triggers(Source& source, RunOptions& options) {
  Connection& connection = *source.connection;
  Keeper keeper(connection, Keeper::Program::Capture);
  if (options.cold) keeper.begin_anew();
  options.cold = false;
  RuleFollower rules(connection, *source.engine);
  Deadline next_rule_check;
  Deadline next_pruning;
  if (!options.once) log::info("tending the triggers of {}", connection.address().label());
  while (true) {
    const Requests requests = keeper.keep_up();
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
