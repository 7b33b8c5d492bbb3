// Several sources feed one table, each the rows of its --target-where.

#include "tests/support/harness.hpp"
#include "tests/support/stock.hpp"

namespace harness {
namespace {

struct SharedTables : EveryTarget {
  Result feed(Database& from, const std::string& shop, const Words& flags = {}) {
    return subscribe_command(from, target,
                             Words{"stock", "--column", "shop='" + shop + "'", "--target-where",
                                   "shop = '" + shop + "'"} +
                                 flags,
                             shop)
        .run();
  }

  void begin(const Words& flags = {}) {
    create_stock(source);
    create_stock(other);
    require(exits(feed(source, "east", flags), 0));
    require(exits(feed(other, "west", flags), 0));
    run_both();
  }

  void run_both() {
    replicate(source, target, {"--set", "east"});
    replicate(other, target, {"--set", "west"});
  }

  std::string rows() { return target.text("SELECT shop, id, count FROM stock ORDER BY 1, 2"); }

  Database other;
};
ON_ANY_ENGINE(SharedTables);

PARAMETER_MATTERS(SharedTables, KeepTheOthersRowsThroughChangesATruncationAndARefresh, postgresql);
SLOW(SharedTables, KeepTheOthersRowsThroughChangesATruncationAndARefresh);
TEST_P(SharedTables, KeepTheOthersRowsThroughChangesATruncationAndARefresh) {
  begin();
  source.run("TRUNCATE stock; INSERT INTO stock VALUES (2, 'e', 5)");
  other.run("UPDATE stock SET id = 3 WHERE id = 1");
  run_both();
  EXPECT_EQ(rows(), "east|2|5\nwest|2|20\nwest|3|10");
  target.run("UPDATE stock SET count = 0");
  EXPECT_TRUE(exits(apply_command(target, {"validate", "--set", "west", "--repair"}).run(), 0,
                    {"0 missing, 0 extra, 2 differing"}));
  EXPECT_EQ(rows(), "east|2|0\nwest|2|20\nwest|3|10");
  EXPECT_TRUE(exits(feed(source, "east"), 0, {"subscribed already"}));
}

SLOW(SharedTables, CanBeCondensedCcds);
TEST_P(SharedTables, CanBeCondensedCcds) {
  begin({"--as", "ccd", "--complete", "--condensed"});
  source.run("TRUNCATE stock");
  other.run("DELETE FROM stock WHERE id = 1");
  run_both();
  apply_command(target, {"refresh", "--set", "east"}).must();
  EXPECT_EQ(target.text("SELECT shop, id, ibmsnap_operation FROM stock ORDER BY 1, 2"),
            "east|1|D\neast|2|D\nwest|1|D\nwest|2|I");
}

PARAMETER_MATTERS(SharedTables, CanBeHistories, postgresql);
TEST_P(SharedTables, CanBeHistories) {
  begin({"--as", "ccd"});
  source.run("TRUNCATE stock");
  other.run("DELETE FROM stock WHERE id = 1");
  run_both();
  EXPECT_EQ(target.text("SELECT shop, id, ibmsnap_operation FROM stock ORDER BY 1"),
            "east|NULL|T\nwest|1|D");
}

TEST_P(SharedTables, AreFedByOneSetTooAndStopItAtARowOutsideItsShare) {
  create_stock(source);
  source.run("CREATE TABLE more (LIKE stock INCLUDING ALL); INSERT INTO more VALUES (100, 'm', 0)");
  register_tables(source, {"more"});
  subscribe(source, target, {"stock", "--target-where", "id < 100"});
  subscribe(source, target, {"more", "--into", "stock", "--target-where", "id >= 100"});
  replicate(source, target);
  source.run(
      "TRUNCATE more; INSERT INTO more VALUES (101, 'n', 0); DELETE FROM stock WHERE id = 1");
  replicate(source, target);
  EXPECT_EQ(target.text("SELECT id FROM stock ORDER BY id"), "2\n101");
  source.run("INSERT INTO stock VALUES (101, 'thief', 0)");
  EXPECT_TRUE(exits(try_replicate(source, target), 1, {"(id) = (101)", "id < 100"}));
  source.run("UPDATE stock SET id = 200 WHERE id = 101");
  capture_once(source);
  EXPECT_TRUE(exits(refresh_command(target).run(), 1, {"--target-where"}));
  EXPECT_EQ(target.text("SELECT id, name FROM stock ORDER BY id"), "2|b\n101|n");
}

TEST_P(SharedTables, NeedSoundPredicatesOfTheirOwn) {
  create_stock(source);
  create_stock(other);
  EXPECT_TRUE(
      exits(subscribe_command(source, target, {"stock", "--target-where", "colour = 1"}).run(), 2,
            {"colour"}));
  EXPECT_EQ(target.tables(), Words());
  require(exits(feed(source, "east"), 0));
  replicate(source, target);
  const auto second = [&](const Words& flags) {
    return subscribe_command(other, target, Words{"stock", "--column", "shop='west'"} + flags,
                             "west")
        .run();
  };
  EXPECT_TRUE(exits(second({}), 2, {"would both go to", "--target-where"}));
  EXPECT_TRUE(exits(second({"--target-where", "shop <> ''"}), 2, {"holds rows that meet"}));
  EXPECT_TRUE(exits(second({"--target-where", "shop <> ''", "--replace"}), 0));
  EXPECT_TRUE(exits(try_replicate(other, target, {"--set", "west"}), 1, {"meet both"}));
  EXPECT_EQ(rows(), "east|1|10\neast|2|20");
}

SLOW(SharedTables, CanBeMadeOfACopyAndTakeNoRowsUnasked);
TEST_P(SharedTables, CanBeMadeOfACopyAndTakeNoRowsUnasked) {
  create_stock(source);
  subscribe(source, target, {"stock"}, "east");
  replicate(source, target);
  require(exits(feed(source, "east"), 0));
  replicate(source, target);
  target.run("INSERT INTO stock VALUES (1, 'own', 0, 'manual')");
  EXPECT_TRUE(exits(
      subscribe_command(source, target, {"stock", "--target-where", "shop <> ''"}, "east").run(), 2,
      {"--replace"}));
  subscribe(source, target, {"stock", "--target-where", "stock.shop = 'east' -- its own"}, "east");
  replicate(source, target);
  source.run("DELETE FROM stock WHERE id = 1; UPDATE stock SET count = 0");
  replicate(source, target);
  EXPECT_EQ(rows(), "east|2|0\nmanual|1|0");
}

TEST_P(SharedTables, DoNotLetReplaceEraseAnothersArchive) {
  const Words archive = {"--changes-where", "ibmsnap_operation <> 'D'"};
  begin(archive);
  EXPECT_TRUE(exits(subscribe_command(other, target,
                                      Words{"stock", "--column", "shop='north'", "--target-where",
                                            "shop <> ''", "--replace"} +
                                          archive,
                                      "north")
                        .run(),
                    2, {"meet both"}));
  EXPECT_EQ(target.count("stock"), 4);
}

}  // namespace
}  // namespace harness
