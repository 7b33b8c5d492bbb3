// Views as sources, on MariaDB and SQLite.

#include "tests/support/harness.hpp"

namespace harness {
namespace {

struct SourceViews : EveryPair {
  void begin(const std::string& query, const Words& flags = {}) {
    const std::string careless = source.engine() == Engine::Sqlite ? " COLLATE NOCASE" : "";
    source.run(
        "CREATE TABLE customer (id int PRIMARY KEY, name varchar(20));"
        "CREATE TABLE orders (code varchar(9)" +
        careless +
        " PRIMARY KEY, customer_id int, total int);"
        "INSERT INTO customer VALUES (1, 'it''s'), (2, 'b'), (3, 'c');"
        "INSERT INTO orders VALUES ('a', 1, 5), ('b', 2, 50), ('c', 3, 7), ('d', 4, 70), ('e', 1, "
        "80);"
        "CREATE VIEW shown AS " +
        query);
    register_tables(source);
    subscribe(source, target, Words{"shown"} + flags);
    replicate(source, target);
  }

  void change() {
    source.run(
        "UPDATE orders SET total = 60 WHERE code = 'a'; UPDATE orders SET total = 6 WHERE code = "
        "'b'; UPDATE orders SET code = 'E' WHERE code = 'e';"
        "INSERT INTO orders VALUES ('f', 2, 90); UPDATE customer SET name = 'bo' WHERE id = 2;"
        "DELETE FROM customer WHERE id = 3; INSERT INTO customer VALUES (4, 'd')");
    replicate(source, target);
  }

  void expect_equal() {
    const std::string rows = "SELECT * FROM shown ORDER BY total";
    EXPECT_EQ(target.text(rows), source.text(rows));
    EXPECT_TRUE(exits(validate_command(target).run(), 0, {"equal"}));
    EXPECT_EQ(refresh_count(target), 1);
  }
};
ON_ANY_PAIR(SourceViews);

PARAMETER_MATTERS(SourceViews, RowsEnterAndLeaveAViewOfOneTable, mariadb_to_sqlite);
TEST_P(SourceViews, RowsEnterAndLeaveAViewOfOneTable) {
  // Only SQLite ignores the letter case of an alias.
  const std::string alias = source.engine() == Engine::Sqlite ? "O" : "o";
  begin("SELECT " + alias +
            ".*, abs(total - 1) less FROM orders AS o WHERE Total > 10 AND code <> 'it''s'",
        {"--where", "total < 85"});
  source.run("UPDATE orders SET total = 84 WHERE code = 'd'");
  change();
  source.run("DELETE FROM orders WHERE code = 'f'");
  replicate(source, target);
  expect_equal();
}

TEST_P(SourceViews, AJoinFollowsAllItsTables) {
  begin(
      "SELECT o.code, c.name, total FROM orders o INNER JOIN customer c ON c.id = o.customer_id "
      "AND total > 0");
  change();
  expect_equal();
}

TEST_P(SourceViews, AnAggregateIsRefused) {
  try {
    begin("SELECT count(*) AS n FROM orders");
    FAIL() << "it was subscribed";
  } catch (const std::runtime_error& error) {
    EXPECT_TRUE(mentions(error.what(), {"--refresh-only"}));
  }
}

}  // namespace
}  // namespace harness
