// PostgreSQL's standbys: as the source, and as heirs of the source, of a target and of a
// distribution database.

#include "tests/faults/ledger.hpp"
#include "tests/faults/writer.hpp"

namespace harness {
namespace {

const Words kRunOnce = {"run", "--once"};
const Words kFeedback = {"hot_standby_feedback=on"};

// The address of a database at both of its servers.
std::string at_both(const Database& first, const Server& second) {
  std::string url = first.url();
  return url.insert(url.rfind('/'), ",127.0.0.1:" + std::to_string(second.port()));
}

struct Pair : testing::Test {
  long version() { return source.number("SHOW server_version_num") / 10000; }

  void add_standby(const Words& settings) {
    heir.emplace(standby.emplace(primary, "heir", settings), source);
  }

  void await_replay() {
    const std::string end = quote_text(source.text("SELECT pg_current_wal_flush_lsn()"));
    require(
        eventually([&] { return heir->text("SELECT pg_last_wal_replay_lsn() >= " + end) == "t"; }));
  }

  // Which makes the primary log its running transactions again and again, as a busy one does.
  void while_nudging(const Command& command) {
    Process process = command.start();
    require(eventually([&] {
      source.run("SELECT pg_log_standby_snapshot()");
      return !process.running();
    }));
    require(exits(process.wait(), 0));
  }

  Database distribution;
  Server primary;
  Database source{primary};
  std::optional<Server> standby;
  std::optional<Database> heir;
  Database target{Engine::Sqlite};
};

struct Promotion : Pair, testing::WithParamInterface<bool> {
  void SetUp() override {
    if (version() < 17) GTEST_SKIP() << "slots fail over from PostgreSQL 17 on";
    create_ledger(source);
    add_standby(kFeedback + Words{"sync_replication_slots=on"});
    url = {at_both(source, *standby), is_distributed() ? distribution.url() : ""};
    register_tables(url);
    subscribe(url, target);
    subscribe(url, target, {"entry", "--as", "ccd", "--into", "trail"}, "trail");
    replicate(url, target);
    first_entries = source.count("entry");
  }

  static bool is_distributed() { return GetParam(); }
  Result status() const { return capture_command(url, {"status"}).run(); }

  void await_copy_of_slot() {
    require(eventually([&] {
      source.run("SELECT pg_log_standby_snapshot()");
      post(source, 1);
      (void)capture_command(url, kRunOnce).run();
      return heir->count("pg_replication_slots WHERE synced AND NOT temporary") == 1;
    }));
  }

  void name_successor() {
    source.run("ALTER SYSTEM SET synchronized_standby_slots = heir");
    source.run("SELECT pg_reload_conf()");
  }

  void expect_nothing_lost() {
    post(*heir);
    ASSERT_TRUE(eventually([&] { return same_rows(*heir, target, "entry"); }));
    catch_up(target);
    EXPECT_TRUE(same_rows(*heir, target, "account"));
    EXPECT_EQ(refresh_count(target), 1);
    EXPECT_EQ(target.count("trail"), heir->count("entry") - first_entries);
  }

