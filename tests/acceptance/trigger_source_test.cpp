// A SQLite source needs no Capture process, and none runs here.

#include "tests/support/stock.hpp"

namespace harness {
namespace {

struct WithoutCapture : testing::Test {
  void begin(const Words& flags = {}) {
    create_stock(source);
    subscribe(source, target, Words{"stock"} + flags);
    once.must();
  }

  void add(int id) { source.run("INSERT INTO stock (id) VALUES (" + std::to_string(id) + ")"); }

  Database source{Engine::Sqlite};
  Database target{Engine::Postgres};
  const Command once = apply_command(target, {"run", "--once", "--wait", "0"});
};

TEST_F(WithoutCapture, OneRunOfApplyIsAWholeReplicationTheFirstTimeToo) {
  begin();
  EXPECT_TRUE(same_tables(source, target));
  add(3);
  once.must();
  EXPECT_TRUE(same_tables(source, target));
  add(4);
  EXPECT_TRUE(exits(validate_command(target).run(), 0));
  catch_up(target);
  EXPECT_TRUE(same_tables(source, target));
  add(5);
  refresh_command(target, {"--mode", "differential"}).must();
  EXPECT_TRUE(same_tables(source, target));
}

TEST_F(WithoutCapture, TheChangeTableIsFilledInTheWritersOwnTransaction) {
  begin();
  source.run("BEGIN");
  add(3);
  EXPECT_EQ(source.text("SELECT ibmsnap_operation, id FROM ibmsnap_cd_stock"), "I|3");
  source.run("ROLLBACK");
  EXPECT_EQ(source.count("ibmsnap_cd_stock"), 0);
}

TEST_F(WithoutCapture, ALoadThatPutsOurTriggersBackIsNoticed) {
  begin();
  const Rows triggers = source.run(
      "SELECT name, sql FROM sqlite_schema WHERE type = 'trigger' AND tbl_name = 'stock'");
  for (const Row& trigger : triggers) source.run("DROP TRIGGER " + *trigger[0]);
  add(3);
  for (const Row& trigger : triggers) source.run(*trigger[1]);
  catch_up(target);
  EXPECT_TRUE(same_tables(source, target));
}

TEST_F(WithoutCapture, ALoadThatPutsBackEveryTriggerOfTheFileIsNoticed) {
  begin();
  const Rows triggers =
      source.run("SELECT name, sql FROM sqlite_schema WHERE type = 'trigger' ORDER BY rowid");
  for (const Row& trigger : triggers) source.run("DROP TRIGGER " + *trigger[0]);
  source.run("UPDATE stock SET count = 0");
  for (const Row& trigger : triggers) source.run(*trigger[1]);
  source.run("VACUUM");
  catch_up(target);
  EXPECT_TRUE(same_tables(source, target));
}

TEST_F(WithoutCapture, AHistoryPassesMaintenanceAndStopsAtARowThatWentUnseen) {
  begin({"--as", "ccd"});
  source.run("CREATE UNIQUE INDEX passing ON stock (name); REPLACE INTO stock VALUES (2, 'z', 0)");
  source.run("DROP INDEX passing; VACUUM");
  once.must();
  EXPECT_EQ(history_of(target, "id"), "D|2\nI|2");
  source.run("CREATE UNIQUE INDEX passing ON stock (name); REPLACE INTO stock VALUES (9, 'a', 0)");
  source.run("DROP INDEX passing");
  EXPECT_TRUE(exits(once.run(), 1, {"stock", "REPLACE"}));
}

TEST_F(WithoutCapture, AUnitOfWorkEndsAtASignalOrACycle) {
  begin({"--as", "ccd", "--uow-columns"});
  add(3);
  add(4);
  const long signal = send_signal(source, "USER", "SALE");
  add(5);
  add(6);
  once.must();
  add(7);
  once.must();
  EXPECT_EQ(target.text("SELECT string_agg(id::text, ',' ORDER BY ibmsnap_commitseq) FROM stock"
                        " GROUP BY ibmsnap_uowid ORDER BY ibmsnap_uowid"),
            "3,4\n5,6\n7");
  EXPECT_EQ(signal_state(source, signal), "R");
}

TEST_F(WithoutCapture, ApplyPrunesWhatEveryTargetHas) {
  begin();
  Database laggard(Engine::Sqlite);
  subscribe(source, laggard);
  const Command catch_up_laggard = apply_command(laggard, {"run", "--once"});
  catch_up_laggard.must();
  add(3);
  once.must();
  once.must();
  EXPECT_EQ(source.count("ibmsnap_cd_stock"), 1);
  catch_up_laggard.must();
  EXPECT_EQ(source.count("ibmsnap_cd_stock"), 0);
  EXPECT_TRUE(same_tables(source, laggard));

  source.run("UPDATE ibmsnap_capparms SET prune_interval = 1");
  apply_command(laggard, {"unsubscribe", "--set", "main"}).must();
  const Process daemon = apply_command(target, {"run"}).start();
  add(4);
  EXPECT_TRUE(eventually([&] { return source.count("ibmsnap_cd_stock") == 0; }));
  EXPECT_TRUE(same_tables(source, target));
}

TEST_F(WithoutCapture, AHistorySeesTheRowsThatReplaceRemovesAndNoOthers) {
  source.run(
      "CREATE TABLE stock (id integer PRIMARY KEY, code int UNIQUE);"
      "INSERT INTO stock VALUES (1, 10), (2, 20), (3, 30)");
  register_tables(source);
  subscribe(source, target, {"stock", "--as", "ccd"});
  once.must();
  source.run("INSERT OR IGNORE INTO stock VALUES (4, 10); REPLACE INTO stock VALUES (5, 20)");
  source.run("PRAGMA recursive_triggers = ON; REPLACE INTO stock VALUES (6, 30)");
  once.must();
  EXPECT_EQ(history_of(target, "id"), "D|2\nI|5\nD|3\nI|6");
}

TEST_F(WithoutCapture, AFileThatIsMissingIsNotCreated) {
  EXPECT_NE(capture_command(source, {"register", "--all"}).run().code, 0);
  EXPECT_FALSE(std::filesystem::exists(source.name()));
}

TEST_F(WithoutCapture, AFileInUtf16IsRefusedUntouched) {
  source.run("PRAGMA encoding = 'UTF-16be'; CREATE TABLE stock (id int PRIMARY KEY)");
  EXPECT_TRUE(exits(capture_command(source, {"register", "--all"}).run(), 2, {"UTF-16", "UTF-8"}));
  EXPECT_EQ(source.tables(), Words{"stock"});
}

TEST_F(WithoutCapture, AVirtualTableIsRefusedAndLeftOutOfAll) {
  create_stock(source);
  source.run("CREATE VIRTUAL TABLE search USING fts5(body)");
  EXPECT_TRUE(
      exits(capture_command(source, {"register", "search"}).run(), 2, {"search", "virtual"}));
  register_tables(source);
  EXPECT_EQ(source.text("SELECT source_table FROM ibmsnap_register WHERE global_record = 'N'"),
            "stock");
  EXPECT_NO_THROW(source.run("INSERT INTO search VALUES ('word')"));
}

}  // namespace
}  // namespace harness
