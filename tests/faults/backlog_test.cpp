// Far behind, Capture reads the log in bites. Wherever a bite ends, and whatever cuts the reading
// short, each change reaches the CD table once.

#include "tests/support/harness.hpp"

namespace harness {
namespace {

constexpr const char* kInBites = "a backlog in bites";

struct Backlog : testing::Test {
  explicit Backlog(const Words& settings = {}) : server(Engine::Postgres, settings) {
    source.run("CREATE TABLE tally (id serial PRIMARY KEY, note text)");
    mirror(source, target);
  }

  // Log that holds nothing for Capture.
  void pad_log(int megabytes) {
    source.run(
        "SELECT pg_logical_emit_message(true, 'padding', repeat('x', 1 << 20)) "
        "FROM generate_series(1, " +
        std::to_string(megabytes) + ")");
  }

  static std::string insert(int rows) {
    return "INSERT INTO tally (note) SELECT md5(g::text) FROM generate_series(1, " +
           std::to_string(rows) + ") g";
  }

  // One transaction stays open through all of it, and each of the others spans some padding.
  void write_backlog(int rounds = 20) {
    const auto straggler = source.connect();
    straggler->run("BEGIN;" + insert(3));
    const auto writer = source.connect();
    for (int round = 0; round < rounds; ++round) {
      writer->run("BEGIN;" + insert(50));
      pad_log(3);
      writer->run(insert(50) + (round % 5 == 4 ? "; ROLLBACK" : "; COMMIT"));
    }
    straggler->run(insert(3) + "; COMMIT");
  }

  Command capture(const Words& flags = {"--once"}, const std::string& url = "") const {
    return capture_command(url.empty() ? source.url() : url,
                           Words{"run", "--no-prune", "--log-level", "debug"} + flags);
  }

  void expect_each_change_once() {
    EXPECT_EQ(source.count(cd_table(source, "tally")), source.count("tally"));
    apply_command(target, {"run", "--once"}).must();
    EXPECT_TRUE(same_tables(source, target));
    EXPECT_EQ(refresh_count(target), 1);
    EXPECT_TRUE(eventually([&] { return source.count("pg_replication_slots") == 1; }));
  }

  Server server;
  Database source{server};
  Database target{Engine::Sqlite};
};

SLOW_SUITE(Backlog);

TEST_F(Backlog, IsReadInBitesAndThenReleased) {
  for (const std::string& url : {source.url(), source.odbc_url()}) {
    write_backlog();
    EXPECT_TRUE(exits(capture({"--once"}, url).run(), 0, {kInBites}));
    expect_each_change_once();
    EXPECT_EQ(source.text("SELECT confirmed_flush_lsn FROM pg_replication_slots"),
              source.text("SELECT log_position FROM asn.ibmsnap_restart"));
  }
}

TEST_F(Backlog, SurvivesKillsOnTheWay) {
  write_backlog(30);
  for (const char* fault : {"capture-row:kill:300", "capture-before-commit:kill",
                            "capture-after-commit:kill", "capture-after-confirm:kill"}) {
    write_backlog(7);
    ASSERT_TRUE(exits(capture().with_fault(fault).run(), kKilled, {kInBites})) << fault;
    ASSERT_TRUE(eventually([&] {
      return source.count("pg_stat_activity WHERE application_name LIKE 'synchpoint%'") == 0;
    }));
  }
  capture().must();
  expect_each_change_once();
}

TEST_F(Backlog, EndsAtAStopSignalInItsMidst) {
  write_backlog(5);
  const long before_the_signal = source.count("tally");
  send_signal(source, "CMD", "STOP");
  write_backlog();
  EXPECT_TRUE(exits(capture({}).run(), 0, {kInBites, "STOP"}));
  EXPECT_EQ(source.count(cd_table(source, "tally")), before_the_signal);
  capture().must();
  expect_each_change_once();
}

TEST_F(Backlog, ThatBuildsUpUnderADaemonIsTakenInBitesBeforeItStreamsAgain) {
  source.run(insert(1));
  Process daemon = capture({}).with_fault("capture-before-commit:stop").start();
  daemon.wait_until_frozen();
  write_backlog(30);
  ASSERT_TRUE(throughout(1s, [&] { return daemon.running(); }));  // it looks once a second
  daemon.signal(SIGCONT);
  ASSERT_TRUE(eventually([&] { return mentions(daemon.log(), {kInBites}); }));
  catch_up(target);
  EXPECT_TRUE(eventually([&] { return source.count("pg_stat_replication") == 1; }));
  source.run(insert(1));
  catch_up(target);
  EXPECT_TRUE(exits(daemon.stop(), 0));
  expect_each_change_once();
}

struct BacklogWithOneSlot : Backlog {
  BacklogWithOneSlot() : Backlog({"max_replication_slots=1"}) {}
};

SLOW(BacklogWithOneSlot, IsStreamed);
TEST_F(BacklogWithOneSlot, IsStreamed) {
  write_backlog();
  EXPECT_TRUE(exits(capture().run(), 0, {"the slow way", "max_replication_slots"}));
  expect_each_change_once();
}

struct BacklogWithLittleSpace : Backlog {
  BacklogWithLittleSpace() : Backlog({"work_mem=64kB", "temp_file_limit=1MB"}) {}
};

SLOW(BacklogWithLittleSpace, IsStreamedFromTheBiteThatDoesNotFit);
TEST_F(BacklogWithLittleSpace, IsStreamedFromTheBiteThatDoesNotFit) {
  write_backlog(5);
  source.run("SET temp_file_limit = -1;" + insert(30'000));
  write_backlog(5);
  EXPECT_TRUE(exits(capture().run(), 0, {"the slow way", "temp_file_limit"}));
  expect_each_change_once();
}

}  // namespace
}  // namespace harness
