// Which tables and columns a subscription takes, and what it calls them.

#include "tests/acceptance/shop.hpp"

namespace harness {
namespace {

struct Naming : EveryTarget {
  // Replicates `change` through the log, after a first refresh.
  void follow(const Words& flags, const std::string& change) {
    register_tables(source);
    subscribe(source, target, flags);
    replicate(source, target);
    source.run(change);
    replicate(source, target);
  }

  Words copies() {
    Words names = target.tables();
    std::erase_if(names,
                  [](const std::string& name) { return bool(mentions(name, {"ibmsnap_"})); });
    return names;
  }
};
ON_ANY_ENGINE(Naming);

constexpr const char* kTwoSchemas =
    "CREATE SCHEMA east; CREATE TABLE east.deal (id int PRIMARY KEY);"
    "CREATE SCHEMA west; CREATE TABLE west.deal (id int PRIMARY KEY);";

TEST_P(Naming, OnlyPostgresKeepsTheSchema) {
  source.run(kTwoSchemas);
  follow({"--match", "east.*"}, "INSERT INTO east.deal VALUES (1)");
  EXPECT_EQ(copies(), Words{GetParam() == Engine::Postgres ? "east.deal" : "deal"});
  EXPECT_TRUE(same_rows(source, target, "east.deal"));
}

TEST_P(Naming, IntoNamesOneCopy) {
  source.run(kItems);
  follow({"item", "--into", "article"}, "DELETE FROM item WHERE id = 1");
  EXPECT_EQ(copies(), Words{"article"});
  EXPECT_TRUE(same_rows(source, target, "item", {.target = "article"}));
}

TEST_P(Naming, PrefixAndLowerCaseMapNamesInBulk) {
  source.run(R"(CREATE TABLE "Album" ("AlbumId" int PRIMARY KEY, "Title" text))");
  follow({"--all", "--target-prefix", "shop_", "--lowercase-names"},
         R"(INSERT INTO "Album" VALUES (1, 'Low Tide'))");
  EXPECT_EQ(copies(), Words{"shop_album"});
  EXPECT_EQ(target.columns("shop_album"), (Words{"albumid", "title"}));
  EXPECT_EQ(target.text("SELECT * FROM shop_album"), "1|Low Tide");
}

TEST_P(Naming, ExcludedTablesAndColumnsStayBehind) {
  source.run(std::string(kItems) + kSuppliers);
  follow({"--all", "--exclude", "supp*", "--exclude-column", "item.name"},
         "UPDATE item SET name = 'urn', stock = 0");
  EXPECT_EQ(copies(), Words{"item"});
  EXPECT_EQ(target.columns("item"), (Words{"id", "stock"}));
  EXPECT_TRUE(same_rows(source, target, "item", {.skipped = {"name"}}));
}

TEST_P(Naming, ColumnExpressionsAgreeBetweenRefreshAndLog) {
  source.run(kItems);
  follow({"item", "--column", "name=upper(name)", "--column", "pairs=stock / 2"},
         "INSERT INTO item VALUES (3, 'ladle', 30); UPDATE item SET stock = 4 WHERE id = 2");
  EXPECT_EQ(target.text("SELECT id, name, stock, pairs FROM item ORDER BY id"),
            "1|KETTLE|10|5\n2|WHISK|4|2\n3|LADLE|30|15");
}

TEST_P(Naming, ACreatedTableHasTheSourcesPrimaryKey) {
  source.run("CREATE TABLE seat (hall int, place int, PRIMARY KEY (hall, place))");
  follow({"--all"}, "INSERT INTO seat VALUES (1, 1)");
  EXPECT_NO_THROW(target.run("INSERT INTO seat VALUES (1, 2), (2, 1)"));
  EXPECT_THROW(target.run("INSERT INTO seat VALUES (1, 1)"), SqlError);
}

using NameClash = OneTarget;

TEST_F(NameClash, IsRefusedWithTheRemedy) {
  source.run(kTwoSchemas);
  register_tables(source);
  EXPECT_TRUE(exits(subscribe_command(source, target).run(), 2,
                    {"east.deal", "west.deal", "--target-prefix"}));
  EXPECT_TRUE(not_subscribed(source, target));

  subscribe(source, target, {"east.deal"});
  subscribe(source, target, {"west.deal", "--target-prefix", "west_"});
  source.run("INSERT INTO east.deal VALUES (1); INSERT INTO west.deal VALUES (2)");
  replicate(source, target);
  EXPECT_EQ(target.text("SELECT * FROM deal, west_deal"), "1|2");
}

TEST_F(NameClash, OfLetterCaseAloneIsRefusedWhereTheTargetIgnoresCase) {
  source.run(std::string(kItems) + R"(CREATE TABLE "ITEM" (id int PRIMARY KEY))");
  register_tables(source);
  EXPECT_TRUE(exits(subscribe_command(source, target).run(), 2, {"item", "ITEM"}));
  EXPECT_TRUE(not_subscribed(source, target));
}

TEST_F(NameClash, WithTheCopyOfAnotherSetIsRefused) {
  source.run(kTwoSchemas);
  register_tables(source);
  subscribe(source, target, {"east.deal"}, "east");
  EXPECT_TRUE(exits(subscribe_command(source, target, {"west.deal"}, "west").run(), 2, {"deal"}));
  EXPECT_EQ(target.text("SELECT set_name FROM ibmsnap_subs_set"), "east");
}

TEST(TargetSchema, IsCreatedAndTakesTheCopies) {
  Database source;
  Database target;
  source.run(kItems);
  register_tables(source);
  subscribe(source, target, {"--all", "--target-schema", "mirror"});
  replicate(source, target);
  EXPECT_TRUE(same_rows(source, target, "item", {.target = "mirror.item"}));
  EXPECT_FALSE(target.has_table("item"));
}

TEST(TargetSchema, MayLieInTheSourceDatabase) {
  Database source;
  source.run(kItems);
  register_tables(source);
  subscribe(source, source, {"item", "--target-schema", "mirror"});
  replicate(source, source);
  source.run("DELETE FROM item WHERE id = 1");
  replicate(source, source);
  EXPECT_EQ(source.text("TABLE mirror.item"), "2|whisk|20");
}

TEST(TargetSchema, ATableIsNeverItsOwnCopy) {
  Database source;
  source.run(kItems);
  register_tables(source);
  EXPECT_TRUE(exits(subscribe_command(source, source, {"item", "--replace"}).run(), 2, {"item"}));
  EXPECT_EQ(source.count("item"), 2);
}

}  // namespace
}  // namespace harness
