// The copy under a name follows the table that has the name, and --all takes in later tables.

#include "tests/support/harness.hpp"
#include "tests/support/stock.hpp"

namespace harness {
namespace {

struct TableNames : testing::TestWithParam<Engine> {
  TableNames() { create("orders", 1); }

  void create(const std::string& table, int id) {
    source.run("CREATE TABLE " + table + " (id int PRIMARY KEY, secret int); INSERT INTO " + table +
               " VALUES (" + std::to_string(id) + ", 7)");
  }
  void rename(const std::string& from, const std::string& to) {
    source.run("ALTER TABLE " + from + " RENAME TO " + to);
  }
  void begin(const Words& flags) const {
    register_tables(source, {"orders"});
    subscribe(source, target, Words{"orders"} + flags);
    replicate(source, target);
  }
  Result status() const { return apply_command(target, {"status"}).run(); }

  Database source{GetParam()};
  Database target{Engine::Sqlite};
};
ON_ANY_ENGINE(TableNames);

TEST_P(TableNames, ANameThatIsTakenAgainLaterGetsItsCopyBackWithItsMapping) {
  begin({"--exclude-column", "orders.secret"});
  subscribe(source, target, {"orders", "--into", "fixed"}, "other");
  create("shadow", 2);
  rename("orders", "old");
  replicate(source, target);
  EXPECT_FALSE(target.has_table("orders"));

  rename("shadow", "orders");
  source.run("DROP TABLE old; INSERT INTO orders VALUES (3, 7)");
  replicate(source, target);
  EXPECT_EQ(target.text("SELECT * FROM orders ORDER BY id"), "2\n3");
  EXPECT_TRUE(same_rows(source, target, "orders", {"fixed"}));
  EXPECT_TRUE(exits(status(), 0));
}

PARAMETER_MATTERS(TableNames, ACopyKeepsItsIndexThroughARegisterBeforeCaptureHasSeenTheRename,
                  mariadb);
TEST_P(TableNames, ACopyKeepsItsIndexThroughARegisterBeforeCaptureHasSeenTheRename) {
  begin({});
  target.run("CREATE INDEX mine ON orders (secret)");
  rename("orders", "old");
  create("orders", 2);
  register_tables(source);
  subscribe(source, target);
  replicate(source, target);
  EXPECT_TRUE(same_tables(source, target));
  EXPECT_EQ(target.text("SELECT tbl_name FROM sqlite_schema WHERE name = 'mine'"), "orders");
}

PARAMETER_MATTERS(TableNames, ARuleTakesNoRenamedTableForANewOne, mariadb);
TEST_P(TableNames, ARuleTakesNoRenamedTableForANewOne) {
  register_tables(source);
  subscribe(source, target, {"--all", "--as", "ccd", "--complete"});
  replicate(source, target);
  // Capture will look for new tables when it has read this far, and the catalogue is further.
  source.run("INSERT INTO " + source.control("signal") +
             " (signal_type, signal_subtype) VALUES ('USER', 'RULES')");
  rename("orders", "sales");
  create("later", 2);
  source.run("INSERT INTO sales VALUES (3, 7)");
  replicate(source, target);
  EXPECT_EQ(source.count(source.control("captrace") + " WHERE description LIKE '%sales, by a%'"),
            0);
  EXPECT_EQ(target.text("SELECT target_table FROM ibmsnap_subs_membr ORDER BY 1"), "later\norders");
  EXPECT_EQ(history_of(target, "id", "orders"), "I|1\nI|3");
}

TEST_P(TableNames, AHistoryTakesItsTablesLastChangesAndThenStopsAtAGap) {
  create("shadow", 5);
  register_tables(source);
  begin({"--as", "ccd"});
  source.run("INSERT INTO orders VALUES (2, 7); DROP TABLE orders");
  rename("shadow", "orders");
  EXPECT_TRUE(exits(try_replicate(source, target), 1, {"there is a gap"}));
  apply_command(target, {"resume", "--set", "main", "--accept-gap"}).must();
  replicate(source, target);
  source.run("INSERT INTO orders VALUES (6, 7)");
  replicate(source, target);
  EXPECT_EQ(history_of(target, "id", "orders"), "I|2\nI|6");
  capture_once(source);
  EXPECT_EQ(source.count(source.control("register") + " WHERE global_record = 'N'"), 1);
}

PARAMETER_MATTERS(TableNames, ACopyFollowsANameThatComesBackInCapitals, sqlite);
TEST_P(TableNames, ACopyFollowsANameThatComesBackInCapitals) {
  mirror(source, target);
  const std::string capitals = GetParam() == Engine::Postgres ? "\"ORDERS\"" : "ORDERS";
  rename("orders", "between_names");
  rename("between_names", capitals);
  source.run("INSERT INTO " + capitals + " VALUES (2, 7)");
  replicate(source, target);
  EXPECT_EQ(target.text("SELECT id FROM orders ORDER BY id"), "1\n2");

  source.run("DROP TABLE " + capitals);
  create(capitals, 3);
  replicate(source, target);
  EXPECT_EQ(target.text("SELECT id FROM orders"), "3");
  EXPECT_TRUE(exits(status(), 0));
}

TEST_P(TableNames, AllTakesInLaterTablesUnlessTheListIsFixed) {
  mirror(source, target);
  Database fixed(Engine::Sqlite);
  subscribe(source, fixed, {"--all", "--fixed-list"});
  create("later", 2);
  // A SQLite source needs no Capture.
  if (GetParam() == Engine::Sqlite) catch_up(target);
  replicate(source, target);
  replicate(source, fixed);
  EXPECT_TRUE(same_tables(source, target));
  EXPECT_EQ(fixed.count("ibmsnap_subs_membr"), 1);

  register_tables(source, {"--all", "--fixed-list"});
  create("last", 3);
  replicate(source, target);
  EXPECT_FALSE(target.has_table("last"));
}

PARAMETER_MATTERS(TableNames, ATableThatEitherEndLeavesOutIsAProblemUntilItIsExcluded, mariadb);
TEST_P(TableNames, ATableThatEitherEndLeavesOutIsAProblemUntilItIsExcluded) {
  mirror(source, target);
  source.run(GetParam() == Engine::Postgres  ? "CREATE UNLOGGED TABLE unfit (id int)"
             : GetParam() == Engine::MariaDb ? "CREATE TABLE unfit (id int) ENGINE = MyISAM"
                                             : "CREATE VIRTUAL TABLE unfit USING fts5(id)");
  target.run(
      "CREATE TABLE taken (id int PRIMARY KEY, secret int); INSERT INTO taken VALUES (9, 9)");
  create("taken", 2);
  replicate(source, target);
  EXPECT_TRUE(exits(status(), 1, {"unfit", "taken", "unsubscribe"}));
  EXPECT_TRUE(exits(capture_command(source, {"status"}).run(), 1, {"unfit", "unregister"}));

  apply_command(target, {"unsubscribe", "--set", "main", "taken"}).must();
  capture_command(source, {"unregister", "unfit"}).must();
  replicate(source, target);
  EXPECT_TRUE(exits(status(), 0));
  EXPECT_TRUE(exits(capture_command(source, {"status"}).run(), 0));
  EXPECT_EQ(target.text("SELECT id FROM taken"), "9");
}

PARAMETER_MATTERS(TableNames, UninstallSparesTheChangesThatAHistoryNeedsUnlessForced, sqlite);
TEST_P(TableNames, UninstallSparesTheChangesThatAHistoryNeedsUnlessForced) {
  begin({"--as", "ccd"});
  source.run("INSERT INTO orders VALUES (2, 7)");
  const Command uninstall = capture_command(source, {"uninstall"});
  EXPECT_TRUE(exits(uninstall.run(), 2, {"set main", "--force"}));
  capture_once(source);
  EXPECT_TRUE(exits(uninstall.run(), 2, {"set main", "--force"}));
  EXPECT_TRUE(exits(apply_command(target, {"uninstall", "--drop-records"}).run(), 2, {"--force"}));
  replicate(source, target);
  EXPECT_TRUE(exits(uninstall.run(), 0));
  EXPECT_EQ(history_of(target, "id", "orders"), "I|2");
}

}  // namespace
}  // namespace harness
