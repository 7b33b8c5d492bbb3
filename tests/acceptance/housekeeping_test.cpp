// Old control rows, sets that stay away, copied targets, and leaving no trace.

#include "tests/acceptance/status.hpp"
#include "tests/acceptance/tills.hpp"

namespace harness {
namespace {

// Every table and view that is not the user's.
std::string our_objects(Database& database) {
  const char* names =
      database.engine() == Engine::Postgres
          ? "SELECT nspname FROM pg_namespace WHERE nspname = 'asn'"
      : database.engine() == Engine::MariaDb
          ? "SELECT table_name FROM information_schema.tables WHERE table_schema = "
            "DATABASE() AND table_name LIKE 'ibmsnap%'"
          : "SELECT name FROM sqlite_schema WHERE name LIKE 'ibmsnap%' AND type <> 'index'";
  const bool has_lock_file = std::filesystem::exists(database.name() + "-synchpoint.lock");
  return database.text(names) + (has_lock_file ? " and a lock file" : "");
}

void age(Database& database, const std::string& table, const std::string& column) {
  database.run("UPDATE " + database.control(table) + " SET " + column + " = " + kLongAgo);
}

struct Housekeeping : EveryTarget {
  Housekeeping() {
    source.run(std::string(kItems) + kSuppliers);
    mirror(source, target);
  }

  std::string make_log_table() {
    const Process capture = capture_command(source, {"run"}).start();
    target.run("UPDATE item SET stock = stock + 1");
    refresh_command(target, {"item", "--mode", "differential-log"}).must();
    return log_table(target, "item");
  }
  long rows_of(const char* table) { return target.count(target.control(table)); }
};
ON_ANY_ENGINE(Housekeeping);

TEST_P(Housekeeping, ARunDeletesTheTargetsRecordsOnceTheyAreOld) {
  const std::string log = make_log_table();
  validate_command(target).must();
  source.run("DELETE FROM supplier");
  replicate(source, target);
  EXPECT_TRUE(target.has_table(log));
  EXPECT_EQ(rows_of("validations"), 1);
  EXPECT_GT(rows_of("applytrail"), 2);
  EXPECT_EQ(target.count(target.control("applymon") + " WHERE delay_ms >= 0"), 1);

  age(target, "applytrail", "endtime");
  age(target, "applymon", "monitor_time");
  age(target, "validations", "endtime");
  age(target, "logtables", "create_time");
  source.run("DELETE FROM item");
  replicate(source, target);
  EXPECT_EQ(target.text("SELECT set_deleted FROM " + target.control("applytrail")), "2");
  EXPECT_EQ(target.text("SELECT rows_applied FROM " + target.control("applymon")), "2");
  EXPECT_EQ(rows_of("validations") + rows_of("logtables"), 0);
  EXPECT_FALSE(target.has_table(log));
  EXPECT_TRUE(same_tables(source, target));
}

TEST_P(Housekeeping, UnsubscribingTheLastSetLeavesOnlyTheUsersTables) {
  make_log_table();
  apply_command(target, {"unsubscribe", "--set", "main"}).must();
  EXPECT_EQ(our_objects(target), "");
  EXPECT_TRUE(same_tables(source, target));
  capture_command(source, {"uninstall"}).must();
  EXPECT_TRUE(untouched(source));
}

SLOW(Housekeeping, UninstallWaitsForTheDaemonAndAsksBeforeDroppingTheNotesOfAHistory);
TEST_P(Housekeeping, UninstallWaitsForTheDaemonAndAsksBeforeDroppingTheNotesOfAHistory) {
  subscribe(source, target, {"item", "--as", "ccd", "--complete", "--into", "trail"}, "audit");
  replicate(source, target);
  {
    Process apply = apply_command(target, {"run"}).start();
    ASSERT_TRUE(eventually([&] {
      return mentions(apply.log(), {"applying"}) ||
             target.text("SELECT run_mode FROM " + target.control("applyrun")) == "D";
    }));
    EXPECT_TRUE(exits(apply_command(target, {"uninstall"}).run(), kTryLater, {"Stop it first"}));
    apply.stop();
  }
  EXPECT_TRUE(exits(apply_command(target, {"uninstall", "--force"}).run(), 2,
                    {"history_notes", "--drop-records"}));
  EXPECT_EQ(rows_of("subs_set"), 2);
  apply_command(target, {"uninstall", "--drop-records"}).must();
  apply_command(target, {"uninstall"}).must();
  EXPECT_EQ(our_objects(target), "");
  EXPECT_EQ(target.tables(), Words({"item", "supplier", "trail"}));
  EXPECT_EQ(source.count("asn.ibmsnap_pruncntl") + source.count("asn.ibmsnap_prune_set"), 0);
}

struct AtTheSource : testing::TestWithParam<Engine> {
  AtTheSource() {
    source.run(kItems);
    mirror(source, target);
  }
  void prune() const { capture_command(source, {"prune"}).must(); }

