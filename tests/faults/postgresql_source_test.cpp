// What a PostgreSQL source can do to lose a change, or to mislead us about a table.

#include <future>

#include "tests/support/harness.hpp"

namespace harness {
namespace {

long version_of(Database& database) {
  return database.number("SELECT current_setting('server_version_num')");
}

SLOW(PostgresqlSource, ACommitThatAwaitsAStandbyIsNotLostToARefresh);
TEST(PostgresqlSource, ACommitThatAwaitsAStandbyIsNotLostToARefresh) {
  const Server server{Engine::Postgres,
                      {"synchronous_commit=local", "synchronous_standby_names=absent"}};
  Database source{server};
  Database target{Engine::Sqlite};
  source.run("CREATE TABLE crate (id int PRIMARY KEY)");
  mirror(source, target);
  const Process capture = capture_command(source, {"run"}).start();
  auto commit = std::async(std::launch::async, [writer = source.connect()] {
    writer->run("SET synchronous_commit = on");
    writer->run("INSERT INTO crate VALUES (1)");
  });
  EXPECT_TRUE(eventually([&] {
    return source.count("pg_stat_activity WHERE query LIKE 'SELECT pg_visible_in_snapshot%'") > 0;
  }));
  EXPECT_EQ(source.count(cd_table(source, "crate")), 0);
  refresh_command(target, {"--later"}).must();
  EXPECT_TRUE(exits(apply_command(target, {"run", "--once", "--catch-up", "--wait", "1"}).run(),
                    kTryLater));
  source.run("SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'");
  commit.get();
  catch_up(target);
  EXPECT_EQ(target.count("crate"), 1);
}

TEST(PostgresqlSource, AnOldMinorPublishesATableOnlyBetweenItsWriters) {
  Database shared;
  const long version = version_of(shared);
  const bool is_old = version < 140018 || (version >= 150000 && version < 150013) ||
                      (version >= 160000 && version < 160009) ||
                      (version >= 170000 && version < 170005);
  if (!is_old)
    GTEST_SKIP() << "this version's decoder notices a table that is published under a writer";
  const Server server;
  Database source{server};
  Database target{Engine::Sqlite};
  source.run("CREATE TABLE first (id int PRIMARY KEY); CREATE TABLE crate (id int PRIMARY KEY)");
  register_tables(source, {"first"});
  const Process capture = capture_command(source, {"run"}).start();
  const auto writer = source.connect();
  writer->run("BEGIN; INSERT INTO crate VALUES (1)");
  Process registering = capture_command(source, {"register", "crate"}).start();
  EXPECT_TRUE(
      eventually([&] { return mentions(registering.log(), {"waiting for the transactions"}); }));
  writer->run("COMMIT");
  EXPECT_TRUE(exits(registering.wait(), 0));
  subscribe(source, target, {"crate"});
  catch_up(target);
  source.run("INSERT INTO crate VALUES (2)");
  catch_up(target);
  EXPECT_EQ(target.count("crate"), 2);
}

// As after a dump is restored into another cluster, where the OIDs are those of other tables.
struct ForeignOids : testing::TestWithParam<Words> {};
INSTANTIATE_TEST_SUITE_P(, ForeignOids,
                         testing::Values(Words{"run", "--once", "--cold"},
                                         Words{"register", "crate", "other"},
                                         Words{"unregister", "crate"}, Words{"uninstall"}),
                         [](const auto& each) { return each.param.front(); });

TEST_P(ForeignOids, AreNotActedOn) {
  Database source;
  source.run(
      "CREATE TABLE crate (id int); CREATE TABLE other (id int); ALTER TABLE other REPLICA "
      "IDENTITY FULL");
  register_tables(source, {"crate"});
  source.run(
      "UPDATE asn.ibmsnap_register SET fingerprint = replace(replace(fingerprint, 'origin\":\"', "
      "'origin\":\"1'), 'crate'::regclass::oid::text, 'other'::regclass::oid::text)");
  capture_command(source, GetParam()).must();
  const bool stays = GetParam().front() == "run" || GetParam().front() == "register";
  EXPECT_EQ(
      source.text(
          "SELECT relreplident FROM pg_class WHERE relname IN ('crate', 'other') ORDER BY relname"),
      stays ? "f\nf" : "d\nf");
  EXPECT_EQ(source.count("pg_publication_tables WHERE tablename = 'crate'"), stays ? 1 : 0);
}

}  // namespace
}  // namespace harness
