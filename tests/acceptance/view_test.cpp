// Views of registered tables as sources.

#include "tests/support/harness.hpp"
#include "tests/support/stock.hpp"

namespace harness {
namespace {

struct Views : EveryTarget {
  void create_shop() {
    source.run(
        "CREATE TABLE region (code varchar(4) PRIMARY KEY, title text);"
        "CREATE TABLE customer (id int PRIMARY KEY, name text, code varchar(4));"
        "CREATE TABLE orders (id int PRIMARY KEY, customer_id int, total int);"
        "INSERT INTO region SELECT g, 'r' || g FROM generate_series(0, 3) g;"
        "INSERT INTO customer SELECT g, 'c' || g, g % 4 FROM generate_series(1, 6) g;"
        "INSERT INTO orders SELECT g, g % 7, g FROM generate_series(1, 12) g");
    register_tables(source);
  }

  Result begin(const std::string& query, const Words& flags = {}) {
    source.run("CREATE VIEW shown AS " + query);
    Result result = subscribe_command(source, target, Words{"shown"} + flags).must();
    replicate(source, target);
    return result;
  }

  void change_shop(Dice& dice) {
    const std::string one = std::to_string(dice.between(0, 7));
    const std::string other = std::to_string(dice.between(0, 14));
    const Words choices = {
        "UPDATE region SET title = title || '+' WHERE code = '" + one + "'",
        "DELETE FROM region WHERE code = '" + other + "'",
        "INSERT INTO region VALUES ('" + one + "', 'new') ON CONFLICT DO NOTHING",
        "UPDATE customer SET code = '" + one + "' WHERE id = " + other,
        "DELETE FROM customer WHERE id = " + other,
        "INSERT INTO customer VALUES (" + one + ", 'new', '1') ON CONFLICT DO NOTHING",
        "UPDATE customer SET id = " + one + " WHERE id = " + other +
            " AND NOT EXISTS (SELECT FROM customer WHERE id = " + one + ")",
        "UPDATE orders SET customer_id = " + one + ", total = total + 1 WHERE id = " + other,
        "DELETE FROM orders WHERE id = " + other,
        "INSERT INTO orders VALUES (" + other + ", " + one + ", 4) ON CONFLICT DO NOTHING",
        "UPDATE orders SET id = " + one + " WHERE id = " + other +
            " AND NOT EXISTS (SELECT FROM orders WHERE id = " + one + ")"};
    source.run(dice.one_in(80) ? "TRUNCATE orders" : dice.pick(choices));
  }

