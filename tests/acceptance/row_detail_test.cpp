// A PostgreSQL table keeps its replica identity, until a member needs more of its rows.

#include "tests/support/harness.hpp"
#include "tests/support/replicas.hpp"
#include "tests/support/stock.hpp"

namespace harness {
namespace {

// A body of 9000 letters is stored out of line, so the log omits it from other updates.
constexpr const char* kEssays =
    "CREATE TABLE essay (id int PRIMARY KEY, mark int, body text);"
    "ALTER TABLE essay ALTER body SET STORAGE EXTERNAL;"
    "INSERT INTO essay VALUES (1, 0, repeat('a', 9000)), (2, 0, repeat('b', 9000))";

struct RowDetail : testing::Test {
  RowDetail() { source.run(kEssays); }

  std::string identity() {
    return source.text("SELECT relreplident FROM pg_class WHERE relname = 'essay'");
  }
  void add(const Words& flags, const std::string& set = "main") const {
    subscribe(source, target, Words{"essay"} + flags, set);
    replicate(source, target);
  }
  void change(const std::string& sql) {
    source.run(sql);
    replicate(source, target);
  }
  std::string essays(const std::string& table = "essay") {
    return target.text("SELECT id, mark, substr(body, 1, 1), length(body) FROM " + table +
                       " ORDER BY id");
  }

