// Changes that never reach a set are noticed, and a refresh makes up for them.

#include "tests/faults/ledger.hpp"

namespace harness {
namespace {

constexpr const char* kOurSlot = " FROM pg_replication_slots WHERE database = current_database()";

// `lose_log` acts while a Capture daemon is cut off from its server.
void expect_a_stop_until_a_cold_start(Database& source, Database& target, const Url& source_url,
                                      const std::function<void()>& lose_log) {
  Process capture = capture_command(source_url, {"run"}).start();
  catch_up(target);
  const std::string before = contents(target);
  capture.signal(SIGSTOP);
  source.drop_connections();
  await_no_sessions(source);
  post(source);
  lose_log();
  post(source);

  EXPECT_TRUE(exits(capture.stop(SIGCONT), 1, {"gap", "run --cold"}));
  (void)apply_command(target, {"run", "--once"}).run();
  EXPECT_EQ(contents(target), before);
  capture_command(source_url, {"run", "--once", "--cold"}).must();
  EXPECT_TRUE(heals(source, target));
}

struct LostSlot : MirroredLedger {
  void expect_a_stop_after(const Url& source_url, const Words& calls) {
    expect_a_stop_until_a_cold_start(source, target, source_url, [&] {
      const std::string slot = source.text(std::string("SELECT slot_name") + kOurSlot);
      for (const std::string& call : calls) {
        source.run("SELECT " + call + " FROM CAST('" + slot + "' AS name) AS slot");
      }
    });
  }

  const std::string drop = "pg_drop_replication_slot(slot)";
  const std::string create = "pg_create_logical_replication_slot(slot, 'pgoutput')";
};

TEST_F(LostSlot, ADroppedOneStopsTheDaemon) { expect_a_stop_after(source, {drop}); }

TEST_F(LostSlot, ARecreatedOneStopsTheDaemon) { expect_a_stop_after(source, {drop, create}); }

TEST_F(LostSlot, ARecreatedOneStopsTheDaemonThroughOdbc) {
  expect_a_stop_after(source.odbc_url(), {drop, create});
}

TEST_F(LostSlot, OneThatSomeoneAdvancedStopsTheDaemon) {
  expect_a_stop_after(source, {"pg_replication_slot_advance(slot, pg_current_wal_lsn())"});
}

SLOW_SUITE(InvalidatedSlot);

TEST(InvalidatedSlot, StopsTheDaemon) {
  const Server server(Engine::Postgres, {"max_slot_wal_keep_size=0"});
  Database source(server);
  Database target(Engine::Sqlite);
  create_ledger(source);
  mirror(source, target);
  expect_a_stop_until_a_cold_start(source, target, source, [&] {
    require(eventually([&] {
      source.run("SELECT pg_switch_wal(); CHECKPOINT");
      return source.text(std::string("SELECT wal_status") + kOurSlot) == "lost";
    }));
  });
}

struct Tampering {
  const char* name;
  const char* harm;
  const char* undo;  // before Capture can look; may be empty
};

struct Publication : MirroredLedger, testing::WithParamInterface<Tampering> {};
INSTANTIATE_TEST_SUITE_P(
    , Publication,
    testing::Values(
        Tampering{"TableTakenOut", "ALTER PUBLICATION synchpoint DROP TABLE entry", ""},
        Tampering{"TableTakenOutAndPutBack", "ALTER PUBLICATION synchpoint DROP TABLE entry",
                  "ALTER PUBLICATION synchpoint ADD TABLE entry"},
        Tampering{"SignalsTakenOut", "ALTER PUBLICATION synchpoint SET TABLE account", ""},
        Tampering{"InsertsOnly", "ALTER PUBLICATION synchpoint SET (publish = 'insert')", ""},
        Tampering{
            "InsertsOnlyForAWhile", "ALTER PUBLICATION synchpoint SET (publish = 'insert')",
            "ALTER PUBLICATION synchpoint SET (publish = 'insert, update, delete, truncate')"},
        Tampering{"Dropped", "DROP PUBLICATION synchpoint", ""},
        Tampering{"DroppedAndRecreated", "DROP PUBLICATION synchpoint",
                  "CREATE PUBLICATION synchpoint FOR TABLE account, entry, asn.ibmsnap_signal"}),
    [](const auto& named) { return named.param.name; });

TEST_P(Publication, IsHealedOrStopsCaptureWithARemedyThatWorks) {
  source.run(GetParam().harm);
  post(source);
  if (*GetParam().undo != '\0') source.run(GetParam().undo);
  post(source);

  if (const Result result = capture_command(source, {"run", "--once"}).run(); result.code != 0) {
    ASSERT_TRUE(exits(result, 1, {"run --cold"}));
    capture_command(source, {"run", "--once", "--cold"}).must();
  }
  EXPECT_TRUE(heals(source, target));
}

struct Gap : MirroredLedger {
  void outlive_the_retention_limit() {
    source.run("UPDATE asn.ibmsnap_capparms SET retention_limit = 0");
    post(source);
    capture_command(source, {"run", "--once"}).must();
    require(Verdict(source.count(cd_table(source, "entry")) == 0) << "nothing was pruned");
  }

