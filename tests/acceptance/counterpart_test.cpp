// The harness tells a wrong copy of a MariaDB or SQLite table, to the last digit.

#include "tests/support/harness.hpp"

namespace harness {
namespace {

struct Counterparts : EveryTarget {
  // Each of `changes` to the table t, made alone, must be noticed.
  void expect_equal_until(Database& original, const Words& changes) {
    ASSERT_TRUE(same_tables(original, target));
    for (const std::string& change : changes) {
      original.run("BEGIN; UPDATE t SET " + change);
      EXPECT_FALSE(same_tables(original, target)) << change;
      original.run("ROLLBACK");
    }
  }
};
ON_EVERY_ENGINE(Counterparts);

TEST_P(Counterparts, OfMariaDbsTypesAreExact) {
  Database mariadb(Engine::MariaDb);
  const std::string own =
      "CREATE TABLE t (n int(4) zerofill, f float, b bit(4), t time(3), i timestamp(2) NULL, d "
      "date,"
      " sure date NOT NULL, s text); INSERT INTO t VALUES (7, 16777216, 5, '-100:00:00.5',"
      " '2031-01-01 00:00:10.5', '0000-00-00', '2031-00-00', concat('a', char(0)))";
  const Words copies = {
      "CREATE TABLE t (n bigint, f real, b bit(4), t interval, i timestamptz, d date, sure date, s "
      "text);"
      "INSERT INTO t VALUES (7, 16777216, '0101', '-100:00:00.5', '2031-01-01 00:00:10.5Z', "
      "'-infinity',"
      " '-infinity', U&'a\\FFFD')",
      own,
      "CREATE TABLE t (n integer, f real, b text, t text, i text, d text, sure text, s text);"
      "INSERT INTO t VALUES (7, 16777216, '0101', '-100:00:00.5', '2031-01-01 00:00:10.5+00:00',"
      " '0000-00-00', '2031-00-00', CAST(x'6100' AS text))"};
  mariadb.run(own);
  target.run(copies.at(static_cast<size_t>(GetParam())));
  expect_equal_until(mariadb, {"n = 70", "f = 16777218", "b = 10", "t = '100:00:00.5'",
                               "i = '2031-01-01 00:00:10.05'", "d = '2031-01-01'", "s = 'a'"});
}

TEST_P(Counterparts, OfSqlitesTypesAreExact) {
  Database sqlite(Engine::Sqlite);
  const std::string own =
      "CREATE TABLE t (n numeric, r real, b boolean, v); INSERT INTO t VALUES (9007199254740993, "
      "0.3, 1, 7)";
  const std::string rows = "; INSERT INTO t VALUES ('9007199254740993', 0.3, true, '7')";
  const Words copies = {"CREATE TABLE t (n numeric, r float8, b boolean, v text)" + rows,
                        "CREATE TABLE t (n longtext, r double, b boolean, v longtext)" + rows, own};
  sqlite.run(own);
  target.run(copies.at(static_cast<size_t>(GetParam())));
  Words changes = {"n = 9007199254740992", "r = 0.1 + 0.2", "b = 0", "v = x'37'"};
  if (GetParam() == Engine::Sqlite) changes.emplace_back("v = '7'");
  expect_equal_until(sqlite, changes);
}

}  // namespace
}  // namespace harness
