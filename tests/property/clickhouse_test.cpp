// Random transactions reach ClickHouse exactly once, amid kills of Apply and of a shard.

#include "tests/support/clickhouse.hpp"
#include "tests/property/workload.hpp"
#include "tests/support/lingering.hpp"

namespace harness {
namespace {

struct ClickhouseKills : ClickhouseTest {
  // Each table has a copy and a history. Those of a target with transactions are the yardstick.
  void begin() {
    workload.emplace(*source, dice);
    workload->commit_transactions(30);
    register_tables(*source);
    subscribe(*source, *target, {"player", "--order-by", "born % 3, team"});
    subscribe(*source, *target);
    yardstick.emplace(Engine::Sqlite);
    for (const Database* each : {&*target, &*yardstick})
      subscribe(*source, *each, {"team", "tally", "--as", "ccd", "--target-prefix", "h_"});
    replicate(*source, *target);
    replicate(*source, *yardstick);
  }

  void commit_some() {
    workload->commit_transactions(dice.between(5, 25));
    if (dice.one_in(4)) source->run("TRUNCATE tally");
    workload->commit_transactions(dice.between(0, 5));
    capture_once(*source);
  }

  void kill_at(const std::string& fault) {
    const Result result =
        run_when_free(apply_command(*target, {"run", "--once", "--wait", "0"}).with_fault(fault));
    kills += result.code == kKilled ? 1 : 0;
    ASSERT_TRUE(
        exits(result, result.code == kKilled || result.code == kTryLater ? result.code : 0));
  }

  void expect_each_change_once() {
    EXPECT_TRUE(replicates());
    replicate(*source, *yardstick);
    for (const std::string table : {"h_team", "h_tally"}) {
      const std::string changes =
          "SELECT ibmsnap_commitseq, ibmsnap_intentseq, ibmsnap_operation FROM " + table +
          " ORDER BY 1, 2";
      EXPECT_EQ(target->text(changes), yardstick->text(changes));
    }
  }

