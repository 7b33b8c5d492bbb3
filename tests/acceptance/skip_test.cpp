// Passing over the one transaction that a target refuses.

#include "tests/acceptance/status.hpp"

namespace harness {
namespace {

Command skip_command(Database& target, const Words& flags = {}) {
  return apply_command(target, Words{"skip", "--set", "main"} + flags);
}

void begin_with_a_check(Database& source, Database& target) {
  source.run(std::string(kItems) + kSuppliers);
  target.run("CREATE TABLE item (id int PRIMARY KEY, name text, stock int CHECK (stock >= 0))");
  mirror(source, target);
}

// Forty good transactions, among which one has a row that the check refuses.
void write_one_bad_transaction(Database& source) {
  for (int id = 10; id < 50; ++id) {
    source.run("INSERT INTO supplier VALUES (" + std::to_string(id) + ", 'Hull')");
    if (id != 27) continue;
    source.run(
        "BEGIN; UPDATE supplier SET town = 'York' WHERE id = 1; DELETE FROM item WHERE id = 2;"
        "INSERT INTO item VALUES (3, 'a \"pan\"', -1); COMMIT");
  }
}

using Skip = EveryTarget;
ON_ANY_ENGINE(Skip);

TEST_P(Skip, LeavesOutJustThatTransactionAndRecordsItsRows) {
  begin_with_a_check(source, target);
  EXPECT_TRUE(exits(skip_command(target).run(), 2, {"has not failed"}));
  write_one_bad_transaction(source);
  EXPECT_TRUE(exits(try_replicate(source, target), 1, {"item"}));

  EXPECT_TRUE(exits(skip_command(target, {"--show"}).run(), 0, {"would skip", "York", "(3)"}));
  EXPECT_EQ(target.number("SELECT max(id) FROM supplier"), 27);
  EXPECT_TRUE(exits(skip_command(target).with_fault("apply-before-commit:kill").run(), kKilled));
  EXPECT_EQ(target.count(target.control("skips")), 0);

  skip_command(target).must();
  EXPECT_EQ(target.text("SELECT target_table, operation, row_image, old_key FROM " +
                        target.control("skips") + " ORDER BY intentseq"),
            "supplier|U|{\"id\":\"1\",\"town\":\"York\"}|{\"id\":\"1\"}\n"
            "item|D|{\"id\":\"2\"}|NULL\n"
            R"(item|I|{"id":"3","name":"a \"pan\"","stock":"-1"}|NULL)");
  EXPECT_TRUE(exits(skip_command(target).run(), 2, {"has not failed"}));
  replicate(source, target);
  EXPECT_TRUE(exits(apply_status(target).run(), 0, {"lacks 3 skipped changes"}));
  source.run(
      "UPDATE supplier SET town = 'Leeds' WHERE id = 1; DELETE FROM item WHERE id = 3;"
      "INSERT INTO item VALUES (2, 'whisk', 20)");
  EXPECT_TRUE(same_tables(source, target));  // with that transaction undone
  EXPECT_TRUE(
      exits(apply_command(target, {"unsubscribe", "--set", "main"}).run(), 0, {"ibmsnap_skips"}));
}

using SkipIn = OneTarget;

TEST_F(SkipIn, ADaemonsSetLetsItGoOnAndGivesAHistoryAGap) {
  begin_with_a_check(source, target);
  subscribe(source, target, {"supplier", "--as", "ccd", "--into", "trail"});
  const Process capture = capture_command(source, {"run"}).start();
  const Process apply = apply_command(target, {"run"}).start();
  catch_up(target);
  write_one_bad_transaction(source);
  ASSERT_TRUE(eventually([&] { return exits(apply_status(target).run(), 1, {"has failed"}); }));
  skip_command(target).must();
  EXPECT_TRUE(eventually([&] { return target.count("trail") == 40; }));
  EXPECT_EQ(target.text("SELECT target_table, through_synchpoint - after_synchpoint FROM "
                        "ibmsnap_history_notes WHERE note_type = 'G'"),
            "trail|1");
  EXPECT_EQ(target.count("ibmsnap_applytrail WHERE apperrm LIKE 'skipped%4 changes%'"), 1);
}

SLOW(SkipIn, AHubGivesTheHistoriesBehindItAGap);
TEST_F(SkipIn, AHubGivesTheHistoriesBehindItAGap) {
  begin_with_a_check(source, target);
  subscribe(source, target, {"supplier", "--as", "ccd", "--complete", "--into", "stage"});
  replicate(source, target);
  Database audit(Engine::Sqlite);
  subscribe(target, audit, {"stage", "--as", "ccd"});
  const Command run_audit = apply_command(audit, {"run", "--once"});
  run_audit.must();
  write_one_bad_transaction(source);
  EXPECT_TRUE(exits(try_replicate(source, target), 1));
  skip_command(target).must();
  replicate(source, target);
  EXPECT_TRUE(exits(run_audit.run(), 1, {"--accept-gap"}));
}

TEST_F(SkipIn, ASetFromSqliteAsksBeforeItDropsAWholeUnit) {
  Database till(Engine::Sqlite);
  begin_with_a_check(till, target);
  write_one_bad_transaction(till);
  EXPECT_TRUE(exits(try_replicate(till, target), 1));
  EXPECT_TRUE(exits(skip_command(target).run(), 2, {"would skip the unit", "--whole-unit"}));
  EXPECT_EQ(target.count("ibmsnap_skips"), 0);
  skip_command(target, {"--whole-unit"}).must();
  EXPECT_EQ(target.count("ibmsnap_skips"), 43);
}

TEST_F(SkipIn, ASetThatWasMendedOrLacksItsTableSkipsNothing) {
  begin_with_a_check(source, target);
  write_one_bad_transaction(source);
  EXPECT_TRUE(exits(try_replicate(source, target), 1));
  target.run("ALTER TABLE item RENAME TO strict_item");
  EXPECT_TRUE(exits(skip_command(target).run(), 1, {"item", "refresh"}));

  target.run(
      "CREATE TABLE item (id int PRIMARY KEY, name text, stock int); INSERT INTO item SELECT * "
      "FROM strict_item");
  EXPECT_TRUE(exits(skip_command(target).run(), 0, {"nothing was skipped"}));
  EXPECT_EQ(target.count("ibmsnap_skips"), 0);
  EXPECT_TRUE(same_tables(source, target));
}

}  // namespace
}  // namespace harness