  Database source{GetParam()};
  Database target{Engine::Sqlite};
};
ON_ANY_ENGINE(AtTheSource);

TEST_P(AtTheSource, OldSignalsGoUnlessTheyArePendingOrASetHasYetToPassThem) {
  const std::string signals =
      "SELECT signal_subtype FROM " + source.control("signal") + " ORDER BY signal_id";
  replicate(source, target);  // past the tracers of its first copy
  send_signal(source, "USER", "OLD");
  send_signal(source, "USER", "TRACER", "witness");
  capture_once(source);
  send_signal(source, "CMD", "REINIT");
  age(source, "signal", "signal_time");
  send_signal(source, "USER", "NEW");
  prune();
  EXPECT_EQ(source.text(signals), "TRACER\nREINIT\nNEW");
  replicate(source, target);
  prune();
  EXPECT_EQ(source.text(signals), "NEW");

  apply_command(target, {"unsubscribe", "--set", "main"}).must();
  capture_command(source, {"uninstall"}).must();
  EXPECT_EQ(our_objects(source), "");
}

TEST_P(AtTheSource, ASetThatStaysAwayExpiresAndIsRefreshedButAHistoryOnlyIfAllowed) {
  Database audit(Engine::Sqlite);
  subscribe(source, audit, {"item", "--as", "ccd"}, "audit");
  replicate(source, audit);
  const auto expired = [&] {
    return source.text("SELECT set_name FROM " + source.control("reader_status") +
                       " WHERE state = 'expired' ORDER BY 1");
  };
  source.run("UPDATE item SET stock = 1 WHERE id = 1");
  capture_once(source);
  age(source, "prune_set", "report_time");
  prune();
  EXPECT_EQ(expired(), "main");
  EXPECT_EQ(changes(source, "item", "id"), "U|1");
  EXPECT_TRUE(exits(apply_status(target).run(), 1, {"expired"}));

  subscribe(source, audit, {"item", "--as", "ccd", "--allow-expiry"}, "audit");
  prune();
  EXPECT_EQ(expired(), "audit\nmain");
  EXPECT_EQ(changes(source, "item", "id"), "");

  replicate(source, target);
  EXPECT_TRUE(same_tables(source, target));
  EXPECT_EQ(refresh_count(target), 2);
  EXPECT_EQ(expired(), "audit");
  EXPECT_TRUE(exits(try_replicate(source, audit), 1, {"--accept-gap"}));
}

struct Upkeep : OneTarget {
  Upkeep() {
    source.run(kItems);
    mirror(source, target);
  }
};

SLOW(Upkeep, DaemonsKeepAnIdleSetFromItsOwnExpiryAndTrimAsTheyGo);
TEST_F(Upkeep, DaemonsKeepAnIdleSetFromItsOwnExpiryAndTrimAsTheyGo) {
  source.run("UPDATE asn.ibmsnap_capparms SET prune_interval = 1");
  target.run(
      "UPDATE ibmsnap_applyparms SET monitor_interval = 1; UPDATE ibmsnap_subs_set SET "
      "expiry_minutes = 5");
  const std::string away =
      "UPDATE asn.ibmsnap_prune_set SET report_time = now() - interval '6 minutes'";
  Process apply = apply_command(target, {"run"}).start();
  for (int round = 0; round < 2; ++round) {
    source.run(away);
    ASSERT_TRUE(eventually([&] {
      return source.count(
                 "asn.ibmsnap_prune_set WHERE expiry_minutes = 5 AND report_time > now() - "
                 "interval '1 minute'") == 1;
    }));
  }
  age(target, "applymon", "monitor_time");
  EXPECT_TRUE(eventually([&] { return target.count("ibmsnap_applymon") == 0; }));
  apply.stop();

  source.run(away);
  const Process capture = capture_command(source, {"run"}).start();
  EXPECT_TRUE(eventually([&] { return exits(capture_status(source).run(), 0, {"expired"}); }));
}

TEST_F(Upkeep, ConflictsAreKeptUnlessTheyAreGivenALimit) {
  source.run(
      std::string(
          "INSERT INTO asn.ibmsnap_conflicts (conflict_time, target_server, target_label, "
          "set_name, source_owner, source_table, replica_commitseq, replica_intentseq, "
          "replica_unit, replica_time, operation, conflict_type, resolver, outcome, rej_code)"
          " SELECT CASE WHEN g <= 12000 THEN ") +
      kLongAgo +
      " ELSE now() END, '', '', '', '', '', g, 1, 0, now(), 'U', '', '', '', '0' FROM "
      "generate_series(1, 12003) g");
  capture_command(source, {"prune"}).must();
  EXPECT_EQ(source.count("asn.ibmsnap_conflicts"), 12003);
  source.run("UPDATE asn.ibmsnap_capparms SET conflict_limit = 60");
  capture_command(source, {"prune"}).must();
  EXPECT_EQ(source.text("SELECT replica_commitseq FROM asn.ibmsnap_conflicts ORDER BY 1"),
            "12001\n12002\n12003");
}

TEST_F(Upkeep, UnsubscribingBesideADaemonLeavesItItsTables) {
  Process apply = apply_command(target, {"run"}).start();
  ASSERT_TRUE(
      eventually([&] { return target.text("SELECT run_mode FROM ibmsnap_applyrun") == "D"; }));
  EXPECT_TRUE(exits(apply_command(target, {"unsubscribe", "--set", "main"}).run(), 0,
                    {"Apply is running", "uninstall"}));
  EXPECT_TRUE(exits(apply.stop(), 0));
}

TEST_F(Upkeep, UninstallingACopyLeavesTheOriginalItsRowsAtTheSource) {
  Database copy(Engine::Sqlite);
  target.run("VACUUM INTO " + quote_text(copy.name()));
  replicate(source, target);
  const Scratch folder;
  write_file(folder / "set", "format = 1\n[set]\nname = main\n[member]\ntable = item\ninto = x\n");
  EXPECT_TRUE(exits(
      apply_command(copy, {"define", "--from", folder / "set", "--source", source.url()}).run(), 2,
      {"copied", "new-id"}));
  EXPECT_TRUE(exits(apply_command(copy, {"uninstall"}).run(), 2, {"copied", "--force"}));
  apply_command(copy, {"uninstall", "--force"}).must();
  EXPECT_EQ(copy.tables(), Words{"item"});
  EXPECT_EQ(source.count("asn.ibmsnap_pruncntl") + source.count("asn.ibmsnap_prune_set"), 2);
}

TEST_F(Upkeep, UninstallMindsAUsersViewAndWorksInEitherOrder) {
  source.run("CREATE VIEW mine AS SELECT * FROM asn.ibmsnap_capture_status");
  EXPECT_TRUE(exits(capture_command(source, {"uninstall"}).run(), 2, {"your own views"}));
  source.run("DROP VIEW mine; DELETE FROM item");
  replicate(source, target);
  EXPECT_TRUE(same_tables(source, target));
  capture_command(source, {"uninstall"}).must();
  apply_command(target, {"uninstall"}).must();
  EXPECT_EQ(our_objects(source) + our_objects(target), "");
}

TEST_F(Upkeep, UninstallReleasesEverySourceThoughOnlyOneIsGiven) {
  Database other(Engine::Sqlite);
  other.run(kSuppliers);
  register_tables(other);
  subscribe(other, target, {"--all"}, "towns");
  apply_command(target, {"uninstall", "--source", source.url()}).must();
  EXPECT_EQ(source.count("asn.ibmsnap_prune_set") + other.count("ibmsnap_prune_set"), 0);
}

TEST_F(Upkeep, UninstallReleasesASourceThoughAnotherThatIsGivenIsGone) {
  apply_command(target, {"uninstall", "--force", "--source", source.url() + "_gone"}).must();
  EXPECT_EQ(source.count("asn.ibmsnap_prune_set"), 0);
}

TEST_F(Upkeep, ACloneWithItsOriginalsPlaceIsNoticedAndGoesOnUnderANewIdWithoutARefresh) {
  Database copy(Engine::Sqlite);
  target.run("VACUUM INTO " + quote_text(copy.name()));
  copy.run("UPDATE ibmsnap_target SET place_names = NULL");  // as if its whole machine were cloned
  const auto run = [](Database& database) {
    return apply_command(database, {"run", "--once"}).must().err;
  };
  EXPECT_EQ(run(target), "");
  EXPECT_TRUE(mentions(run(copy), {"restored or copied"}));
  apply_status(copy).must();
  run(target);
  EXPECT_TRUE(mentions(run(copy), {"another target", "new-id"}));
  EXPECT_TRUE(exits(apply_status(copy).run(), 1, {"new-id"}));

  apply_command(copy, {"new-id"}).must();
  source.run("DELETE FROM item WHERE id = 1");
  replicate(source, target);
  capture_command(source, {"prune"}).must();
  EXPECT_EQ(run(copy), "");
  EXPECT_EQ(run(target), "");
  for (Database* each : {&target, &copy}) {
    EXPECT_TRUE(same_tables(source, *each));
    EXPECT_EQ(refresh_count(*each), 1);
    apply_status(*each).must();
  }
  EXPECT_EQ(source.number("SELECT count(DISTINCT target_label) FROM asn.ibmsnap_prune_set"), 2);
}

using OfflineTill = Tills;

SLOW(OfflineTill, KeepsItsOwnChangesHoweverLongTheMasterIsAway);
TEST_F(OfflineTill, KeepsItsOwnChangesHoweverLongTheMasterIsAway) {
  begin();
  till.run("UPDATE goods SET stock = 7 WHERE id = 1");
  capture_once(till);
  age(till, "prune_set", "report_time");
  capture_command(till, {"prune"}).must();
  EXPECT_EQ(till.count("ibmsnap_prune_set WHERE expire_time IS NOT NULL"), 0);
  settle();
  EXPECT_EQ(stock(), "1|7\n2|20\n3|30");
}

}  // namespace
}  // namespace harness
