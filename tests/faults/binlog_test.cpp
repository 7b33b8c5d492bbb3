// A MariaDB source that restarts, loses its log or is replaced by its replica.

#include "tests/faults/ledger.hpp"

namespace harness {
namespace {

const Words kOnce = {"run", "--once"};

// Leaves only the file that is being written.
void purge_log(Database& database) {
  database.run("FLUSH BINARY LOGS");
  require(eventually([&] {
    database.run("PURGE BINARY LOGS TO " + quote_text(*database.run("SHOW BINARY LOGS").back()[0]));
    return database.run("SHOW BINARY LOGS").size() == 1;
  }));
}

void expect_a_gap_until_a_cold_start(Database& source, Database& target) {
  const std::string before = contents(target);
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_TRUE(
        exits(run_when_free(capture_command(source, kOnce)), 1, {"there is a gap", "--cold"}));
  }
  (void)apply_command(target, kOnce + Words{"--wait", "0"}).run();
  EXPECT_EQ(contents(target), before);
  capture_command(source, kOnce + Words{"--cold"}).must();
  EXPECT_TRUE(heals(source, target));
}

struct Binlog : testing::Test {
  Binlog() {
    create_ledger(source);
    mirror(source, target);
  }

  void start_again() {
    server.start();
    source.disconnect();
  }

  Server server{Engine::MariaDb};
  Database source{server};
  Database target{Engine::Sqlite};
  const Command capture_daemon = capture_command(source, {"run"});
};

SLOW_SUITE(Binlog);

TEST_F(Binlog, ARestartLosesNothingWhetherCaptureRunsOrNot) {
  post(source);
  server.stop();
  start_again();
  post(source);
  server.crash();  // which leaves a file without its last event
  start_again();
  post(source);
  replicate(source, target);
  ASSERT_TRUE(equal_without_reload(source, target));

  const Process capture = capture_daemon.start();
  const Process apply = apply_command(target, {"run"}).start();
  ASSERT_TRUE(a_posting_arrives(source, target));
  post(source, 50);
  server.stop();
  ASSERT_TRUE(eventually([&] { return mentions(capture.log(), {"cannot connect"}); }));
  start_again();
  ASSERT_TRUE(a_posting_arrives(source, target));
  EXPECT_TRUE(equal_without_reload(source, target));
}

TEST_F(Binlog, ACrashAroundCapturesCommitLosesAndRepeatsNothing) {
  const Process apply = apply_command(target, {"run"}).start();
  for (const std::string point : {"capture-before-commit", "capture-after-commit"}) {
    SCOPED_TRACE(point);
    post(source);
    Process capture = capture_daemon.with_fault(point + ":stop").start();
    capture.wait_until_frozen();
    server.crash();
    start_again();
    capture.signal(SIGCONT);
    ASSERT_TRUE(a_posting_arrives(source, target));
    ASSERT_TRUE(exits(capture.stop(), 0));
  }
  EXPECT_TRUE(equal_without_reload(source, target));
}

TEST_F(Binlog, ACaptureThatLostItsLockUnnoticedCannotCommitOverItsSuccessor) {
  post(source);
  Process sleeper = capture_daemon.with_fault("capture-before-commit:stop").start();
  sleeper.wait_until_frozen();
  source.drop_connections();
  ASSERT_TRUE(exits(run_when_free(capture_command(source, kOnce)), 0));

  sleeper.signal(SIGCONT);
  post(source);
  catch_up(target);
  EXPECT_TRUE(equal_without_reload(source, target));
}

TEST_F(Binlog, APreparedTransactionOutlivesACrashAndArrivesWithItsCommit) {
  source.run(
      "XA START 'x'; INSERT INTO entry VALUES (1, 7);"
      "UPDATE account SET balance = balance + 7 WHERE id = 1; XA END 'x'; XA PREPARE 'x'");
  capture_once(source);
  server.crash();
  start_again();
  replicate(source, target);
  ASSERT_TRUE(equal_without_reload(source, target));
  source.run("XA COMMIT 'x'");
  replicate(source, target);
  EXPECT_TRUE(equal_without_reload(source, target));
}

TEST_F(Binlog, APurgeIsAGapOnlyIfItTakesWhatWasNotRead) {
  post(source);
  source.run("FLUSH BINARY LOGS");
  post(source);
  replicate(source, target);
  source.run("PURGE BINARY LOGS TO " + quote_text(*source.run("SHOW BINARY LOGS").back()[0]));
  post(source);
  replicate(source, target);
  ASSERT_TRUE(equal_without_reload(source, target));

  post(source);
  purge_log(source);
  post(source);
  expect_a_gap_until_a_cold_start(source, target);
}

TEST_F(Binlog, AResetIsAGapEvenOnceTheNewLogHasGrownPastTheOldPosition) {
  const auto size = [&] { return std::stol(*source.run("SHOW BINARY LOGS").back()[1]); };
  for (const bool regrown : {false, true}) {
    SCOPED_TRACE(regrown ? "longer" : "shorter");
    post(source);
    const long old_size = size();
    source.run(on_mysql() ? "RESET BINARY LOGS AND GTIDS" : "RESET MASTER");
    post(source);
    while (regrown && size() < 2 * old_size) post(source, 20);
    expect_a_gap_until_a_cold_start(source, target);
  }
}

struct Failover : Binlog {
  void follow(const Words& settings) {
    replica.emplace(Engine::MariaDb, Words{"server-id=2"} + settings);
    const auto session = connect_mariadb(replica->port(), "");
    const std::string port = std::to_string(server.port());
    // So that no file and offset of the primary's mean the same here.
    session->run("FLUSH BINARY LOGS; FLUSH BINARY LOGS");
    session->run(on_mysql() ? "CHANGE REPLICATION SOURCE TO source_host = '127.0.0.1',"
                              " source_user = 'root', source_auto_position = 1, source_port = " +
                                  port
                            : "CHANGE MASTER TO master_host = '127.0.0.1', master_user = 'root',"
                              " master_use_gtid = slave_pos, master_port = " +
                                  port);
    session->run("START REPLICA");
    heir.emplace(*replica, source);
  }