  Url url{""};
  long first_entries = 0;
};
INSTANTIATE_TEST_SUITE_P(, Promotion, testing::Bool(),
                         [](const auto& each) { return each.param ? "distributed" : "beside"; });
SLOW_SUITE(Promotion);

TEST_P(Promotion, AfterACrashUnderLoadNeedsNoRefresh) {
  EXPECT_TRUE(exits(status(), 0, {"would not be survived", "synchronized_standby_slots"}));
  name_successor();
  await_copy_of_slot();
  EXPECT_TRUE(exits(status(), 0, {"would be survived"}));
  Process capture = capture_command(url, {"run"}).start();
  Process apply = apply_command(target, {"run"}).start();
  {
    Writer writer(source);
    writer.await_postings(100);
    primary.crash();
    EXPECT_ANY_THROW(writer.stop());
  }
  EXPECT_TRUE(throughout(1s, [&] { return capture.running(); }));
  heir->run("SELECT pg_promote()");
  expect_nothing_lost();
}

TEST_P(Promotion, AfterASwitchoverNeedsNoRefresh) {
  await_copy_of_slot();
  const Process capture = capture_command(url, {"run"}).start();
  const Process apply = apply_command(target, {"run"}).start();
  post(source, 50);
  primary.stop();
  heir->run("SELECT pg_promote()");
  expect_nothing_lost();
}

TEST_P(Promotion, NoTargetGetsWhatTheSuccessorLacks) {
  name_successor();
  await_copy_of_slot();
  replicate(url, target);
  const std::string before = contents(target);
  standby->stop();
  // Enough log for a backlog, which is read through a copy of the slot.
  source.run("CREATE TABLE ballast AS SELECT g FROM generate_series(1, 400000) g");
  post(source);
  {
    const Process capture = capture_command(url, {"run"}).start();
    const Process apply = apply_command(target, {"run"}).start();
    EXPECT_TRUE(throughout(2s, [&] { return contents(target) == before; }));
  }
  primary.crash();
  standby->start();
  heir->disconnect();
  heir->run("SELECT pg_promote()");
  const Process capture = capture_command(url, {"run"}).start();
  const Process apply = apply_command(target, {"run"}).start();
  expect_nothing_lost();
}

TEST_P(Promotion, ReplicationWaitsWhileTheSuccessorIsDown) {
  name_successor();
  await_copy_of_slot();
  Process capture = capture_command(url, {"run"}).start();
  const Process apply = apply_command(target, {"run"}).start();
  ASSERT_TRUE(a_posting_arrives(source, target));
  standby->stop();
  post(source);
  EXPECT_TRUE(throughout(2s, [&] { return capture.running(); })) << capture.log();
  standby->start();
  catch_up(target);
  EXPECT_TRUE(same_rows(source, target, "entry"));
  EXPECT_EQ(refresh_count(target), 1);
}

TEST_P(Promotion, OfAStandbyThatWasBehindIsNoticed) {
  await_copy_of_slot();
  standby->stop();
  post(source);
  replicate(url, target);
  const std::string ahead = contents(target);
  primary.crash();
  standby->start();
  heir->disconnect();
  heir->run("SELECT pg_promote()");
  // Its log grows past the place that Capture had reached.
  post(*heir, 300);
  heir->run("SELECT pg_switch_wal()");
  const Result captured = capture_command(url, kRunOnce).run();
  if (is_distributed()) {
    EXPECT_TRUE(exits(captured, 1, {"there is a gap"}));
  } else {
    EXPECT_TRUE(exits(apply_command(target, kRunOnce).run(), 1, {"gone backwards"}));
  }
  EXPECT_EQ(contents(target), ahead);
}

using Successor = Pair;

TEST_F(Successor, AnOlderSlotBecomesAFailoverSlot) {
  if (version() < 17) GTEST_SKIP() << "slots fail over from PostgreSQL 17 on";
  create_ledger(source);
  register_tables(source);
  const std::string slot = source.text("SELECT slot_name FROM pg_replication_slots");
  Command{{postgres_program("psql"), source.url() + "?replication=database", "-Xc",
           "ALTER_REPLICATION_SLOT " + slot + " (FAILOVER false)"}}
      .must();
  capture_once(source);
  EXPECT_EQ(source.count("pg_replication_slots WHERE failover"), 1);
}

SLOW(Successor, OfATargetIsFoundByTheSameAddress);
TEST_F(Successor, OfATargetIsFoundByTheSameAddress) {
  Database& ledger = distribution;
  create_ledger(ledger);
  add_standby({});
  // The standby comes first, and is passed over while it is one.
  const std::string both = at_both(*heir, primary);
  mirror(ledger, both);
  const Process capture = capture_command(ledger, {"run"}).start();
  Process apply = apply_command(both, {"run"}).start();
  EXPECT_TRUE(a_posting_arrives(ledger, source));
  primary.stop();
  EXPECT_TRUE(eventually([&] { return mentions(apply.log(), {"is read-only"}); }));
  heir->run("SELECT pg_promote()");
  EXPECT_TRUE(a_posting_arrives(ledger, *heir));
  EXPECT_EQ(refresh_count(*heir), 1);
}

SLOW(Successor, CaptureWaitsWhileItsOnlyAddressLeadsToAStandby);
TEST_F(Successor, CaptureWaitsWhileItsOnlyAddressLeadsToAStandby) {
  create_ledger(source);
  register_tables(source);
  add_standby({});
  source.run("UPDATE asn.ibmsnap_restart SET place_names = NULL");
  await_replay();
  EXPECT_TRUE(exits(capture_command(*heir, kRunOnce).run(), kTryLater, {"read-only"}));
}

struct FromAStandby : Pair {
  void SetUp() override {
    if (version() < 16) GTEST_SKIP() << "a standby decodes its log from PostgreSQL 16 on";
    create_ledger(source);
    add_standby(kFeedback);
    heir->distribute_to(distribution);
    const Result check = capture_command(*heir, {"check", "--all"}).run();
    require(
        exits(check, 2, {"Run on the primary", "CREATE PUBLICATION", "pg_log_standby_snapshot"}));
    source.run(capture_command(*heir, {"register", "--all", "--print-sql"}).must().out);
    await_replay();
    while_nudging(capture_command(*heir, {"register", "--all"}));
    subscribe(*heir, target);
  }
};
SLOW_SUITE(FromAStandby);

TEST_F(FromAStandby, RefreshesMeetTheStreamUnderLoad) {
  const Process capture = capture_command(*heir, {"run"}).start();
  catch_up(target);
  // Two transactions stay open below later ones, where the standby's own snapshot hides them.
  const auto early = source.connect();
  const auto later = source.connect();
  for (Session* session : {early.get(), later.get()})
    session->run("BEGIN; INSERT INTO entry (account, amount) VALUES (1, 0)");
  Writer writer(source);
  for (int round = 0; round < 3; ++round) {
    writer.await_postings(20);
    await_replay();
    refresh_command(target).must();
    EXPECT_TRUE(balanced(target));
  }
  Process copying = refresh_command(target).with_fault("refresh-after-snapshot:stop").start();
  copying.wait_until_frozen();
  for (Session* session : {early.get(), later.get()}) session->run("COMMIT");
  await_replay();
  EXPECT_TRUE(exits(copying.stop(SIGCONT), 0));
  writer.stop();
  await_replay();
  catch_up(target);
  EXPECT_EQ(contents(target), contents(source));
  EXPECT_EQ(source.tables(), (Words{"account", "entry"}));
}

TEST_F(FromAStandby, AnIdlePrimaryIsNoLagAndTheSlotSurvivesThePromotion) {
  replicate(*heir, target);
  EXPECT_TRUE(exits(capture_command(*heir, {"status", "--max-lag", "0"}).run(), 0));
  const Process capture = capture_command(*heir, {"run"}).start();
  catch_up(target);
  primary.stop();
  heir->run("SELECT pg_promote()");
  post(*heir);
  catch_up(target);
  EXPECT_TRUE(equal_without_reload(*heir, target));
}

TEST_F(FromAStandby, CaptureWaitsForTheHostThatHasItsSlot) {
  replicate(*heir, target);
  const Url both(at_both(source, *standby) + "?target_session_attrs=prefer-standby",
                 distribution.url());
  capture_once(both);
  standby->stop();
  EXPECT_TRUE(exits(capture_command(both, kRunOnce).run(), kTryLater, {"waits for the host"}));
  standby->start();
  capture_once(both);
}

TEST_F(FromAStandby, AnInvalidatedSlotIsAGap) {
  replicate(*heir, target);
  heir->run("ALTER SYSTEM SET hot_standby_feedback = off");
  heir->run("SELECT pg_reload_conf()");
  require(eventually([&] {
    source.run("CREATE TABLE passing (n int)");
    source.run("DROP TABLE passing");
    source.run("VACUUM pg_class");
    return heir->count("pg_replication_slots WHERE conflicting") == 1;
  }));
  EXPECT_TRUE(
      exits(capture_command(*heir, kRunOnce).run(), 1, {"there is a gap", "hot_standby_feedback"}));
}

}  // namespace
}  // namespace harness