  void follow_shop() {
    Dice dice;
    for (int round = 0; round < rounds(8); ++round) {
      for (int step = 0; step < 10; ++step) change_shop(dice);
      replicate(source, target);
      ASSERT_TRUE(same_rows(source, target, "shown"));
    }
    EXPECT_TRUE(exits(validate_command(target).run(), 0, {"equal"}));
    EXPECT_EQ(refresh_count(target), 1);
  }
};
ON_ANY_ENGINE(Views);

TEST_P(Views, OfOneTableLetRowsInAndOut) {
  create_shop();
  begin(
      "SELECT o.id AS number, 12 / (total % 3) AS share, customer_id FROM orders o WHERE total % 3 "
      "<> 0 ORDER BY 2");
  follow_shop();
}

TEST_P(Views, OfOneTableFeedAHistory) {
  create_stock(source, {"--before-images"});
  begin("SELECT id, upper(name) AS loud FROM stock WHERE count > 10",
        {"--as", "ccd", "--complete", "--where", "loud <> 'X'", "--column", "twice=loud || loud"});
  source.run("UPDATE stock SET count = 11 WHERE id = 1; UPDATE stock SET name = 'x' WHERE id = 2");
  replicate(source, target);
  EXPECT_EQ(history_of(target, "id, twice", "shown"), "I|2|BB\nI|1|AA\nD|2|BB");
}

TEST_P(Views, WithoutTheKeyAskForBeforeImages) {
  create_stock(source);
  begin("SELECT count / 4 AS quarter FROM stock WHERE name IS NOT NULL");
  Dice dice;
  for (int step = 0; step < 40; ++step) change_stock(source, dice);
  replicate(source, target);
  EXPECT_TRUE(same_rows(source, target, "shown"));
}

TEST_P(Views, ThatJoinOnKeysGetOnlyTheRowsThatAChangeConcerns) {
  create_shop();
  const Result result = begin(
      "SELECT o.id, total, name, title FROM orders o JOIN customer c ON c.id = o.customer_id JOIN "
      "region USING (code) WHERE total <> 5");
  EXPECT_EQ(result.err, "");
  source.run("UPDATE customer SET name = 'one' WHERE id = 1");
  replicate(source, target);
  EXPECT_EQ(target.text("SELECT sum(set_inserted), sum(set_updated) FROM " +
                        target.control("applytrail") + " WHERE full_refresh = 'N'"),
            "0|2");
  follow_shop();
}

SLOW(Views, ThatJoinOtherwiseAreCopiedWhole);
TEST_P(Views, ThatJoinOtherwiseAreCopiedWhole) {
  create_shop();
  EXPECT_TRUE(mentions(
      begin("SELECT a.name, b.total FROM customer a, orders b WHERE a.id < b.customer_id").err,
      {"copied whole"}));
  follow_shop();
}

TEST_P(Views, ThatJoinThroughACastAreCopiedWhole) {
  create_shop();
  begin("SELECT c.id, total FROM customer c JOIN orders o ON c.code = o.id::text");
  follow_shop();
}

TEST_P(Views, LeaveNoOrphanWhenBothSidesGoInOneCycle) {
  create_shop();
  begin("SELECT o.id, name FROM orders o, customer c WHERE o.customer_id = c.id",
        {"--where", "id < 9", "--column", "loud=upper(name)"});
  source.run("DELETE FROM orders WHERE customer_id > 1; DELETE FROM customer WHERE id > 1");
  replicate(source, target);
  EXPECT_EQ(target.text("SELECT * FROM shown ORDER BY id"), "1|c1|C1\n8|c1|C1");
  capture_command(source, {"prune"}).must();
  EXPECT_EQ(source.count(cd_table(source, "customer")), 0);
}

SLOW(Views, AreRefreshedWhenTheyAreDefinedAnew);
TEST_P(Views, AreRefreshedWhenTheyAreDefinedAnew) {
  create_shop();
  begin("SELECT id, total FROM orders");
  source.run(
      "CREATE OR REPLACE VIEW shown AS SELECT o.id, total, name FROM orders o JOIN customer c ON "
      "c.id = customer_id");
  replicate(source, target);
  source.run("ALTER TABLE customer RENAME name TO called; UPDATE customer SET called = 'x'");
  replicate(source, target);
  EXPECT_TRUE(same_rows(source, target, "shown"));
  source.run("DROP VIEW shown; CREATE VIEW shown AS SELECT DISTINCT total FROM orders");
  EXPECT_TRUE(exits(try_replicate(source, target), 1, {"DISTINCT", "--refresh-only"}));
}

using OtherViews = OneTarget;

TEST_F(OtherViews, AreRefusedWithTheOfferOfRefreshOnly) {
  create_stock(source);
  source.run("CREATE TABLE loose (id int); CREATE VIEW inner_view AS SELECT * FROM stock");
  for (const auto& [query, reason] :
       {std::pair{"SELECT count(*) FROM stock", "single rows"},
        {"SELECT name FROM stock GROUP BY name", "GROUP BY"},
        {"SELECT a.id FROM stock a LEFT JOIN stock b ON a.id = b.count", "outer join"},
        {"SELECT id, rank() OVER (ORDER BY count) FROM stock", "single rows"},
        {"SELECT id FROM stock UNION SELECT count FROM stock", "UNION"},
        {"SELECT id FROM stock LIMIT 1", "LIMIT"},
        {"SELECT id FROM stock WHERE count IN (SELECT 1)", "subquery"},
        {"SELECT id, now() FROM stock", "clock"},
        {"SELECT id, generate_series(1, count) FROM stock", "single rows"},
        {"SELECT id FROM stock, generate_series(1, 2) g", "function"},
        {"SELECT id, xmin AS version FROM stock", "system column"},
        {"SELECT id FROM loose", "not a registered table"},
        {"SELECT id FROM inner_view", "inner_view"},
        {"SELECT 1 AS one", "no table"}}) {
    source.run(std::string("DROP VIEW IF EXISTS shown; CREATE VIEW shown AS ") + query);
    EXPECT_TRUE(
        exits(subscribe_command(source, target, {"shown"}).run(), 2, {reason, "--refresh-only"}))
        << query;
  }
  source.run(
      "DROP VIEW shown; CREATE VIEW shown AS SELECT a.id FROM stock a JOIN stock b ON a.count = "
      "b.id");
  EXPECT_TRUE(
      exits(subscribe_command(source, target, {"shown", "--as", "ccd"}).run(), 2, {"only a copy"}));
  EXPECT_EQ(target.tables(), Words());
}

}  // namespace
}  // namespace harness