  // Once the replica has all that the primary has committed.
  void stop_following() {
    const std::string end =
        quote_text(source.text(on_mysql() ? "SELECT @@gtid_executed" : "SELECT @@gtid_binlog_pos"));
    const std::string wait = on_mysql() ? "wait_for_executed_gtid_set(" : "master_gtid_wait(";
    require(eventually([&] { return heir->number("SELECT " + wait + end + ", 1)") == 0; }));
    heir->run("STOP REPLICA; RESET REPLICA ALL");
  }

  void fail_over() {
    server.crash();
    capture_command(*heir, {"moved"}).must();
    post(*heir);
  }

  std::optional<Server> replica;
  std::optional<Database> heir;
};

SLOW_SUITE(Failover);

TEST_F(Failover, IsFoundByAnAddressWithBothHosts) {
  follow({"log-slave-updates=ON"});
  require(eventually([&] { return heir->count("entry") == source.count("entry"); }));
  heir->run("SET GLOBAL read_only = 1");
  Database distribution(Engine::MariaDb);
  std::string both = source.url();
  both.insert(both.rfind('/'), ",127.0.0.1:" + std::to_string(replica->port()));
  const Url url(both, distribution.url());
  capture_command(url, {"distribute"}).must();
  subscribe(url, target);
  EXPECT_TRUE(exits(capture_command(url, {"status"}).run(), 0, {"would be survived"}));
  const Process capture = capture_command(url, {"run"}).start();
  const Process apply = apply_command(target, {"run"}).start();
  EXPECT_TRUE(a_posting_arrives(source, target));
  // A switchover, after which the old primary still answers.
  source.run("SET GLOBAL read_only = 1");
  stop_following();
  heir->run("SET GLOBAL read_only = 0");
  EXPECT_TRUE(a_posting_arrives(*heir, target));
  EXPECT_TRUE(equal_without_reload(*heir, target));
}

TEST_F(Failover, AReplicaCanBeTheSource) {
  capture_command(source, {"uninstall"}).must();
  source.run("CREATE TABLE last (id int PRIMARY KEY)");
  follow({"log-slave-updates=ON"});
  require(eventually([&] { return heir->has_table("last"); }));
  heir->run("SET GLOBAL read_only = 1");
  Database distribution(Engine::MariaDb);
  Database copy(Engine::Sqlite);
  heir->distribute_to(distribution);
  mirror(*heir, copy);
  post(source);
  stop_following();
  replicate(*heir, copy);
  EXPECT_TRUE(equal_without_reload(source, copy));
}

TEST_F(Failover, ResumesByGtidWithoutARefresh) {
  follow({"log-slave-updates=ON"});
  post(source);
  replicate(source, target);
  post(source);
  capture_once(source);
  post(source);
  stop_following();
  fail_over();

  subscribe(*heir, target);
  for (int round = 0; round < 2; ++round) {
    replicate(*heir, target);
    ASSERT_TRUE(equal_without_reload(*heir, target));
    post(*heir);
  }
  refresh_command(target, {"entry", "--later"}).must();
  EXPECT_TRUE(heals(*heir, target));
}

TEST_F(Failover, ToAReplicaThatDidNotLogWhatItAppliedIsAGap) {
  follow({"log-slave-updates=OFF"});
  post(source);
  stop_following();
  fail_over();
  subscribe(*heir, target);
  expect_a_gap_until_a_cold_start(*heir, target);
}

TEST_F(Failover, ToAReplicaThatIsBehindTheTargetStopsTheSet) {
  follow({"log-slave-updates=ON"});
  stop_following();
  post(source);
  replicate(source, target);
  const std::string ahead = contents(target);
  fail_over();
  post(*heir, 10);

  const Words moved = {"--source", heir->url()};
  EXPECT_TRUE(exits(try_replicate(*heir, target, moved), 1, {"refresh"}));
  EXPECT_EQ(contents(target), ahead);
  const Process capture = capture_command(*heir, {"run"}).start();
  refresh_command(target, moved).must();
  EXPECT_TRUE(same_tables(*heir, target));
}

}  // namespace
}  // namespace harness
