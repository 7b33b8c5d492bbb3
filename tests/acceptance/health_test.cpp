// One verdict: what makes a target unhealthy, which commands then fail, and what clears it.

#include "tests/acceptance/status.hpp"

namespace harness {
namespace {

Command catch_up_command(const Url& target, const Words& flags = {}) {
  return apply_command(target, Words{"run", "--once", "--catch-up"} + flags);
}

std::string problems_of(Database& target) {
  return target.text("SELECT problem, source_table FROM " + target.control("set_problems") +
                     " ORDER BY problem");
}

// Has a shell run the command with which the first problem of `status` ends.
Result run_remedy(const Command& status) {
  const std::string problem = status_of(status, 1)["problems"][0];
  const std::string command = problem.substr(problem.rfind(": synchpoint-") + 2);
  return Command{{"sh", "-c", (build_folder() / "bin").string() + "/" + command}}.run();
}

using HealthAt = EveryTarget;
ON_ANY_ENGINE(HealthAt);

SLOW(HealthAt, DifferencesFailEveryVerdictUntilTheyAreRepaired);
TEST_P(HealthAt, DifferencesFailEveryVerdictUntilTheyAreRepaired) {
  source.run(std::string(kItems) + kSuppliers);
  mirror(source, target);
  const Process capture = capture_command(source, {"run"}).start();
  target.run("DELETE FROM item WHERE id = 1");
  EXPECT_TRUE(exits(validate_command(target).run(), 3));

  EXPECT_TRUE(exits(validate_command(target, {"supplier"}).run(), 0));
  EXPECT_TRUE(exits(catch_up_command(target).run(), 1, {"item", "1 missing"}));
  EXPECT_TRUE(exits(apply_command(target, {"finish", "--set", "main"}).run(), 1, {"1 missing"}));
  EXPECT_TRUE(exits(apply_status(target, {"--format", "prometheus"}).run(), 1,
                    {"apply_healthy{target=\"" + target.url() + "\"} 0"}));
  EXPECT_EQ(status_of(apply_status(target), 1)["sets"][0]["state"], "unhealthy");
  EXPECT_EQ(target.text("SELECT state FROM " + target.control("set_status")), "unhealthy");
  EXPECT_EQ(problems_of(target), "differs|item");

  EXPECT_TRUE(exits(run_remedy(apply_status(target)), 0, {"repaired"}));
  EXPECT_TRUE(exits(apply_status(target).run(), 0, {"healthy"}));
  EXPECT_EQ(problems_of(target), "");
}

struct Health : OneTarget {
  Health() { source.run(std::string(kItems) + kSuppliers); }
};

TEST_F(Health, OnlyAWholeRefreshOrAnEqualValidationClearsDifferences) {
  mirror(source, target);
  target.run("UPDATE item SET stock = 0; DELETE FROM supplier");
  refresh_command(target, {"--mode", "log-only"}).must();
  refresh_command(target, {"item", "--source-where", "id = 1", "--target-where", "id = 1"}).must();
  target.run("INSERT INTO supplier VALUES (1, 'Leeds')");
  validate_command(target, {"supplier"}).must();
  EXPECT_EQ(problems_of(target), "differs|item");
  refresh_command(target).must();
  EXPECT_EQ(problems_of(target), "");
}

TEST_F(Health, AFailedRepairStandsAndFailsNoOtherSet) {
  register_tables(source);
  subscribe(source, target, {"item", "--fire-triggers"});
  subscribe(source, target, {"supplier"}, "towns");
  replicate(source, target);
  target.run(
      "DELETE FROM item; CREATE TRIGGER fuss BEFORE INSERT ON item BEGIN SELECT RAISE(ABORT, 'not "
      "here'); END");
  EXPECT_TRUE(exits(refresh_command(target, {"--mode", "differential-log"}).run(), 1));
  EXPECT_TRUE(exits(apply_status(target).run(), 1, {"repair of item failed", "not here"}));

  const Process capture = capture_command(source, {"run"}).start();
  EXPECT_TRUE(exits(catch_up_command(target, {"--set", "towns"}).run(), 0));
  target.run("DROP TRIGGER fuss");
  EXPECT_TRUE(exits(run_remedy(apply_status(target)), 0));
  EXPECT_TRUE(exits(catch_up_command(target).run(), 0));
}

TEST_F(Health, ADroppedTableIsAProblemIfItWasNamed) {
  source.run(R"(CREATE TABLE "Bob's $x" (id int PRIMARY KEY))");
  mirror(source, target);
  subscribe(source, target, {R"("Bob's $x")", "--into", "named"}, "a set");
  replicate(source, target);
  source.run(R"(DROP TABLE "Bob's $x")");
  const Process capture = capture_command(source, {"run"}).start();
  EXPECT_TRUE(exits(catch_up_command(target).run(), 1, {"named is no longer fed"}));
  EXPECT_TRUE(exits(run_remedy(apply_status(target)), 0));
  EXPECT_TRUE(exits(apply_status(target).run(), 0, {"1 table that the source has dropped"}));
}

SLOW(Health, ATableThatAllLeavesOutIsAProblemUntilItIsExcluded);
TEST_F(Health, ATableThatAllLeavesOutIsAProblemUntilItIsExcluded) {
  mirror(source, target);
  source.run("CREATE UNLOGGED TABLE scratch (id int PRIMARY KEY)");
  const Process capture = capture_command(source, {"run"}).start();
  EXPECT_TRUE(exits(catch_up_command(target).run(), 1, {"scratch is left out"}));
  EXPECT_TRUE(exits(validate_command(target).run(), 1, {"scratch is left out"}));
  EXPECT_EQ(source.text("SELECT problem, source_table FROM asn.ibmsnap_capture_problems"),
            "left out|scratch");
  EXPECT_TRUE(exits(run_remedy(apply_status(target)), 0));
  EXPECT_TRUE(exits(apply_status(target).run(), 0));
  EXPECT_TRUE(exits(run_remedy(capture_status(source)), 0));
  EXPECT_TRUE(exits(capture_status(source).run(), 0));
}

TEST_F(Health, ASetThatGetsNoFurtherIsAProblemThoughNoChangeWaits) {
  register_tables(source);
  capture_once(source);
  subscribe(source, target);
  const Command once = apply_command(target, {"run", "--once", "--wait", "0"});
  EXPECT_TRUE(exits(once.run(), kTryLater));
  EXPECT_EQ(problems_of(target), "");
  target.run(std::string("UPDATE ibmsnap_subs_set SET stall_time = ") + kLongAgo);
  EXPECT_TRUE(exits(once.run(), kTryLater));
  EXPECT_TRUE(exits(apply_status(target).run(), 1, {"has got no further", "CAPSTART"}));
  EXPECT_EQ(problems_of(target), "stalled|NULL");
  replicate(source, target);
  EXPECT_TRUE(exits(apply_status(target).run(), 0));
}

SLOW(Health, TheSlotMayHoldOnlySoMuchLog);
TEST_F(Health, TheSlotMayHoldOnlySoMuchLog) {
  mirror(source, target);
  source.run(
      "UPDATE asn.ibmsnap_capparms SET max_held_log = 1;"
      "CREATE TABLE other AS SELECT repeat('x', 1000) FROM generate_series(1, 2000)");
  EXPECT_TRUE(exits(capture_status(source).run(), 1, {"max_held_log"}));
  EXPECT_TRUE(exits(apply_status(target).run(), 1, {"max_held_log"}));
  EXPECT_EQ(source.text("SELECT problem FROM asn.ibmsnap_capture_problems"), "held log");
  EXPECT_TRUE(exits(capture_status(source, {"--max-held-log", "100000"}).run(), 0));
}

TEST_F(Health, TheSourceHearsOfAFailureAndOfItsEnd) {
  mirror(source, target);
  target.run("DROP TABLE supplier");
  source.run("DELETE FROM supplier");
  EXPECT_TRUE(exits(try_replicate(source, target), 1));
  EXPECT_TRUE(exits(capture_status(source).run(), 0, {"set main of " + target.url() + " failed"}));
  EXPECT_EQ(source.text("SELECT state FROM asn.ibmsnap_reader_status"), "failed");
  EXPECT_TRUE(exits(validate_command(target, {"item"}).run(), 1, {"has failed"}));
  refresh_command(target).must();
  EXPECT_NE(status_of(capture_status(source))["readers"][0]["state"], "failed");
}

TEST_F(Health, TablesThatWereAlreadyLoadedAreVerifiedFirst) {
  source.run("CREATE TABLE sale (item int); INSERT INTO sale VALUES (1), (1)");
  target.run(
      "CREATE TABLE item (id int PRIMARY KEY, name text, stock int); CREATE TABLE sale (item int);"
      "INSERT INTO item VALUES (1, 'kettle', 10); INSERT INTO sale VALUES (1)");
  register_tables(source);
  subscribe(source, target, {"item", "sale", "--already-loaded"});
  EXPECT_TRUE(exits(apply_status(target).run(), 1, {"item was loaded by you"}));
  capture_once(source);
  const Command once = apply_command(target, {"run", "--once"});
  EXPECT_TRUE(exits(once.with_fault("refresh-after-snapshot:kill").run(), kKilled));
  EXPECT_TRUE(exits(apply_status(target).run(), 1, {"item was loaded by you"}));
  replicate(source, target);
  EXPECT_TRUE(same_rows(source, target, "item"));
  EXPECT_TRUE(same_rows(source, target, "sale"));
  EXPECT_TRUE(exits(apply_status(target).run(), 0));
}

}  // namespace
}  // namespace harness
