// Target tables that were there before the subscription.

#include "tests/acceptance/shop.hpp"

namespace harness {
namespace {

struct ExistingTarget : EveryTarget {
  ExistingTarget() {
    source.run(kItems);
    register_tables(source);
  }

  void create_item(const std::string& rows) {
    target.run("CREATE TABLE item (id int PRIMARY KEY, name text, stock int)");
    target.run("INSERT INTO item VALUES " + rows);
  }

  Verdict refused(const std::string& columns, const Words& words) {
    target.run("CREATE TABLE item (" + columns + ")");
    const Verdict verdict = exits(subscribe_command(source, target).run(), 2, words);
    return verdict ? not_subscribed(source, target, {"item"}) : verdict;
  }
};
ON_ANY_ENGINE(ExistingTarget);

TEST_P(ExistingTarget, KeepsItsColumnOrderExtraColumnsAndIndexes) {
  target.run(
      "CREATE TABLE item (note varchar(9) DEFAULT 'new', stock bigint, name text,"
      " id int PRIMARY KEY); CREATE UNIQUE INDEX by_stock ON item (stock)");
  subscribe(source, target);
  replicate(source, target);
  target.run("UPDATE item SET note = 'seen'");
  source.run("UPDATE item SET stock = stock + 1; INSERT INTO item VALUES (3, 'ladle', 30)");
  replicate(source, target);

  EXPECT_EQ(target.text("SELECT * FROM item ORDER BY id"),
            "seen|11|kettle|1\nseen|21|whisk|2\nnew|30|ladle|3");
  EXPECT_THROW(target.run("INSERT INTO item (id, stock) VALUES (9, 30)"), SqlError);
}

TEST_P(ExistingTarget, RowsAreReplacedOnlyOnTheUsersWord) {
  create_item("(9, 'theirs', 0)");
  EXPECT_TRUE(
      exits(subscribe_command(source, target).run(), 2, {"item", "--replace", "--already-loaded"}));
  EXPECT_TRUE(not_subscribed(source, target, {"item"}));
  EXPECT_EQ(target.text("SELECT * FROM item"), "9|theirs|0");

  subscribe(source, target, {"--all", "--replace"});
  replicate(source, target);
  EXPECT_TRUE(same_tables(source, target));
}

TEST_P(ExistingTarget, AlreadyLoadedWritesOnlyWhatDiffersAndFollowsTheChanges) {
  create_item("(1, 'out of date', 10), (2, 'whisk', 20)");
  subscribe(source, target, {"--all", "--already-loaded"});
  source.run("UPDATE item SET stock = 0 WHERE id = 2; INSERT INTO item VALUES (3, 'ladle', 30)");
  replicate(source, target);
  EXPECT_EQ(target.text("SELECT * FROM item ORDER BY id"), "1|kettle|10\n2|whisk|0\n3|ladle|30");
  EXPECT_EQ(target.text("SELECT set_inserted, set_updated, set_deleted FROM " +
                        target.control("applytrail") + " WHERE full_refresh = 'Y'"),
            "0|1|0");
}

TEST_P(ExistingTarget, RowsWrittenBetweenSubscribeAndTheFirstRunAreNotReplaced) {
  subscribe(source, target);
  target.run("INSERT INTO item VALUES (9, 'theirs', 0)");
  EXPECT_TRUE(exits(try_replicate(source, target), 1, {"item"}));
  EXPECT_EQ(target.text("SELECT * FROM item"), "9|theirs|0");
}

TEST_P(ExistingTarget, AMissingColumnIsRefused) {
  EXPECT_TRUE(refused("id int PRIMARY KEY, name text", {"item", "stock", "--exclude-column"}));
}

TEST_P(ExistingTarget, ATypeOfAnotherKindIsRefused) {
  EXPECT_TRUE(refused("id int PRIMARY KEY, name int, stock int", {"item", "name"}));
}

TEST_P(ExistingTarget, AnotherKeyIsRefused) {
  EXPECT_TRUE(refused("id int, name text, stock int PRIMARY KEY", {"item", "key"}));
}

TEST_P(ExistingTarget, AnExtraColumnThatNothingWouldFillIsRefused) {
  EXPECT_TRUE(
      refused("id int PRIMARY KEY, name text, stock int, aisle int NOT NULL", {"item", "aisle"}));
}

TEST_P(ExistingTarget, ARefreshNeverCascadesToTablesOutsideTheSet) {
  create_item("(1, 'stale', 0), (2, 'stale', 0)");
  target.run(
      "CREATE TABLE review (item int, FOREIGN KEY (item) REFERENCES item (id) ON DELETE CASCADE);"
      "INSERT INTO review VALUES (1), (2)");
  subscribe(source, target, {"--all", "--replace"});
  replicate(source, target);
  EXPECT_TRUE(same_tables(source, target));
  EXPECT_EQ(target.text("SELECT item FROM review ORDER BY item"), "1\n2");
}

TEST(ExistingMariaDbTarget, ATableWithoutTransactionsIsRefused) {
  Database source;
  Database target(Engine::MariaDb);
  source.run(kItems);
  register_tables(source);
  target.run("CREATE TABLE item (id int PRIMARY KEY, name text, stock int) ENGINE = MyISAM");
  EXPECT_TRUE(exits(subscribe_command(source, target).run(), 2, {"item", "MyISAM", "InnoDB"}));
  EXPECT_TRUE(not_subscribed(source, target, {"item"}));
}

}  // namespace
}  // namespace harness
