// Kills and lost replies around each commit, with MariaDB or SQLite as the source.

#include "tests/faults/ledger.hpp"
#include "tests/faults/writer.hpp"
#include "tests/support/dice.hpp"

namespace harness {
namespace {

const Words kOnce = {"run", "--once"};
const Words kSealPoints = {"capture-before-commit", "capture-after-commit"};
const Words kPrunePoints = {"prune-before-commit", "prune-after-commit"};
const Words kApplyPoints = {"apply-after-read", "apply-rows", "apply-before-commit",
                            "apply-after-commit", "apply-after-prune-point"};

struct CaptureFrom : testing::TestWithParam<Engine> {
  CaptureFrom() {
    create_ledger(source);
    mirror(source, target);
  }

  static Words points() {
    if (GetParam() == Engine::Sqlite) return kSealPoints;
    return kSealPoints + Words{"capture-row", "capture-after-confirm"};
  }

  Database source{GetParam()};
  const std::unique_ptr<Database> its_distribution = distribute_if_asked(source);
  Database target{Engine::Sqlite};
};
FROM_MARIADB_AND_SQLITE(CaptureFrom);

SLOW(CaptureFrom, AKillAtAnyPointLosesAndRepeatsNothing);
TEST_P(CaptureFrom, AKillAtAnyPointLosesAndRepeatsNothing) {
  for (const std::string& point : points()) {
    SCOPED_TRACE(point);
    post(source);
    kill_at(point, capture_command(source, kOnce));
    apply_command(target, kOnce).must();
    ASSERT_TRUE(balanced(target));

    post(source);
    ASSERT_TRUE(exits(run_when_free(capture_command(source, kOnce)), 0));
    apply_command(target, kOnce).must();
    ASSERT_TRUE(equal_without_reload(source, target));
  }
}

TEST_P(CaptureFrom, AKillWhilePruningSparesWhatASetStillNeeds) {
  for (const std::string& point : kPrunePoints) {
    SCOPED_TRACE(point);
    post(source);
    capture_once(source);
    // Apply prunes a SQLite source as it goes.
    const bool by_apply = GetParam() == Engine::Sqlite;
    if (!by_apply) apply_command(target, kOnce).must();
    post(source);
    kill_at(point, by_apply ? apply_command(target, kOnce) : capture_command(source, kOnce));
    post(source);
    ASSERT_TRUE(exits(run_when_free(capture_command(source, kOnce)), 0));
    replicate(source, target);
    ASSERT_TRUE(equal_without_reload(source, target));
  }
}

TEST_P(CaptureFrom, ADaemonThatLosesAReplyLosesAndRepeatsNothing) {
  for (const std::string& point : points()) {
    SCOPED_TRACE(point);
    post(source);
    Process daemon = capture_command(source, {"run"}).with_fault(point + ":lose").start();
    ASSERT_TRUE(has_lost_its_connection(daemon, point));
    post(source);
    catch_up(target);
    ASSERT_TRUE(exits(daemon.stop(), 0));
    ASSERT_TRUE(equal_without_reload(source, target));
  }
}

SLOW(CaptureFrom, RandomKillsLeaveWholeTransactionsAndEqualTargetsWithoutAReload);
TEST_P(CaptureFrom, RandomKillsLeaveWholeTransactionsAndEqualTargetsWithoutAReload) {
  constexpr int kKills = 40;
  Dice dice;
  Database postgres;
  Database mariadb(Engine::MariaDb);
  const std::array targets = {&target, &postgres, &mariadb};
  std::vector<Command> commands = {capture_command(source, {"run", "--prune-interval", "1"})};
  for (Database* copy : targets) {
    mirror(source, *copy);
    commands.push_back(apply_command(*copy, {"run"}));
  }
  std::vector<std::optional<Process>> daemons(commands.size());
  for (size_t i = 0; i < commands.size(); ++i) daemons[i].emplace(commands[i]);

  Writer writer(source);
  for (int kill = 0; kill < kKills; ++kill) {
    writer.await_postings(dice.between(1, 40));
    const int victim = dice.between(0, static_cast<int>(commands.size()) - 1);
    ASSERT_TRUE(exits(daemons[victim]->stop(SIGKILL), kKilled));
    daemons[victim].emplace(commands[victim]);
    for (Database* copy : targets) ASSERT_TRUE(balanced(*copy));
  }
  writer.stop();
  for (Database* copy : targets) {
    catch_up(*copy);
    EXPECT_TRUE(equal_without_reload(source, *copy));
  }
}

using ApplyFrom = LedgerOnEveryPair;
ON_ANY_PAIR(ApplyFrom);

SLOW(ApplyFrom, AKillAtAnyPointLeavesAllOfACycleOrNone);
TEST_P(ApplyFrom, AKillAtAnyPointLeavesAllOfACycleOrNone) {
  const bool seals = source.engine() == Engine::Sqlite;
  for (const std::string& point : kApplyPoints + (seals ? kSealPoints : Words())) {
    SCOPED_TRACE(point);
    const std::string before = contents(target);
    post(source);
    if (!seals) capture_once(source);
    kill_at(point, apply_command(target, kOnce));
    const bool committed = point == "apply-after-commit" || point == "apply-after-prune-point";
    if (committed || has_transactions() || point == "apply-after-read") {
      ASSERT_EQ(contents(target), committed ? contents(source) : before);
    }

    capture_command(source, {"prune"}).must();
    ASSERT_TRUE(exits(run_when_free(apply_command(target, kOnce)), 0));
    ASSERT_TRUE(equal_without_reload(source, target));
  }
}

TEST_P(ApplyFrom, AKilledRefreshKeepsTheOldRowsAndIsDoneOnce) {
  post(source);
  refresh_command(target, {"--later"}).must();
  capture_once(source);
  post(source);
  const std::string before = contents(target);
  for (const char* point : {"refresh-after-snapshot", "refresh-batch", "refresh-before-commit"}) {
    kill_at(point, apply_command(target, kOnce));
    if (has_transactions() || point != std::string("refresh-before-commit")) {
      EXPECT_EQ(contents(target), before) << point;
    }
  }
  kill_at("refresh-after-commit", apply_command(target, kOnce));
  EXPECT_TRUE(balanced(target));

  await_no_sessions(target.control_store());
  post(source);
  replicate(source, target);
  EXPECT_TRUE(equal_after(2, source, target));
}

}  // namespace
}  // namespace harness
