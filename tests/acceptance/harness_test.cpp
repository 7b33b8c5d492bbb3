// The other tests are only as good as the harness's power to tell a wrong result.

#include "tests/support/harness.hpp"

namespace harness {
namespace {

struct Comparison : EveryTarget {
  Verdict compare(const std::string& source_rows, const std::string& target_rows) {
    const std::string fill = "CREATE TABLE IF NOT EXISTS t (v text); DELETE FROM t; INSERT INTO t";
    source.run(fill + " VALUES " + source_rows);
    target.run(fill + " VALUES " + target_rows);
    return same_tables(source, target);
  }
};
ON_EVERY_ENGINE(Comparison);

TEST_P(Comparison, IgnoresOnlyTheOrderOfRows) {
  EXPECT_TRUE(compare("('a'), (NULL), ('')", "(''), ('a'), (NULL)"));
  EXPECT_FALSE(compare("('a'), ('a'), ('b')", "('a'), ('b'), ('b')"));
  EXPECT_FALSE(compare("(NULL)", "('NULL')"));
  EXPECT_FALSE(compare("(NULL)", "('')"));
  EXPECT_FALSE(compare("('a')", "('a ')"));
  EXPECT_TRUE(mentions(compare("('a'), ('b')", "('a'), ('B')").message(),
                       {"source:\n    'b'", "target:\n    'B'"}));
}

TEST_P(Comparison, FollowsTheTypeMappingToTheLastDigit) {
  const std::string postgres =
      "CREATE TABLE t (yes boolean, f float8, raw bytea, at timestamptz);"
      R"(INSERT INTO t VALUES (true, 0.3, '\x00ff', '2031-01-01 00:00:10.5Z'))";
  const Words copies = {postgres,
                        "CREATE TABLE t (yes boolean, f double, raw longblob, at datetime(6));"
                        "INSERT INTO t VALUES (1, 0.3, X'00ff', '2031-01-01 00:00:10.5')",
                        "CREATE TABLE t (yes integer, f real, raw blob, at text);"
                        "INSERT INTO t VALUES (1, 0.3, X'00ff', '2031-01-01 00:00:10.5+00:00')"};
  source.run(postgres);
  target.run(copies.at(static_cast<size_t>(GetParam())));
  EXPECT_TRUE(same_tables(source, target));
  source.run("UPDATE t SET f = 0.30000000000000004");
  EXPECT_FALSE(same_tables(source, target));
}

using Harness = EveryTarget;
ON_EVERY_ENGINE(Harness);

TEST_P(Harness, ADatabaseGoesBackToItsBackup) {
  target.run("CREATE TABLE t (b int, a int); INSERT INTO t VALUES (1, 2)");
  target.back_up();
  target.run("DELETE FROM t; CREATE TABLE later (n int)");
  target.restore();
  EXPECT_EQ(target.tables(), Words{"t"});
  EXPECT_EQ(target.columns("t"), (Words{"b", "a"}));
  EXPECT_EQ(target.text("SELECT * FROM t"), "1|2");
}

SLOW_SUITE(PrivateServer);

TEST(PrivateServer, KeepsCommitsThroughACrashAndLosesThemInARestore) {
  for (const Engine engine : {Engine::Postgres, Engine::MariaDb}) {
    Server server(engine);
    Database database(server);
    const auto rows = [&] {
      database.disconnect();
      return database.count("t");
    };
    database.run("CREATE TABLE t (n int)");
    server.back_up();
    ASSERT_EQ(rows(), 0) << engine;
    database.run("INSERT INTO t VALUES (1)");
    server.crash();
    EXPECT_THROW(rows(), SqlError) << engine;
    server.start();
    EXPECT_EQ(rows(), 1) << engine;
    server.restore();
    EXPECT_EQ(rows(), 0) << engine;
  }
}

TEST(ChildProcess, ReportsItsEndAndCannotHangATest) {
  const Result result =
      Command{{"sh", "-c", "echo $A; echo two >&2; kill -9 $$"}}.with_environment("A", "one").run();
  EXPECT_EQ(result.code, kKilled);
  EXPECT_EQ(result.out + "and " + result.err, "one\nand two\n");

  Process frozen = Command{{"sh", "-c", "kill -STOP $$; exit 3"}}.start();
  frozen.wait_until_frozen();
  EXPECT_THROW(frozen.wait(50ms), std::runtime_error);
  EXPECT_EQ(frozen.stop(SIGCONT).code, 3);
}

}  // namespace
}  // namespace harness
