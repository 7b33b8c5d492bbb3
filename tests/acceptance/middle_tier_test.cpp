// A complete CCD is a source for further sets, with no Capture in its database.

#include "tests/support/harness.hpp"
#include "tests/support/stock.hpp"

namespace harness {
namespace {

struct MiddleTiers : testing::TestWithParam<std::tuple<Engine, bool>> {
  static bool condensed() { return std::get<bool>(GetParam()); }

  void stage(const std::string& table, const Words& flags = {}) const {
    subscribe(source, middle,
              Words{table, "--as", "ccd", "--complete"} + flags +
                  (condensed() ? Words{"--condensed"} : Words()));
  }

  void begin(const Words& flags = {}) {
    create_stock(source);
    stage("stock");
    subscribe(middle, target, Words{"stock"} + flags);
    pass_on();
  }

  void pass_on() const {
    replicate(source, middle);
    apply_command(target, {"run", "--once"}).must();
  }

  Database source;
  Database middle{std::get<Engine>(GetParam())};
  Database target;
};
ONE_PARAMETER_WILL_DO(MiddleTiers);
INSTANTIATE_TEST_SUITE_P(, MiddleTiers,
                         testing::Combine(testing::ValuesIn(kEngines), testing::Bool()),
                         [](const auto& test) {
                           return engine_name(std::get<Engine>(test.param)) +
                                  (std::get<bool>(test.param) ? "_condensed" : "_history");
                         });

SLOW(MiddleTiers, PassOnRandomChangesToOldAndNewTargets);
TEST_P(MiddleTiers, PassOnRandomChangesToOldAndNewTargets) {
  begin();
  subscribe(middle, target,
            {"stock", "--into", "even", "--where", "count % 2 = 0", "--column", "id=id + 100"});
  Dice dice;
  for (int round = 0; round < rounds(6); ++round) {
    for (int step = 0; step < 15; ++step) change_stock(source, dice);
    replicate(source, middle);
    if (round > 0) {
      EXPECT_TRUE(exits(validate_command(target).run(), 0, {"equal"}));
    }
    Database newcomer(Engine::Sqlite);
    subscribe(middle, newcomer, {"--all"});
    catch_up(newcomer);
    ASSERT_TRUE(same_rows(source, newcomer, "stock"));
    catch_up(target);
    ASSERT_TRUE(same_rows(source, target, "stock"));
    ASSERT_EQ(
        target.text("SELECT * FROM even ORDER BY id"),
        source.text("SELECT id + 100, name, count FROM stock WHERE count % 2 = 0 ORDER BY id"));
  }
  EXPECT_EQ(refresh_count(target), 2);
}

PARAMETER_MATTERS(MiddleTiers, KeepEveryTypeAndValue, sqlite_history);
TEST_P(MiddleTiers, KeepEveryTypeAndValue) {
  source.run(R"(CREATE TYPE mood AS ENUM ('glad');
      CREATE TABLE "Odd one" (id text PRIMARY KEY, yes bool, big bigint, exact numeric(9, 3), single real, wide float8, bytes bytea, day date,
          hour time, local timestamp, instant timestamptz, tag uuid, doc jsonb, list int[], mood mood, padded char(3)))");
  const auto insert = [&](const std::string& id) {
    source.run(
        R"(INSERT INTO "Odd one" VALUES (')" + id +
        R"(', true, -9007199254740993, 1.500, 0.1, 0.30000000000000004, '\x00ff', '2030-01-02',
        '10:00:00', '2030-01-02 03:04:50', '2030-01-02 03:04:05.12+00', gen_random_uuid(), '{"é": "\\ ''"}', '{1,NULL}', 'glad', 'a'), (')" +
        id + R"( ',
        false, NULL, NULL, NULL, 1e300, '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL))");
  };
  insert("copied");
  register_tables(source);
  stage("\"Odd one\"");
  subscribe(middle, target);
  pass_on();
  insert("changed");
  pass_on();
  const std::string all = R"(SELECT * FROM "Odd one" ORDER BY id COLLATE "C")";
  EXPECT_EQ(target.text(all), source.text(all));
  EXPECT_TRUE(exits(validate_command(target).run(), 0, {"4 rows compared: equal"}));
}

PARAMETER_MATTERS(MiddleTiers, PassOnNewLabelsAndCompareDecimalsAsNumbers, sqlite_history);
SLOW(MiddleTiers, PassOnNewLabelsAndCompareDecimalsAsNumbers);
TEST_P(MiddleTiers, PassOnNewLabelsAndCompareDecimalsAsNumbers) {
  source.run(
      "CREATE TYPE mood AS ENUM ('glad'); CREATE TABLE stock (id int PRIMARY KEY, price numeric(8, "
      "2), mood mood, wide numeric(30, 2));"
      "INSERT INTO stock VALUES (1, 9.5, 'glad', 9.5), (2, 100, 'glad', 100)");
  register_tables(source);
  stage("stock");
  if (middle.engine() == Engine::Sqlite) {
    EXPECT_TRUE(exits(subscribe_command(middle, target, {"stock", "--where", "wide > 10"}).run(), 2,
                      {"as text", "CAST"}));
    EXPECT_TRUE(
        exits(subscribe_command(middle, target,
                                {"stock", "--as", "base-aggregate", "--column", "most=max(wide)"})
                  .run(),
              2, {"as text"}));
  }
  subscribe(middle, target,
            {"stock", "--where", "price > 10 AND CAST(wide AS DECIMAL(30, 10)) > 10", "--column",
             "cost=price"});
  pass_on();
  source.run("ALTER TYPE mood ADD VALUE 'sad'");
  source.run("UPDATE stock SET mood = 'sad'");
  pass_on();
  EXPECT_EQ(target.text("SELECT id, mood, cost + 1 FROM stock"), "2|sad|101.00");
}

SLOW(MiddleTiers, CascadeARefresh);
TEST_P(MiddleTiers, CascadeARefresh) {
  begin();
  source.run("ALTER TABLE stock ALTER count TYPE bigint USING count * 1000000000::bigint");
  pass_on();
  EXPECT_TRUE(same_rows(source, target, "stock"));
  target.run("DELETE FROM stock");
  refresh_command(middle, {"--later"}).must();
  pass_on();
  EXPECT_TRUE(same_rows(source, target, "stock"));
}

TEST_P(MiddleTiers, PassOnNewAndDroppedColumns) {
  begin();
  source.run(
      "ALTER TABLE stock ADD colour text; ALTER TABLE stock DROP name; UPDATE stock SET colour = "
      "'red'");
  pass_on();
  EXPECT_TRUE(same_rows(source, target, "stock"));
}

TEST_P(MiddleTiers, MakeTheirReadersWaitUntilTheyAreLoaded) {
  create_stock(source);
  stage("stock");
  subscribe(middle, target);
  EXPECT_TRUE(exits(apply_command(target, {"run", "--once", "--wait", "0"}).run(), kTryLater,
                    {"has yet to be loaded"}));
  const Process daemon = apply_command(target, {"run"}).start();
  replicate(source, middle);
  EXPECT_TRUE(eventually([&] { return same_rows(source, target, "stock"); }));
  source.run("DELETE FROM stock WHERE id = 1");
  replicate(source, middle);
  EXPECT_TRUE(eventually([&] { return same_rows(source, target, "stock"); }));
}

SLOW(MiddleTiers, FeedFurtherCcdsAndSetsInTheirOwnDatabase);
TEST_P(MiddleTiers, FeedFurtherCcdsAndSetsInTheirOwnDatabase) {
  begin({"--as", "ccd", "--complete", "--condensed"});
  subscribe(middle, middle, {"stock", "--into", "local", "--as", "point-in-time"}, "local");
  Database last(Engine::Sqlite);
  subscribe(target, last);
  for (const char* change : {"UPDATE stock SET id = 3 WHERE id = 1",
                             "TRUNCATE stock; INSERT INTO stock VALUES (2, 'c', 0)"}) {
    source.run(change);
    pass_on();
    catch_up(last);
    EXPECT_TRUE(same_rows(source, last, "stock"));
    EXPECT_TRUE(same_rows(source, middle, "stock", {.target = "local"}));
  }
  apply_command(middle, {"unsubscribe", "--set", "local"}).must();
  EXPECT_EQ(middle.count(middle.control("pruncntl")), 1);
}

TEST_P(MiddleTiers, GiveEveryChangeOnlyIfTheyAreNotCondensed) {
  begin();
  const Result trail =
      subscribe_command(middle, target, {"stock", "--as", "ccd", "--into", "trail"}).run();
  if (condensed()) {
    EXPECT_TRUE(exits(trail, 2, {"is condensed"}));
    return;
  }
  subscribe(middle, target,
            {"stock", "--as", "change-aggregate", "--into", "sums", "--group-by", "name",
             "--column", "n=count(*)"});
  source.run("UPDATE stock SET id = 3 WHERE id = 1; UPDATE stock SET count = 0 WHERE id = 3");
  refresh_command(middle, {"--later"}).must();
  pass_on();
  EXPECT_EQ(history_of(target, "id, x_id", "trail"), "U|3|1\nU|3|3");
  EXPECT_EQ(target.text("SELECT name, n FROM sums"), "a|2");
}

TEST_P(MiddleTiers, GiveNoChangesFromOutsideAFilterOnTheKey) {
  begin({"--as", "ccd", "--condensed", "--where", "id = 1"});
  source.run("UPDATE stock SET count = 0");
  pass_on();
  EXPECT_EQ(latest_of(target, "id, count"), "U|1|0");
}

SLOW(MiddleTiers, PassOnTheLastChangesOfAColumnAndThoseThatARefreshHides);
TEST_P(MiddleTiers, PassOnTheLastChangesOfAColumnAndThoseThatARefreshHides) {
  begin(Words{"--as", "ccd"} + (condensed() ? Words{"--condensed"} : Words()));
  source.run("UPDATE stock SET count = 0");
  pass_on();
  refresh_command(middle, {"--later"}).must();
  source.run("UPDATE stock SET name = 'last' WHERE id = 1");
  EXPECT_TRUE(exits(apply_command(middle, {"run", "--once", "--wait", "0"}).run(),
                    condensed() ? 0 : kTryLater));
  capture_once(source);
  if (!condensed()) source.run("ALTER TABLE stock DROP name");
  pass_on();
  EXPECT_EQ(target.count("stock WHERE name = 'last'"), 1);
}

PARAMETER_MATTERS(MiddleTiers, AreReadInBlocksOnlyIfTheyAreNotCondensed, mariadb_history);
TEST_P(MiddleTiers, AreReadInBlocksOnlyIfTheyAreNotCondensed) {
  begin();
  target.run(
      "UPDATE asn.ibmsnap_subs_set SET commit_count = 1; DELETE FROM asn.ibmsnap_applytrail");
  source.run("UPDATE stock SET count = count + 1");
  source.run("UPDATE stock SET count = count + 1 WHERE id = 1");
  pass_on();
  EXPECT_EQ(target.count("asn.ibmsnap_applytrail"), condensed() ? 1 : 2);
  EXPECT_TRUE(same_rows(source, target, "stock"));
}

SLOW(MiddleTiers, ArePrunedByAgeButNeverPastAReaderAndStayComplete);
TEST_P(MiddleTiers, ArePrunedByAgeButNeverPastAReaderAndStayComplete) {
  begin();
  const Command prune = apply_command(
      middle, {"prune", "--set", "main", "--older-than", "0s", "--archive-into", "old"});
  source.run(
      "INSERT INTO stock VALUES (3, 'c', 30); UPDATE stock SET id = 4 WHERE id = 3; DELETE FROM "
      "stock WHERE id = 1");
  replicate(source, middle);
  const long before = middle.count("stock");
  EXPECT_TRUE(exits(apply_command(middle, {"prune", "--set", "main", "--older-than", "1h"}).run(),
                    0, {"no row is that old"}));
  EXPECT_TRUE(exits(prune.run(), 0, {"moved 0 rows", "set main still needs"}));
  pass_on();
  prune.must();
  EXPECT_EQ(middle.text("SELECT id FROM stock ORDER BY id"), "2\n4");
  EXPECT_EQ(middle.count("old"), before - 2);
  source.run("DELETE FROM stock WHERE id = 2");
  pass_on();
  EXPECT_TRUE(same_rows(source, target, "stock"));
  EXPECT_EQ(refresh_count(target), 1);
  refresh_command(target).must();
  EXPECT_TRUE(same_rows(source, target, "stock"));
}

SLOW(MiddleTiers, GoOnWithoutACcdThatIsParkedInSql);
TEST_P(MiddleTiers, GoOnWithoutACcdThatIsParkedInSql) {
  begin();
  subscribe(source, middle,
            {"stock", "--as", "ccd", "--complete", "--condensed", "--into", "sibling"});
  pass_on();
  middle.run("UPDATE " + middle.control("subs_membr") +
             " SET member_state = 'P', load_synchpoint = NULL WHERE target_table = 'sibling'");
  source.run("DELETE FROM stock WHERE id = 1");
  pass_on();
  EXPECT_TRUE(same_rows(source, target, "stock"));
}

TEST_P(MiddleTiers, RefuseBadExpressionsAndMixedFeeds) {
  begin();
  EXPECT_TRUE(exits(subscribe_command(middle, target, {"stock", "--column", "x=\"colour\""}).run(),
                    2, {"colour"}));
  subscribe(source, middle, {"stock", "--as", "ccd", "--complete", "--into", "apart"}, "apart");
  EXPECT_TRUE(exits(subscribe_command(middle, target).run(), 2, {"one set cannot have both"}));
  EXPECT_TRUE(
      exits(apply_command(middle, {"unsubscribe", "--set", "main"}).run(), 0, {"set main reads"}));
  EXPECT_TRUE(exits(apply_command(target, {"run", "--once"}).run(), 1,
                    {"no longer has the CCDs", "left as it is"}));
  EXPECT_TRUE(exits(refresh_command(target).run(), 2, {"no longer has the CCD"}));
  EXPECT_TRUE(same_rows(source, target, "stock"));
}

}  // namespace
}  // namespace harness
