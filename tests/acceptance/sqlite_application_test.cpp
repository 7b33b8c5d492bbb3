// An application whose SQLite file is a source works as it did before.

#include <thread>
#include "tests/acceptance/shop.hpp"

namespace harness {
namespace {

struct SqliteApplication : testing::Test {
  void begin(const std::string& schema = kItems) {
    source.run(schema);
    mirror(source, target);
  }
  void migrate(const std::string& sql) {
    source.run(sql);
    replicate(source, target);
    EXPECT_TRUE(same_tables(source, target)) << "after " << sql;
  }
  Database source{Engine::Sqlite};
  Database target{Engine::Sqlite};
};

TEST_F(SqliteApplication, CanWriteAfterReadingWhateverRunsMeanwhile) {
  begin();
  subscribe(source, target, {"item", "--into", "trail", "--as", "ccd"}, "history");
  replicate(source, target);
  const auto slow = source.connect();
  for (int round = 1; round <= 3; ++round) {
    source.run("UPDATE item SET stock = stock + 1");
    slow->run("BEGIN; SELECT * FROM item");
    capture_once(source);
    catch_up(target);
    EXPECT_TRUE(same_rows(source, target, "item"));
    EXPECT_NO_THROW(slow->run("UPDATE item SET name = name || 's' WHERE id = 1; COMMIT"));
  }
  replicate(source, target);
  EXPECT_EQ(target.count("trail"), 9);
  EXPECT_EQ(source.count(cd_table(source, "item")), 0);
}

TEST_F(SqliteApplication, NeverMeetsOurWritesAmidAShortTransaction) {
  begin();
  std::jthread signals([this](const std::stop_token& stop) {
    while (!stop.stop_requested()) EXPECT_TRUE(exits(apply_command(target, {"trace"}).run(), 0));
  });
  const Process apply = apply_command(target, {"run"}).start();
  for (int round = 0; round < 100; ++round) {
    source.run("BEGIN; SELECT * FROM item");
    std::this_thread::sleep_for(3ms);
    ASSERT_NO_THROW(source.run("UPDATE item SET stock = stock + 1; COMMIT"));
    std::this_thread::sleep_for(10ms);
  }
  EXPECT_TRUE(eventually([&] { return same_rows(source, target, "item"); }));
  signals = {};
}

TEST_F(SqliteApplication, IsNoticedToBeRestoredThoughNothingWasPublished) {
  begin();
  source.back_up();
  source.run("UPDATE item SET stock = 1");
  auto reader = source.connect();
  reader->run("BEGIN; SELECT * FROM item");
  catch_up(target);
  reader.reset();
  source.restore();
  source.run("UPDATE item SET name = 'x'; UPDATE item SET name = 'y'");
  EXPECT_TRUE(exits(try_replicate(source, target), 1, {"gone backwards"}));
}

TEST_F(SqliteApplication, HasNoTransactionCutByCommitCount) {
  begin();
  target.run("UPDATE ibmsnap_subs_set SET commit_count = 1");
  migrate("BEGIN; UPDATE item SET stock = 0; INSERT INTO item VALUES (3, 'pan', 30); COMMIT");
  EXPECT_EQ(
      target.text("SELECT set_inserted, set_updated FROM ibmsnap_applytrail WHERE set_updated > 0"),
      "1|2");
}

TEST_F(SqliteApplication, CanCopyItsClosedFileBesideDaemons) {
  begin();
  const Process apply = apply_command(target, {"run"}).start();
  const Process capture = capture_command(source, {"run"}).start();
  source.run("INSERT INTO item VALUES (3, 'pan', 30)");
  ASSERT_TRUE(eventually([&] { return target.count("item") == 3; }));
  source.disconnect();
  ASSERT_TRUE(eventually([&] { return !std::filesystem::exists(source.name() + "-wal"); }));
  Database copy(Engine::Sqlite);
  std::filesystem::copy_file(source.name(), copy.name());
  EXPECT_EQ(copy.count("item"), 3);
  source.run("DELETE FROM item");
  EXPECT_TRUE(eventually([&] { return target.count("item") == 0; }));
}

TEST_F(SqliteApplication, CanDropAnyColumnThatItCouldBefore) {
  begin(
      "CREATE TABLE t (id INTEGER PRIMARY KEY, a TEXT, code TEXT NOT NULL DEFAULT 'x', b INT, c "
      "TEXT, twice INT AS (b * 2));"
      "CREATE UNIQUE INDEX by_code ON t (lower(code)) WHERE b > 0;"
      "CREATE TABLE tag (name TEXT NOT NULL, weight INT); CREATE UNIQUE INDEX by_name ON tag "
      "(weight);"
      "INSERT INTO t VALUES (1, 'a', 'one', 1, 'c'), (2, 'a', 'two', 2, 'c')");
  const long refreshes = refresh_count(target);
  migrate("ALTER TABLE t DROP a; INSERT OR REPLACE INTO t VALUES (3, 'ONE', 3, 'd')");
  migrate(
      "DROP INDEX by_code; ALTER TABLE t DROP code; ALTER TABLE t RENAME b TO n; UPDATE t SET n = "
      "9 WHERE id = 3");
  migrate("ALTER TABLE t DROP twice; ALTER TABLE t DROP n; REPLACE INTO t VALUES (3, 'e')");
  EXPECT_EQ(refresh_count(target), refreshes);
  migrate(
      "INSERT INTO tag VALUES ('x', 1); DROP INDEX by_name; ALTER TABLE tag DROP weight; UPDATE "
      "tag SET name = 'y'");
}

TEST_F(SqliteApplication, CanDropAColumnAndAddItAgain) {
  begin(
      "CREATE TABLE t (id INTEGER PRIMARY KEY, a TEXT, b TEXT, c TEXT); INSERT INTO t VALUES (1, "
      "'a', 'b', NULL), (2, 'a', 'b', NULL)");
  const long refreshes = refresh_count(target);
  migrate("CREATE TABLE ibmsnap_scratch (n); DROP TABLE ibmsnap_scratch");
  EXPECT_EQ(refresh_count(target), refreshes);
  migrate(
      "ALTER TABLE t DROP c; ALTER TABLE t DROP b; ALTER TABLE t ADD b TEXT; ALTER TABLE t ADD c "
      "TEXT; UPDATE t SET b = 'new' WHERE id = 1");
  migrate("UPDATE t SET c = 'c'");
  migrate("ALTER TABLE t DROP c; ALTER TABLE t ADD c TEXT");
  migrate("ALTER TABLE t DROP a; ALTER TABLE t ADD a TEXT; UPDATE t SET a = 'a'");
  migrate(
      "ALTER TABLE t ADD n TEXT; UPDATE t SET n = upper(a); ALTER TABLE t DROP a; ALTER TABLE t "
      "RENAME n TO a");
}

TEST_F(SqliteApplication, CanUpdateBesideAGeneratedColumnThatRefusesNull) {
  begin(
      "CREATE TABLE t (id INTEGER PRIMARY KEY, k TEXT NOT NULL, v TEXT, j TEXT AS (json_object(k, "
      "v))); INSERT INTO t VALUES (1, 'x', '0')");
  migrate("UPDATE t SET v = '1'");
}

SLOW(SqliteApplication, HasNoTableScannedForAKeyWithACollation);
// With a scan for each row this would outlast the test.
TEST_F(SqliteApplication, HasNoTableScannedForAKeyWithACollation) {
  begin(
      "CREATE TABLE t (name TEXT NOT NULL, v INT, PRIMARY KEY (name COLLATE NOCASE));"
      "CREATE TABLE u (name TEXT, v INT, PRIMARY KEY (name COLLATE NOCASE)) WITHOUT ROWID");
  for (const std::string table : {"t", "u"}) {
    source.run(
        "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 30000) INSERT "
        "INTO " +
        table +
        " SELECT 'n' || i, i FROM n;"
        "REPLACE INTO " +
        table + " SELECT upper(name), 0 FROM " + table + " WHERE v % 3 = 0");
  }
  migrate("UPDATE t SET name = upper(name) WHERE v = 1; DELETE FROM u WHERE v = 2");
}

}  // namespace
}  // namespace harness
