// A SQLite source whose application holds the lock, drops the triggers or puts back an older file.
// Capture never runs here.

#include "tests/faults/ledger.hpp"

namespace harness {
namespace {

struct Triggers : testing::Test {
  void begin() {
    create_ledger(source);
    register_tables(source);
    subscribe(source, target);
    once.must();
  }

  void expect_one_refresh_to_heal() {
    post(source);
    once.must();
    ASSERT_TRUE(equal_after(++refreshes, source, target));
    post(source);
    once.must();
    ASSERT_TRUE(equal_after(refreshes, source, target));
  }

  Rows entry_triggers() {
    return source.run(
        "SELECT name, sql FROM sqlite_schema WHERE type = 'trigger' AND tbl_name = 'entry'");
  }

  Database source{Engine::Sqlite};
  Database target{Engine::Sqlite};
  const Command once = apply_command(target, {"run", "--once"});
  long refreshes = 1;
};

SLOW(Triggers, AHeldWriteLockHoldsUpNoRunAndNoDaemon);
TEST_F(Triggers, AHeldWriteLockHoldsUpNoRunAndNoDaemon) {
  begin();
  post(source);
  source.run("BEGIN EXCLUSIVE; INSERT INTO entry VALUES (1, 7)");
  catch_up(target);
  EXPECT_EQ(target.count("entry"), source.count("entry") - 1);
  Process daemon = apply_command(target, {"run"}).start();
  EXPECT_TRUE(
      throughout(1s, [&] { return daemon.running() ? balanced(target) : daemon.running(); }));
  source.run("UPDATE account SET balance = balance + 7 WHERE id = 1; COMMIT");
  EXPECT_TRUE(eventually([&] { return same_tables(source, target); }));
  EXPECT_TRUE(exits(daemon.stop(), 0));
  EXPECT_TRUE(equal_without_reload(source, target));
}

SLOW(Triggers, AnyThatIsDroppedIsNoticedAndMadeAnew);
TEST_F(Triggers, AnyThatIsDroppedIsNoticedAndMadeAnew) {
  begin();
  const Rows triggers = entry_triggers();
  ASSERT_FALSE(triggers.empty());
  for (const Row& trigger : triggers) {
    SCOPED_TRACE(*trigger[0]);
    source.run("DROP TRIGGER " + quote_name(*trigger[0]));
    ASSERT_NO_FATAL_FAILURE(expect_one_refresh_to_heal());
    ASSERT_EQ(entry_triggers().size(), triggers.size());
  }
}

TEST_F(Triggers, ARebuiltTableIsAGapForAHistory) {
  begin();
  Database trail(Engine::Sqlite);
  subscribe(source, trail, {"account", "--as", "ccd"});
  const Command record = apply_command(trail, {"run", "--once"});
  record.must();
  source.run(
      "BEGIN; CREATE TABLE next (id int PRIMARY KEY, balance bigint NOT NULL);"
      "INSERT INTO next SELECT * FROM account; DROP TABLE account;"
      "ALTER TABLE next RENAME TO account; COMMIT");
  post(source);

  EXPECT_TRUE(exits(record.run(), 1, {"there is a gap", "--accept-gap"}));
  apply_command(trail, {"resume", "--set", "main", "--accept-gap"}).must();
  record.must();
  post(source, 2);
  record.must();
  EXPECT_EQ(trail.count("account"), 2);
  expect_one_refresh_to_heal();
}

TEST_F(Triggers, AKillWhileTheyAreMadeAnewDoesNotHideTheGap) {
  begin();
  for (const char* point : {"capture-before-commit", "capture-after-commit"}) {
    SCOPED_TRACE(point);
    for (const Row& trigger : entry_triggers())
      source.run("DROP TRIGGER " + quote_name(*trigger[0]));
    post(source);
    kill_at(point, once);
    ASSERT_NO_FATAL_FAILURE(expect_one_refresh_to_heal());
  }
}

TEST_F(Triggers, AFileThatWentBackStopsTheSetThoughItHasSinceGoneFurther) {
  begin();
  source.back_up();
  post(source);
  once.must();
  const std::string ahead = contents(target);
  source.restore();
  for (int unit = 0; unit < 10; ++unit) {
    post(source);
    send_signal(source, "USER", "BOUNDARY");
  }

  EXPECT_TRUE(exits(once.run(), 1, {"refresh"}));
  EXPECT_EQ(contents(target), ahead);
  refresh_command(target).must();
  EXPECT_TRUE(same_tables(source, target));
}

}  // namespace
}  // namespace harness