  Database source;
  Database target{Engine::Sqlite};
};

TEST_F(RowDetail, ACopyLeavesTheIdentityAloneAndAHistoryBorrowsIt) {
  mirror(source, target);
  EXPECT_EQ(identity(), "d");
  subscribe(source, target,
            {"essay", "--as", "ccd", "--into", "trail", "--column", "twice=mark * 2"}, "audit");
  EXPECT_EQ(identity(), "f");
  change("UPDATE essay SET mark = 4 WHERE id = 1; DELETE FROM essay WHERE id = 1");
  EXPECT_EQ(history_of(target, "id, twice, length(body)", "trail"), "U|1|8|9000\nD|1|8|9000");

  apply_command(target, {"unsubscribe", "--set", "audit"}).must();
  capture_once(source);
  EXPECT_EQ(identity(), "d");
  change("UPDATE essay SET mark = 5");
  EXPECT_TRUE(same_rows(source, target, "essay"));
  EXPECT_EQ(refresh_count(target), 1);
}

TEST_F(RowDetail, OnlyAnExpressionOrFilterOnALargeColumnAsksForIt) {
  register_tables(source);
  add({"--where", "mark = 0", "--column", "twice=mark * 2"});
  EXPECT_EQ(identity(), "d");
  add({"--into", "sized", "--column", "size=length(body) + mark"}, "other");
  EXPECT_EQ(identity(), "f");
  change("UPDATE essay SET mark = 1");
  EXPECT_EQ(target.text("SELECT DISTINCT size FROM sized"), "9001");
}

TEST_F(RowDetail, ARowThatEntersAFilterIsReadAgain) {
  register_tables(source);
  add({"--where", "mark = 1"});
  change("UPDATE essay SET mark = 1 WHERE id = 1");
  EXPECT_EQ(essays(), "1|1|a|9000");
  // It leaves, gets another body, and comes back within one block.
  change(
      "UPDATE essay SET mark = 0, body = repeat('c', 9001) WHERE id = 1; UPDATE essay SET mark = "
      "1");
  EXPECT_EQ(essays(), "1|1|c|9001\n2|1|b|9000");
  EXPECT_EQ(refresh_count(target), 1);
}

TEST_F(RowDetail, AValueReadUnderAReusedKeyIsPutRight) {
  register_tables(source);
  add({"--where", "mark = 1"});
  source.run("UPDATE essay SET mark = 1 WHERE id = 1");
  capture_once(source);
  source.run(
      "UPDATE essay SET id = 3 WHERE id = 1; INSERT INTO essay VALUES (1, 0, repeat('z', 9000))");
  apply_command(target, {"run", "--once"}).must();
  replicate(source, target);
  EXPECT_EQ(essays(), "3|1|a|9000");
}

TEST_F(RowDetail, ARepairMendsALargeValueWhoseRowIsInFlight) {
  mirror(source, target);
  target.run("UPDATE essay SET body = 'drifted'");
  source.run("UPDATE essay SET mark = 1 WHERE id = 1");
  const Process capture = capture_command(source, {"run"}).start();
  refresh_command(target, {"--mode", "differential"}).must();
  catch_up(target);
  EXPECT_TRUE(same_rows(source, target, "essay"));
}

SLOW(RowDetail, AReplicaGetsBeforeImagesWithoutDisturbingTheOthers);
TEST_F(RowDetail, AReplicaGetsBeforeImagesWithoutDisturbingTheOthers) {
  mirror(source, target);
  add({"--into", "passed", "--where", "mark < 5"}, "filtered");
  const long refreshes = refresh_count(target);
  source.run("UPDATE essay SET mark = 7 WHERE id = 2");
  capture_once(source);  // this change has no before images, and waits while they begin

  Database till(Engine::Sqlite);
  subscribe(source, till, {"essay", "--as", "replica"});
  converge(source, {&till});
  till.run("UPDATE essay SET mark = 2 WHERE id = 1");
  converge(source, {&till});
  replicate(source, target);
  EXPECT_TRUE(same_rows(source, till, "essay"));
  EXPECT_EQ(essays("passed"), "1|2|a|9000");
  EXPECT_EQ(refresh_count(target), refreshes);
}

TEST_F(RowDetail, CaptureSetsItForARoleThatMayNotAndNotesWhatCameBefore) {
  register_tables(source);
  const std::string reader = source.create_user();
  source.run("GRANT USAGE ON SCHEMA asn TO " + reader +
             "; GRANT ALL ON ALL TABLES IN SCHEMA asn, public TO " + reader);
  EXPECT_TRUE(exits(subscribe_command(source.url(reader), target, {"essay", "--as", "ccd"}).run(),
                    0, {"REPLICA IDENTITY FULL"}));
  change("DELETE FROM essay WHERE id = 1");
  change("DELETE FROM essay WHERE id = 2");
  EXPECT_EQ(history_of(target, "id, mark", "essay"), "D|1|NULL\nD|2|0");
  EXPECT_EQ(notes_of(target), "R");
}

TEST_F(RowDetail, AResetIdentityCostsOnlyTheMembersThatNeededIt) {
  mirror(source, target);
  add({"--as", "ccd", "--into", "trail"}, "audit");
  source.run("ALTER TABLE essay REPLICA IDENTITY DEFAULT; UPDATE essay SET mark = 1");
  EXPECT_TRUE(exits(try_replicate(source, target), 1, {"set audit", "there is a gap"}));
  EXPECT_EQ(identity(), "f");
  EXPECT_TRUE(same_rows(source, target, "essay"));
  EXPECT_EQ(refresh_count(target), 1);
  apply_command(target, {"resume", "--set", "audit", "--accept-gap"}).must();
  replicate(source, target);
}

TEST_F(RowDetail, IsWithdrawnWhenItWouldMakeUpdatesFail) {
  if (source.number("SHOW server_version_num") < 150000) GTEST_SKIP() << "no column lists";
  source.run("CREATE TABLE keyless (a int, b int); INSERT INTO keyless VALUES (1, 1)");
  register_tables(source);
  add({});
  add({"--as", "ccd", "--into", "trail"}, "audit");
  source.run("CREATE PUBLICATION theirs FOR TABLE essay (id, mark)");
  capture_once(source);
  source.run("UPDATE essay SET mark = 1");
  EXPECT_TRUE(exits(try_replicate(source, target), 1, {"set audit", "theirs"}));
  EXPECT_TRUE(same_rows(source, target, "essay"));
  EXPECT_TRUE(exits(
      subscribe_command(source, target, {"essay", "--as", "ccd", "--into", "more"}, "more").run(),
      2, {"theirs"}));
}

TEST_F(RowDetail, AVirtualColumnTakesAKeylessTableOutOfThePublication) {
  if (source.number("SHOW server_version_num") < 180000) GTEST_SKIP() << "no virtual columns";
  source.run("CREATE TABLE keyless (a int); INSERT INTO keyless VALUES (1)");
  mirror(source, target);
  source.run("ALTER TABLE keyless ADD b int GENERATED ALWAYS AS (a * 2)");
  capture_once(source);
  source.run("UPDATE keyless SET a = 2");
  EXPECT_TRUE(exits(try_replicate(source, target), 1, {"keyless", "virtual"}));
  change("ALTER TABLE keyless ADD PRIMARY KEY (a); UPDATE keyless SET a = 3");
  EXPECT_TRUE(same_tables(source, target));
}

SLOW(RowDetail, AnIdentityIndexIsTheKeyAndComesBack);
TEST_F(RowDetail, AnIdentityIndexIsTheKeyAndComesBack) {
  source.run(
      "ALTER TABLE essay ADD code int NOT NULL GENERATED BY DEFAULT AS IDENTITY; CREATE UNIQUE "
      "INDEX by_code ON essay (code);"
      "ALTER TABLE essay REPLICA IDENTITY USING INDEX by_code");
  mirror(source, target);
  add({"--as", "ccd", "--into", "trail"}, "audit");
  change("UPDATE essay SET id = id + 10");
  apply_command(target, {"unsubscribe", "--set", "audit"}).must();
  capture_once(source);
  EXPECT_EQ(identity(), "i");
  change("UPDATE essay SET id = id + 10; UPDATE essay SET code = code + 10");
  EXPECT_TRUE(same_rows(source, target, "essay"));
  EXPECT_EQ(refresh_count(target), 1);
}

struct BeforeImages : testing::TestWithParam<Engine> {};
INSTANTIATE_TEST_SUITE_P(, BeforeImages, testing::ValuesIn(kEngines),
                         testing::PrintToStringParamName());

TEST_P(BeforeImages, AreAddedInPlaceWhenAHistoryAsksForThem) {
  Database source(GetParam());
  Database target(Engine::Sqlite);
  source.run(
      "CREATE TABLE stock (id int PRIMARY KEY, count int); INSERT INTO stock VALUES (1, 10)");
  mirror(source, target);
  source.run("UPDATE stock SET count = 11");
  subscribe(source, target, {"stock", "--as", "ccd", "--before-images", "--into", "trail"},
            "audit");
  source.run("UPDATE stock SET count = 12");
  replicate(source, target);
  EXPECT_EQ(history_of(target, "count, x_count", "trail"), "U|12|11");
  apply_command(target, {"unsubscribe", "--set", "audit"}).must();
  source.run("UPDATE stock SET count = 13");
  replicate(source, target);
  EXPECT_TRUE(same_rows(source, target, "stock"));
  EXPECT_EQ(refresh_count(target), 1);
}

}  // namespace
}  // namespace harness