  void expect_a_stop_while_refresh_is_disabled() {
    const std::string before = contents(target);
    source.run("UPDATE asn.ibmsnap_register SET disable_refresh = 1 WHERE source_table = 'entry'");
    post(source);
    EXPECT_TRUE(exits(try_replicate(source, target), 1, {"entry", "disable_refresh"}));
    EXPECT_EQ(contents(target), before);

    source.run("UPDATE asn.ibmsnap_register SET disable_refresh = 0");
    EXPECT_TRUE(heals(source, target));
  }
};

TEST_F(Gap, ACapstopThatEndedBeforeApplyLookedIsNoticed) {
  send_signal(source, "CMD", "CAPSTOP", "public.entry");
  post(source);
  send_signal(source, "CMD", "CAPSTART",
              source.text("SELECT map_id FROM asn.ibmsnap_pruncntl WHERE source_table = 'entry'"));
  post(source);
  EXPECT_TRUE(heals(source, target));
}

TEST_F(Gap, ATableRegisteredAnewIsNoticed) {
  capture_command(source, {"unregister", "entry", "--force"}).must();
  post(source);
  register_tables(source);
  EXPECT_TRUE(heals(source, target));
}

TEST_F(Gap, ASetThatOutlivedTheRetentionLimitIsRefreshed) {
  outlive_the_retention_limit();
  post(source);
  EXPECT_TRUE(heals(source, target));
}

TEST_F(Gap, RowsPrunedInTheMiddleOfACycleAreNotMissed) {
  post(source);
  capture_once(source);
  Process apply =
      apply_command(target, {"run", "--once"}).with_fault("apply-after-read:stop").start();
  apply.wait_until_frozen();
  outlive_the_retention_limit();
  EXPECT_TRUE(exits(apply.stop(SIGCONT), 0));
  EXPECT_TRUE(balanced(target));
  EXPECT_TRUE(heals(source, target));
}

TEST_F(Gap, DisableRefreshStopsASetThatOutlivedTheRetentionLimit) {
  outlive_the_retention_limit();
  expect_a_stop_while_refresh_is_disabled();
}

TEST_F(Gap, DisableRefreshStopsASetAfterAColdStart) {
  post(source);
  capture_command(source, {"run", "--once", "--cold"}).must();
  expect_a_stop_while_refresh_is_disabled();
}

TEST_F(Gap, AnInterruptedColdStartIsNotTakenForAWarmOne) {
  post(source);
  const Command cold = capture_command(source, {"run", "--once", "--cold"});
  ASSERT_TRUE(exits(cold.with_fault("capture-before-commit:kill").run(), kKilled));
  EXPECT_TRUE(exits(run_when_free(capture_command(source, {"run", "--once"})), 1, {"run --cold"}));
  cold.must();
  EXPECT_TRUE(heals(source, target));
}

}  // namespace
}  // namespace harness