  Dice dice;
  std::optional<Workload> workload;
  std::optional<Database> yardstick;
  int kills = 0;
};

TEST_F(ClickhouseKills, ABlockThatIsWrittenAgainChangesNothingWhereverItEnds) {
  begin();
  const Words faults{"apply-rows:kill", "apply-rows:kill:3", "apply-rows:kill:5",
                     "apply-before-commit:kill", "apply-after-commit:kill"};
  for (int round = 0; round < rounds(18); ++round) {
    for (int attempt = 0; attempt < 3; ++attempt) {
      commit_some();
      source->run("UPDATE " + target->control("subs_set") + " SET commit_count = " +
                  (dice.one_in(2) ? "NULL" : std::to_string(dice.between(4, 12))));
      kill_at(dice.pick(faults));
      if (dice.one_in(3)) target->run_on_shards("OPTIMIZE TABLE ibmsnap_rows_tally FINAL");
    }
    expect_each_change_once();
  }
  EXPECT_GT(kills, 10);
  EXPECT_EQ(refresh_count(*target), 1);
}

TEST_F(ClickhouseKills, AValidationIsNotMisledByABlockThatDidNotCommit) {
  begin();
  commit_some();
  kill_at("apply-before-commit:kill");
  const Process capture = capture_command(*source, {"run"}).start();
  EXPECT_TRUE(exits(validate_command(*target).run(), kTryLater, {"did not commit"}));
  catch_up(*target);
  workload->commit_transactions(20);
  EXPECT_TRUE(exits(validate_command(*target).run(), 0));
}

TEST_F(ClickhouseKills, ARefreshIsShownOnceAndNeverAsAnEmptyTable) {
  begin();
  source->run(
      "CREATE TABLE still (n int); INSERT INTO still SELECT n % 5 FROM generate_series(1, 50) n");
  register_tables(*source);
  subscribe(*source, *target, {"still"});
  subscribe(*source, *target, {"still", "--as", "ccd", "--complete", "--into", "h_still"});
  replicate(*source, *target);
  replicate(*source, *target);
  const Words faults{"refresh-batch:kill",        "refresh-before-commit:kill",
                     "refresh-after-commit:kill", "refresh-after-ddl:kill",
                     "refresh-after-ddl:kill:3",  "apply-before-commit:kill"};
  int copies = 1;
  for (const std::string& fault : faults) {
    SCOPED_TRACE(fault);
    commit_some();
    refresh_command(*target, {"tally", "player", "step", "still", "--later"}).must();
    for (int attempt = 0; attempt < 2; ++attempt) {
      kill_at(fault);
      EXPECT_EQ(target->count("still"), 50);
      commit_some();
    }
    expect_each_change_once();
    EXPECT_EQ(target->count("h_still WHERE ibmsnap_operation = 'I'"), 50 * ++copies);
  }
  EXPECT_GE(kills, std::ssize(faults));
  EXPECT_EQ(
      target->count("system.tables WHERE database = currentDatabase() AND name LIKE '%stage%'"), 0);
}

TEST_F(ClickhouseKills, AnApplyThatLostItsLockUnnoticedBringsNoRowBack) {
  source->run("CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (id int PRIMARY KEY)");
  mirror(*source, *target);
  source->run("INSERT INTO a VALUES (1); INSERT INTO b VALUES (1)");
  capture_once(*source);
  Process sleeper = once().with_fault("apply-rows:stop").start();
  sleeper.wait_until_frozen();
  source->drop_connections();
  source->run("TRUNCATE a, b");
  capture_once(*source);
  ASSERT_TRUE(exits(run_when_free(once()), 0));
  sleeper.stop(SIGCONT);
  EXPECT_TRUE(equal());
}

TEST_F(ClickhouseKills, ACopyOfManyRequestsHasEachRowOnce) {
  source->run(
      "CREATE TABLE t (n int, text text); INSERT INTO t SELECT n, repeat('x', 200) FROM "
      "generate_series(1, 30000) n; CREATE FUNCTION is_found(n int) RETURNS bool IMMUTABLE "
      "LANGUAGE sql AS $$ SELECT CASE n WHEN 15000 THEN pg_sleep(2.5) IS NOT NULL ELSE true END "
      "$$");
  register_tables(*source);
  subscribe(*source, *target, {"t", "--where", "public.is_found(n)"});
  EXPECT_TRUE(replicates());
}

struct ClickhouseOutage : ClickhouseKills {
  bool has_own_server() const override { return true; }
  long position() { return source->number("SELECT synchpoint FROM " + control); }
  std::string control;
};

TEST_F(ClickhouseOutage, OfAShardStallsTheSetAndLosesNothing) {
  begin();
  control = target->control("subs_set");
  Process apply = apply_command(*target, {"run"}).start();
  for (int round = 0; round < 2; ++round) {
    commit_some();
    server->crash_shard(clickhouse_shards());
    commit_some();
    const long captured = source->number("SELECT max(ibmsnap_commitseq) FROM asn.ibmsnap_uow");
    EXPECT_TRUE(eventually([&] { return mentions(apply.log(), {"127.0.0.1"}); }));
    EXPECT_LT(position(), captured);
    server->start();
    EXPECT_TRUE(eventually([&] { return position() >= captured; }));
  }
  EXPECT_TRUE(exits(apply.stop(), 0));
  expect_each_change_once();
  EXPECT_EQ(refresh_count(*target), 1);
}

TEST_F(ClickhouseKills, AServerThatWasRestoredIsNoticed) {
  source->run("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t SELECT generate_series(1, 20)");
  mirror(*source, *target);
  const auto last =
      connect_clickhouse(target->port() + 2 * (clickhouse_shards() - 1), target->name());
  const Words tables{"ibmsnap_rows_t", "ibmsnap_position_log"};
  for (const std::string& table : tables)
    last->run("CREATE TABLE old_" + table + " CLONE AS " + table);
  source->run("INSERT INTO t SELECT generate_series(21, 40)");
  replicate(*source, *target);
  for (const std::string& table : tables)
    last->run("EXCHANGE TABLES old_" + table + " AND " + table);

  EXPECT_TRUE(exits(try_replicate(*source, *target), 1, {"lacks rows", "refresh --set main"}));
  refresh_command(*target).must();
  source->run("DELETE FROM t WHERE id = 30");
  EXPECT_TRUE(replicates());
}

}  // namespace
}  // namespace harness
