#include "tests/scenario/actions.hpp"

#include <algorithm>

#include "tests/support/lingering.hpp"

namespace harness::scenario {
namespace {

const Words kOnce = {"run", "--once"};

void run_as_told(const Words& words, Command (*command)(const Url&, const Words&), const Url& url) {
  const auto arrow = std::find(words.begin(), words.end(), "=>");
  const Result result = command(url, Words(words.begin(), arrow)).run();
  if (words.end() - arrow < 2) {
    require(exits(result, 0));
  } else {
    require(exits(result, std::stoi(arrow[1]), Words(arrow + 2, words.end())));
  }
}

// Turns "name" or "name:nth" into an order for SYNCHPOINT_FAULT.
std::string fault_order(std::string point, const std::string& action) {
  return point.insert(std::min(point.find(':'), point.size()), ":" + action);
}

void kill_at_each(const Command& command, const Words& points) {
  for (const std::string& point : points) {
    require(exits(run_when_free(command.with_fault(fault_order(point, "kill"))), kKilled));
  }
}

}  // namespace

void run_capture(Stage& stage, const Words& words) {
  run_as_told(words, capture_command, stage.capture_url());
}

void run_apply(Target& target, const Words& words) {
  run_as_told(words, apply_command, target.url);
}

void overlap_applies(Target& target) {
  const Command apply = apply_command(target.url, kOnce);
  Process first = apply.with_fault("apply-after-read:stop").start();
  first.wait_until_frozen();
  require(exits(apply.run(), kTryLater));
  require(exits(first.stop(SIGCONT), 0));
}

void kill_capture(Stage& stage, const Words& points) {
  const Command capture = capture_command(stage.capture_url(), kOnce + Words{"--no-prune"});
  kill_at_each(capture, points);
  require(exits(run_when_free(capture), 0));
}

void kill_apply(Target& target, const Words& points) {
  kill_at_each(apply_command(target.url, kOnce), points);
}

void sever_source(Stage& stage, Target& target, const std::string& point) {
  Process apply = apply_command(target.url, kOnce).with_fault(fault_order(point, "stop")).start();
  apply.wait_until_frozen();
  stage.source().drop_connections();
  require(eventually([&] {
    return stage.source().count(
               "pg_stat_activity WHERE datname = current_database()"
               " AND backend_type = 'client backend' AND application_name <> 'harness'") == 0;
  }));
  const Result result = apply.stop(SIGCONT);
  require(exits(result, result.code == kTryLater ? kTryLater : 1));
}

std::future<void> load_in_background(Stage& stage, const std::string& table) {
  std::future<void> work = std::async(std::launch::async, [&stage, table] {
    register_tables(stage.capture_url(), {table});
    for (const Target* target : stage.targets())
      subscribe(stage.apply_url(), target->url, Words{table} + target->control_flags());
    for (const Target* target : stage.targets()) replicate(stage.capture_url(), target->url);
  });
  // The work may rightly wait for the scenario's open transaction, and by polling, which no
  // catalogue shows. So it gets the time in which it would finish if it did not wait.
  work.wait_for(3s);
  return work;
}

// A Capture that fed on its own writes would commit at every commit interval.
void require_quiet(Database& source) {
  constexpr long kMostTransactions = 4;
  const auto next_transaction = [&] {
    return source.number("SELECT pg_snapshot_xmax(pg_current_snapshot())");
  };
  require(eventually([&] {
    const long first = next_transaction();
    return throughout(2s, [&] {
      return Verdict(next_transaction() - first <= kMostTransactions) << "the source keeps writing";
    });
  }));
}

}  // namespace harness::scenario
