// The columns of a SQLite target: exact values, answers like the source's, and older tables.

#include "tests/support/harness.hpp"
#include "tests/support/replicas.hpp"
#include "tests/support/stock.hpp"

namespace harness {
namespace {

struct SqliteCopy : testing::Test {
  Database source;
  Database target{Engine::Sqlite};
};

TEST_F(SqliteCopy, SubscribeNamesTheNumbersThatStayText) {
  source.run(
      "CREATE TABLE sale (id int PRIMARY KEY, price numeric(15,2), wide numeric(16,2), any_size "
      "numeric, cash money)");
  register_tables(source);
  const Result result = subscribe_command(source, target).run();
  EXPECT_TRUE(exits(result, 0, {"sale.wide", "sale.any_size", "sale.cash", "as text"}));
  EXPECT_EQ(result.err.find("sale.price"), std::string::npos);
}

SLOW(SqliteCopy, DecimalKeysKeepEveryDigitThroughACcdAndAWidening);
// SQLite's own reading of about one such number in 4,000 is not the nearest double.
TEST_F(SqliteCopy, DecimalKeysKeepEveryDigitThroughACcdAndAWidening) {
  source.run(
      "CREATE TABLE rate (value numeric(15,9) PRIMARY KEY, n int);"
      "INSERT INTO rate SELECT g * 49999999937::bigint / 1e9, g FROM generate_series(1, 20000) g");
  register_tables(source);
  Database reader;
  subscribe(source, target, {"rate", "--as", "ccd", "--complete", "--condensed"});
  subscribe(target, reader, {"rate"});
  replicate(source, target);
  source.run("UPDATE rate SET n = 0");
  replicate(source, target);
  apply_command(reader, {"run", "--once"}).must();
  EXPECT_TRUE(same_tables(source, target));
  EXPECT_TRUE(same_tables(source, reader));

  source.run(
      "ALTER TABLE rate ALTER value TYPE numeric(20,9); UPDATE rate SET n = 1 WHERE value < 99");
  replicate(source, target);
  EXPECT_TRUE(same_tables(source, target));
}

SLOW(SqliteCopy, AReplicasArithmeticReachesTheMasterAsADecimal);
TEST_F(SqliteCopy, AReplicasArithmeticReachesTheMasterAsADecimal) {
  source.run(
      "CREATE TABLE sale (id int PRIMARY KEY, price numeric(6,2), at timestamptz);"
      "INSERT INTO sale VALUES (1, 0.10, '2031-01-01 12:00Z')");
  make_replica(source, target);
  for (const char* step : {"0.2", "0.7"}) {
    target.run(std::string("UPDATE sale SET at = datetime(at, '+1 hour'), price = price + ") +
               step);
    converge(source, {&target});
  }
  EXPECT_EQ(source.text("SELECT price, at = '2031-01-01 14:00Z' FROM sale"), "1.00|t");
  EXPECT_EQ(conflict_list(source), "");
}

TEST_F(SqliteCopy, AnOlderTableKeepsItsSpellingUntilARefresh) {
  source.run(
      "CREATE TABLE sale (at timestamptz PRIMARY KEY, price numeric(6,2));"
      "INSERT INTO sale VALUES ('2031-01-01 12:00Z', 9)");
  mirror(source, target);
  target.run(
      "DROP TABLE sale; CREATE TABLE sale (at TEXT NOT NULL, price TEXT, PRIMARY KEY (at));"
      "INSERT INTO sale VALUES ('2031-01-01 12:00:00+00:00', '9.00')");
  source.run("UPDATE sale SET price = 100; INSERT INTO sale VALUES ('2031-01-02 12:00Z', 12.5)");
  replicate(source, target);
  const std::string all = "SELECT * FROM sale ORDER BY price";
  EXPECT_EQ(target.text(all), "2031-01-01 12:00:00+00:00|100.00\n2031-01-02 12:00:00+00:00|12.50");
  EXPECT_EQ(refresh_count(target), 1);

  const Process capture = capture_command(source, {"run"}).start();
  refresh_command(target).must();
  catch_up(target);
  EXPECT_EQ(target.text(all), "2031-01-02 12:00:00|12.5\n2031-01-01 12:00:00|100");
}

TEST_F(SqliteCopy, ATableOfYourOwnGetsNoOffsetsUnlessItHasSome) {
  source.run(
      "CREATE TABLE fresh (at timestamptz PRIMARY KEY); CREATE TABLE used (LIKE fresh INCLUDING "
      "ALL);"
      "INSERT INTO fresh VALUES ('2031-01-01 12:00Z'); INSERT INTO used TABLE fresh");
  target.run(
      "CREATE TABLE fresh (at DATETIME PRIMARY KEY); CREATE TABLE used (at DATETIME PRIMARY KEY);"
      "INSERT INTO used VALUES ('2031-01-01 12:00:00+00:00')");
  register_tables(source);
  EXPECT_TRUE(
      exits(subscribe_command(source, target, {"--all", "--replace"}).run(), 0, {"used.at"}));
  replicate(source, target);
  EXPECT_EQ(target.text("SELECT * FROM fresh, used"),
            "2031-01-01 12:00:00|2031-01-01 12:00:00+00:00");
}

TEST(SqliteCollation, ACondensedCcdKeepsADeletedKeyBesideOneThatOnlyLooksTheSame) {
  Database source(Engine::Sqlite);
  Database target(Engine::Sqlite);
  source.run(
      "CREATE TABLE stock (id text COLLATE NOCASE PRIMARY KEY); INSERT INTO stock VALUES ('a')");
  register_tables(source);
  subscribe(source, target, {"stock", "--as", "ccd", "--complete", "--condensed"});
  catch_up(target);
  source.run("UPDATE stock SET id = 'A'");
  catch_up(target);
  EXPECT_EQ(latest_of(target, "id"), "I|A\nD|a");
}

}  // namespace
}  // namespace harness
