// A member with --where holds just the rows that meet it.

#include "tests/support/dice.hpp"
#include "tests/support/harness.hpp"

namespace harness {
namespace {

struct Filters : EveryTarget {
  void create(const std::string& key, const Words& registration = {}) {
    source.run("CREATE TABLE stock (id int " + key +
               ", shop int, count int);"
               "INSERT INTO stock SELECT g, g % 3, g FROM generate_series(1, 12) g");
    register_tables(source, Words{"--all"} + registration);
    // The expression fails for rows outside the filter.
    subscribe(source, target,
              {"stock", "--where", "shop > 0 -- open", "--column", "share=12 / shop"});
    replicate(source, target);
  }

  void expect_rows_where(const std::string& filter) {
    EXPECT_EQ(target.text("SELECT id, shop, count, share FROM stock ORDER BY 1, 2, 3"),
              source.text("SELECT *, 12 / shop FROM stock WHERE " + filter + " ORDER BY 1, 2, 3"));
  }

  void change_at_random(Dice& dice) {
    const std::string row = " WHERE id % 100 = " + std::to_string(dice.between(1, 14));
    const std::string shop = dice.one_in(5) ? "NULL" : std::to_string(dice.between(0, 2));
    const Words statements = {
        "UPDATE stock SET shop = " + shop + row, "UPDATE stock SET count = count + 1" + row,
        "UPDATE stock SET id = id + 100, shop = " + shop + row, "DELETE FROM stock" + row,
        "INSERT INTO stock SELECT " + std::to_string(dice.between(1, 14)) +
            " + 100 * nextval('fresh'), " + shop + ", 0"};
    source.run(dice.pick(statements));
  }

  void follow_random_changes() {
    Dice dice;
    source.run("CREATE SEQUENCE fresh START 1000 INCREMENT 1000");
    for (int round = 0; round < 6; ++round) {
      if (round == 3) target.run("UPDATE " + target.control("subs_set") + " SET commit_count = 5");
      for (int change = 0; change < 25; ++change) change_at_random(dice);
      capture_once(source);
      EXPECT_TRUE(exits(validate_command(target).run(), 0));
      replicate(source, target);
      expect_rows_where("shop > 0");
    }
    EXPECT_EQ(target.number("SELECT sum(set_reworked) FROM " + target.control("applytrail")), 0);
    EXPECT_EQ(refresh_count(target), 1);
  }
};
ON_ANY_ENGINE(Filters);

SLOW(Filters, LetRowsInAndOutByTheirKey);
TEST_P(Filters, LetRowsInAndOutByTheirKey) {
  create("PRIMARY KEY");
  follow_random_changes();
}

SLOW(Filters, LetRowsInAndOutByTheirBeforeImages);
TEST_P(Filters, LetRowsInAndOutByTheirBeforeImages) {
  create("PRIMARY KEY", {"--before-images"});
  follow_random_changes();
}

SLOW(Filters, LetRowsInAndOutWithoutAKey);
TEST_P(Filters, LetRowsInAndOutWithoutAKey) {
  create("");
  follow_random_changes();
}

SLOW(Filters, AreJoinedWithASubsetAndKeptByARepair);
TEST_P(Filters, AreJoinedWithASubsetAndKeptByARepair) {
  create("PRIMARY KEY");
  target.run("DELETE FROM stock WHERE id IN (1, 11); INSERT INTO stock VALUES (3, 0, 3, 0)");
  EXPECT_TRUE(exits(refresh_command(target, {"stock", "--source-where", "id < 4 OR id = 6",
                                             "--target-where", "id < 4 OR id = 6"})
                        .run(),
                    0, {"1 inserted, 1 updated, 1 deleted"}));
  EXPECT_TRUE(exits(validate_command(target, {"--repair"}).run(), 0,
                    {"8 rows compared: 1 missing, 0 extra"}));
  expect_rows_where("shop > 0");
}

TEST_P(Filters, AreKeptByARepeatAndBringARefreshWhenChanged) {
  create("PRIMARY KEY");
  EXPECT_TRUE(exits(subscribe_command(source, target, {"stock"}).run(), 0, {"subscribed already"}));
  EXPECT_TRUE(exits(subscribe_command(source, target, {"stock", "--where", "shop = 2"}).run(), 0,
                    {"refreshed"}));
  replicate(source, target);
  expect_rows_where("shop = 2");
}

TEST_P(Filters, StopTheirSetWhenTheirColumnIsDropped) {
  create("PRIMARY KEY");
  subscribe(source, target, {"stock", "--where", "shop > 0 AND count > 5"});
  replicate(source, target);
  source.run("ALTER TABLE stock DROP count; UPDATE stock SET shop = 1");
  EXPECT_TRUE(exits(try_replicate(source, target), 1, {"count", "another --where"}));
  EXPECT_EQ(target.count("stock"), 4);
  subscribe(source, target, {"stock", "--where", "true"});
  replicate(source, target);
  EXPECT_TRUE(same_rows(source, target, "stock"));
}

TEST_P(Filters, TravelWithASnapshot) {
  Database model(Engine::Sqlite);
  const Scratch scratch;
  source.run(
      "CREATE TABLE stock (id int PRIMARY KEY, shop int); INSERT INTO stock VALUES (1, 1), (2, 2)");
  register_tables(source);
  const Process capture = capture_command(source, {"run"}).start();
  subscribe(source, model, {"stock", "--where", "shop = 1"});
  apply_command(model, {"snapshot", "--set", "main", "--to", scratch / "files"}).must();
  apply_command(target, {"load", "--from", scratch / "files"}).must();
  source.run("INSERT INTO stock VALUES (3, 1), (4, 2)");
  catch_up(target);
  EXPECT_EQ(target.text("SELECT id FROM stock ORDER BY id"), "1\n3");
}

TEST_P(Filters, ThatCannotServeAreRefusedBeforeAnythingIsStored) {
  source.run("CREATE TABLE stock (id int PRIMARY KEY, seen date)");
  register_tables(source);
  for (const auto& [filter, reason] : {std::pair{"colour = 1", "colour"},
                                       {"id", "true or false"},
                                       {"seen > current_date", "row of"},
                                       {"seen >= 'today'", "row of"},
                                       {"id = 1) OR (id = 2", "parenthesis"},
                                       {"id IN (SELECT 1)", "--refresh-only"},
                                       {"count(*) > 1", "refuses"}}) {
    EXPECT_TRUE(
        exits(subscribe_command(source, target, {"stock", "--where", filter}).run(), 2, {reason}));
  }
  EXPECT_EQ(target.tables(), Words());
}

}  // namespace
}  // namespace harness
