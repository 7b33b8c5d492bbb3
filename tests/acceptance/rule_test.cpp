// --match also takes in the tables that are created later.

#include "tests/support/harness.hpp"
#include "tests/support/stock.hpp"

namespace harness {
namespace {

struct Rules : EveryTarget {
  void begin(const Words& flags = {}) {
    source.run("CREATE SCHEMA sales");
    create("sales.first");
    register_tables(source, {"--match", "sales.*", "--exclude", "sales.tmp_*"});
    subscribe(source, target, Words{"--match", "sales.*"} + flags);
    replicate(source, target);
  }

  void create(const std::string& table) {
    source.run("CREATE TABLE " + table + " (id int PRIMARY KEY); INSERT INTO " + table +
               " VALUES (1), (2)");
  }
  std::string at_target(const std::string& table) const {
    return (GetParam() == Engine::Postgres ? "sales." : "") + table;
  }
};
ON_ANY_ENGINE(Rules);

TEST_P(Rules, TakeInLaterTablesWithTheirRowsUnderCron) {
  begin({"--exclude", "sales.private"});
  for (const char* table : {"sales.later", "sales.tmp_1", "sales.private", "elsewhere"})
    create(table);
  replicate(source, target);
  source.run("INSERT INTO sales.later VALUES (3)");
  replicate(source, target);
  EXPECT_TRUE(same_rows(source, target, "sales.later"));
  EXPECT_EQ(
      source.text(
          "SELECT source_table FROM asn.ibmsnap_register WHERE global_record = 'N' ORDER BY 1"),
      "first\nlater\nprivate");
  EXPECT_EQ(target.count(target.control("subs_membr")), 2);
}

TEST_P(Rules, AreFollowedByDaemonsBeforeACatchUpEnds) {
  begin({"--as", "ccd", "--complete", "--target-prefix", "h_", "--where", "id > 1"});
  subscribe(source, target, {"--match", "sales.*", "--target-prefix", "h_"});  // changes nothing
  const Process capture = capture_command(source, {"run"}).start();
  const Process apply = apply_command(target, {"run"}).start();
  for (const char* table : {"second", "third"}) {
    create(std::string("sales.") + table);
    catch_up(target);
    EXPECT_EQ(history_of(target, "id", at_target(std::string("h_") + table)), "I|2");
  }
}

SLOW(Rules, StopAnAuditTrailThatCameTooLateForATablesFirstRows);
TEST_P(Rules, StopAnAuditTrailThatCameTooLateForATablesFirstRows) {
  begin({"--as", "ccd"});
  source.run("CREATE TABLE sales.unused (id int PRIMARY KEY)");
  replicate(source, target);
  create("sales.filled");
  EXPECT_TRUE(exits(try_replicate(source, target), 1, {"filled", "gap", "had rows before a rule"}));
  source.run("INSERT INTO sales.unused VALUES (1); INSERT INTO sales.filled VALUES (3)");
  apply_command(target, {"resume", "--set", "main", "--accept-gap"}).must();
  replicate(source, target);
  EXPECT_EQ(history_of(target, "id", at_target("unused")), "I|1");
  EXPECT_EQ(history_of(target, "id", at_target("filled")), "I|3");
}

SLOW(Rules, KeepAnExcludedColumnOutOfATablesTwin);
TEST_P(Rules, KeepAnExcludedColumnOutOfATablesTwin) {
  source.run("CREATE TABLE staff (id int PRIMARY KEY, pay int)");
  register_tables(source);
  subscribe(source, target, {"--all", "--exclude-column", "staff.pay"});
  source.run("CREATE TABLE _staff_new (LIKE staff INCLUDING ALL); CREATE TABLE fee (pay int)");
  replicate(source, target);
  replicate(source, target);
  EXPECT_FALSE(target.has_table("_staff_new"));
  EXPECT_FALSE(target.has_table("fee"));
  source.run(
      "INSERT INTO _staff_new VALUES (1, 900); ALTER TABLE staff RENAME TO _staff_old; ALTER TABLE "
      "_staff_new RENAME TO staff");
  replicate(source, target);
  replicate(source, target);
  EXPECT_EQ(target.text("SELECT * FROM staff"), "1");
}

SLOW(Rules, LeaveOutWhatWasUnsubscribedOrUnregistered);
TEST_P(Rules, LeaveOutWhatWasUnsubscribedOrUnregistered) {
  begin();
  create("sales.later");
  replicate(source, target);
  apply_command(target, {"unsubscribe", "--set", "main", "sales.later"}).must();
  replicate(source, target);
  EXPECT_EQ(target.count(target.control("subs_membr")), 1);
  capture_command(source, {"unregister", "sales.later"}).must();
  capture_once(source);
  EXPECT_EQ(source.count("asn.ibmsnap_register WHERE source_table = 'later'"), 0);
  capture_command(source, {"unregister", "--rule", "sales.*"}).must();
  create("sales.last");
  capture_once(source);
  EXPECT_EQ(source.count("asn.ibmsnap_register WHERE source_table = 'last'"), 0);
}

TEST_P(Rules, ReportATableThatIsRefusedAndGoOn) {
  begin();
  target.run("CREATE TABLE " + at_target("taken") + " (id int PRIMARY KEY); INSERT INTO " +
             at_target("taken") + " VALUES (7)");
  create("sales.taken");
  create("sales.free");
  replicate(source, target);
  EXPECT_TRUE(exits(apply_command(target, {"status"}).run(), 1,
                    {"sales.taken is left out", "matches the rule", "--replace"}));
  EXPECT_TRUE(same_rows(source, target, "sales.free"));
  EXPECT_EQ(target.text("SELECT id FROM " + at_target("taken")), "7");
  EXPECT_EQ(target.count(target.control("applytrail") + " WHERE apperrm LIKE '%matches the rule%'"),
            1);
}

TEST_P(Rules, DoNotHideARowThatTheTargetRefuses) {
  target.run(std::string(GetParam() == Engine::Postgres ? "CREATE SCHEMA sales; " : "") +
             "CREATE TABLE " + at_target("first") + " (id int PRIMARY KEY, CHECK (id < 100))");
  begin();
  source.run("INSERT INTO sales.first VALUES (3), (100)");
  EXPECT_TRUE(exits(try_replicate(source, target), 1, {"(id) = (100)"}));
}

TEST_P(Rules, TakeInRefreshOnlyTables) {
  begin({"--refresh-only"});
  create("sales.later");
  apply_command(target, {"run", "--once"}).must();
  EXPECT_TRUE(same_rows(source, target, "sales.later"));
}

TEST(LocalRules, DoNotCopyTheirOwnTargets) {
  Database source;
  create_stock(source);
  register_tables(source, {"--match", "public.*"});
  subscribe(source, source, {"--match", "public.*", "--target-prefix", "copy_"});
  for (int round = 0; round < 3; ++round) replicate(source, source);
  EXPECT_EQ(source.count("asn.ibmsnap_subs_membr"), 1);
}

}  // namespace
}  // namespace harness
