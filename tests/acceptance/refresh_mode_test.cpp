// The modes of a refresh that write, or log, only what differs.

#include <regex>
#include "tests/acceptance/shop.hpp"

namespace harness {
namespace {

constexpr const char* kDrift =
    "DELETE FROM item WHERE id = 1; UPDATE item SET stock = 0 WHERE id = 2; INSERT INTO item (id, "
    "name, stock) VALUES (9, 'junk', 9)";

struct RefreshModes : EveryTarget {
  RefreshModes() {
    source.run(std::string(kItems) + kSuppliers + "INSERT INTO item VALUES (3, 'sieve', 30)");
    register_tables(source);
  }

  void mirror_and_drift() {
    mirror(source, target);
    target.run(kDrift);
  }

  std::string logged() {
    return target.text("SELECT * FROM " + log_table(target, "item") + " ORDER BY id, 1");
  }

  const std::string whole_log = "I|1|kettle|10\nUS|2|whisk|20\nUT|2|whisk|0\nD|9|junk|9";
};
ON_ANY_ENGINE(RefreshModes);

TEST_P(RefreshModes, DifferentialWritesOnlyWhatDiffers) {
  for (const Words& tables : {Words{}, Words{"item"}}) {
    mirror_and_drift();
    EXPECT_TRUE(exits(refresh_command(target, tables + Words{"--mode", "differential"}).run(), 0,
                      {"item: 1 inserted, 1 updated, 1 deleted"}));
    EXPECT_TRUE(same_tables(source, target));
  }
  EXPECT_EQ(refreshed_rows(target), "2|2|2");
  EXPECT_FALSE(mentions(join(target.tables(), " "), {"ibmsnap_stage"}));
}

TEST_P(RefreshModes, DifferentialLogKeepsBothImagesInATableNamedForTheRun) {
  mirror_and_drift();
  EXPECT_TRUE(
      exits(refresh_command(target, {"--mode", "differential-log"}).run(), 0, {"logged in"}));
  EXPECT_TRUE(same_tables(source, target));
  EXPECT_EQ(logged(), whole_log);
  const std::string first = log_table(target, "item");
  EXPECT_TRUE(std::regex_search(first, std::regex(R"(ibmsnap_log_main_item_\d{8}_\d{6}$)")))
      << first;
  EXPECT_EQ(target.columns(first), (Words{"ibmsnap_action", "id", "name", "stock"}));

  refresh_command(target, {"--mode", "differential-log"}).must();
  EXPECT_EQ(logged(), "");
  EXPECT_EQ(target.count(first), 4);
}

TEST_P(RefreshModes, LogOnlyChangesNoRowAndLogsNoChangeInFlight) {
  mirror_and_drift();
  const std::string before = target.text("SELECT * FROM item ORDER BY id");
  source.run("UPDATE item SET id = 4 WHERE id = 3");
  capture_once(source);
  EXPECT_TRUE(exits(refresh_command(target, {"item", "--mode", "log-only"}).run(), 0,
                    {"1 missing, 1 differing, 1 extra; nothing changed"}));
  EXPECT_EQ(logged(), whole_log);
  EXPECT_EQ(target.text("SELECT * FROM item ORDER BY id"), before);
  replicate(source, target);
  EXPECT_EQ(target.text("SELECT id FROM item ORDER BY id"), "2\n4\n9");
}

TEST_P(RefreshModes, GoOnInTheNextRoundUnderCronAndSurviveKills) {
  mirror_and_drift();
  source.run("UPDATE item SET stock = 31 WHERE id = 3");
  EXPECT_TRUE(exits(refresh_command(target, {"item", "--mode", "differential-log"}).run(),
                    kTryLater, {"Capture"}));
  source.run("UPDATE item SET stock = 32 WHERE id = 3; INSERT INTO supplier VALUES (2, 'York')");
  capture_once(source);
  ASSERT_TRUE(
      exits(apply_command(target, {"run", "--once"}).with_fault("repair-before-commit:kill").run(),
            kKilled));
  EXPECT_EQ(target.count("item WHERE id = 9"), 1);
  replicate(source, target);
  EXPECT_TRUE(same_tables(source, target));
  EXPECT_EQ(logged(), whole_log);
}

TEST_P(RefreshModes, CanBeOrderedInSqlAndLastOneRefresh) {
  mirror_and_drift();
  const std::string flag = "UPDATE " + target.control("subs_membr") + " SET member_state = 'N'";
  target.run(flag + ", refresh_mode = 'differential-log' WHERE target_table = 'item'");
  replicate(source, target);
  EXPECT_EQ(logged(), whole_log);
  target.run(flag + " WHERE target_table = 'item'");
  replicate(source, target);
  EXPECT_EQ(refreshed_rows(target), "4|1|4");
  EXPECT_THROW(target.run(flag + ", refresh_mode = 'quick'"), SqlError);
}

TEST_P(RefreshModes, RefuseATableWithoutAKey) {
  source.run("CREATE TABLE sale (item int); INSERT INTO sale VALUES (1)");
  mirror_and_drift();
  for (const char* mode : {"differential", "differential-log", "log-only"}) {
    EXPECT_TRUE(exits(refresh_command(target, {"--mode", mode}).run(), 2,
                      {"sale", "no key", "--mode standard"}));
  }
  EXPECT_TRUE(exits(refresh_command(target, {"--mode", "diferential"}).run(), 2,
                    {"Did you mean differential"}));
  target.run("UPDATE " + target.control("subs_membr") +
             " SET member_state = 'N', refresh_mode = 'log-only' WHERE target_table = 'sale'");
  EXPECT_TRUE(exits(try_replicate(source, target), 0, {"sale", "no key"}));
  EXPECT_EQ(refresh_count(target), 1);
}

TEST_P(RefreshModes, CompareDeterministicExpressionsAndNameTheOthers) {
  subscribe(source, target,
            {"item", "--column", "loud=upper(name)", "--column", "seen=clock_timestamp()::text",
             "--column", "towns=(SELECT count(*) FROM supplier)"});
  replicate(source, target);
  source.run("INSERT INTO supplier VALUES (2, 'York')");
  const std::string seen = target.text("SELECT seen FROM item WHERE id = 1");
  target.run("UPDATE item SET loud = 'hush' WHERE id = 2");
  EXPECT_TRUE(exits(validate_command(target).run(), 3, {"1 differing; not compared: seen, towns"}));
  EXPECT_TRUE(exits(refresh_command(target, {"--mode", "differential"}).run(), 0,
                    {"0 inserted, 1 updated, 0 deleted; not compared: seen, towns"}));
  EXPECT_EQ(target.text("SELECT loud FROM item WHERE id = 2"), "WHISK");
  EXPECT_EQ(target.text("SELECT seen FROM item WHERE id = 1"), seen);
}

TEST_P(RefreshModes, LoseNoChangeToAColumnThatIsNotCompared) {
  subscribe(source, target, {"item", "--column", "stock=(SELECT stock)"});
  replicate(source, target);
  const Words differential = {"refresh", "--set", "main", "--mode", "differential", "--later"};
  for (const Command& occasion : {apply_command(target, differential),
                                  capture_command(source, {"run", "--once", "--cold"})}) {
    source.run("UPDATE item SET stock = stock + 1");
    occasion.must();
    replicate(source, target);
    EXPECT_TRUE(same_rows(source, target, "item"));
  }
}

TEST_P(RefreshModes, LeaveNoLogTableBehindAnAttemptThatWasKilled) {
  mirror_and_drift();
  const size_t tables = target.tables().size();
  const Command logging = refresh_command(target, {"item", "--mode", "differential-log"});
  for (const char* fault : {"refresh-before-commit:kill", "repair-before-commit:kill"}) {
    ASSERT_TRUE(exits(logging.with_fault(fault).run(), kKilled));
  }
  logging.must();
  EXPECT_EQ(logged(), whole_log);
  EXPECT_EQ(target.tables().size(), tables + 1);
}

TEST_P(RefreshModes, ThatCannotBeginAreWithdrawnOrCanBeTakenBack) {
  mirror(source, target);
  target.run("ALTER TABLE item RENAME TO aside");
  EXPECT_TRUE(exits(refresh_command(target, {"item", "--mode", "log-only"}).run(), 1,
                    {"missing at the target"}));
  target.run("ALTER TABLE aside RENAME TO item");
  refresh_command(target, {"item", "--later"}).must();
  target.run("UPDATE " + target.control("subs_membr") + " SET member_state = 'L'");
  source.run("UPDATE item SET stock = 0");
  replicate(source, target);
  EXPECT_TRUE(same_tables(source, target));
  EXPECT_EQ(refresh_count(target), 1);
}

TEST_P(RefreshModes, CannotBeTakenBackAcrossAGap) {
  mirror(source, target);
  refresh_command(target, {"--later"}).must();
  source.run("UPDATE item SET stock = 0");
  capture_command(source, {"run", "--once", "--cold"}).must();
  ASSERT_TRUE(exits(
      apply_command(target, {"run", "--once"}).with_fault("refresh-after-snapshot:kill").run(),
      kKilled));
  target.run("UPDATE " + target.control("subs_membr") + " SET member_state = 'L'");
  replicate(source, target);
  EXPECT_TRUE(same_tables(source, target));
}

PARAMETER_MATTERS(RefreshModes, UndoASwapOfUniqueValuesAndKeepTheTargetsOwnColumns, mariadb);
TEST_P(RefreshModes, UndoASwapOfUniqueValuesAndKeepTheTargetsOwnColumns) {
  target.run(
      "CREATE TABLE item (stock int UNIQUE, shelf varchar(9) NOT NULL DEFAULT 'none', name text, "
      "id int PRIMARY KEY)");
  mirror(source, target);
  target.run(
      "UPDATE item SET stock = -stock, shelf = 'top' WHERE id < 3; UPDATE item SET stock = 30 + "
      "stock WHERE id < 3");
  EXPECT_TRUE(exits(refresh_command(target, {"item", "--mode", "differential-log"}).run(), 0,
                    {"0 inserted, 2 updated, 0 deleted"}));
  EXPECT_TRUE(same_tables(source, target));
  EXPECT_EQ(target.text("SELECT shelf FROM item ORDER BY id"), "top\ntop\nnone");
  EXPECT_EQ(target.text("SELECT ibmsnap_action, shelf FROM " + log_table(target, "item") +
                        " WHERE id = 1 ORDER BY 1"),
            "US|NULL\nUT|top");
}

TEST_P(RefreshModes, DifferentialDeletesARowWhoseKeyIsNull) {
  target.run("CREATE TABLE item (id int UNIQUE, name text, stock int)");
  mirror(source, target);
  target.run("INSERT INTO item VALUES (NULL, 'a', 1), (NULL, 'b', 2)");
  EXPECT_TRUE(exits(validate_command(target, {"--repair"}).run(), 0, {"2 extra", "2 deleted"}));
  EXPECT_TRUE(same_tables(source, target));
}

TEST_P(RefreshModes, AGapIsHealedByDifferencesWhereThereIsAKey) {
  source.run("CREATE TABLE sale (item int); INSERT INTO sale VALUES (1)");
  mirror(source, target);
  source.run(std::string(kDrift) + "; INSERT INTO sale VALUES (2)");
  capture_command(source, {"run", "--once", "--cold"}).must();
  replicate(source, target);
  EXPECT_TRUE(same_tables(source, target));
  EXPECT_EQ(refreshed_rows(target), "3|1|2");  // one of each for item, and all of sale
}

TEST_P(RefreshModes, LogOnlyDoesNotStandInForARefreshThatIsNeeded) {
  mirror_and_drift();
  capture_command(source, {"run", "--once", "--cold"}).must();
  EXPECT_TRUE(
      exits(refresh_command(target, {"--mode", "log-only"}).run(), 2, {"all its rows first"}));
  EXPECT_TRUE(exits(refresh_command(target, {"--mode", "differential-log"}).run(), 0));
  EXPECT_EQ(logged(), whole_log);
}

// Its role may not suspend foreign keys.
struct RefreshUnderForeignKeys : testing::TestWithParam<const char*> {
  Database source;
  Database target;
};
INSTANTIATE_TEST_SUITE_P(, RefreshUnderForeignKeys,
                         testing::Values("differential", "differential-log"));

SLOW(RefreshUnderForeignKeys, RespellsAKeyAndGivesUpWithoutStoppingTheSet);
TEST_P(RefreshUnderForeignKeys, RespellsAKeyAndGivesUpWithoutStoppingTheSet) {
  const std::string tables =
      "CREATE TABLE zone (id numeric PRIMARY KEY, code int UNIQUE); CREATE TABLE bin (id int "
      "PRIMARY KEY, zone numeric REFERENCES zone);";
  source.run(tables + "INSERT INTO zone VALUES (1.0, 1), (2, 2)");
  const std::string user = target.create_user();
  target.run("ALTER DATABASE " + target.name() + " OWNER TO " + user + "; SET ROLE " + user + ";" +
             tables);
  mirror(source, target.url(user));
  target.run("UPDATE zone SET id = 1.00 WHERE id = 1");
  refresh_command(target.url(user), {"--mode", GetParam()}).must();
  EXPECT_EQ(target.text("SELECT * FROM zone ORDER BY id"), "1.0|1\n2|2");

  target.run("UPDATE zone SET id = 3 WHERE id = 2");
  EXPECT_TRUE(exits(validate_command(target.url(user), {"--repair"}).run(), 3,
                    {"nothing was changed", "synchpoint-apply refresh"}));
  source.run("INSERT INTO bin VALUES (1, 1)");
  replicate(source, target.url(user));
  EXPECT_TRUE(same_rows(source, target, "bin"));
}

SLOW(RefreshUnderForeignKeys, WritesParentsFirstAndDeletesThemLast);
TEST_P(RefreshUnderForeignKeys, WritesParentsFirstAndDeletesThemLast) {
  const std::string tables =
      "CREATE TABLE zone (id int PRIMARY KEY, within int REFERENCES zone); CREATE TABLE bin (id "
      "int PRIMARY KEY, zone int REFERENCES zone);";
  source.run(tables +
             "INSERT INTO zone VALUES (1, 2), (2, NULL); INSERT INTO bin VALUES (1, 1), (2, 2)");
  const std::string user = target.create_user();
  target.run("ALTER DATABASE " + target.name() + " OWNER TO " + user + "; SET ROLE " + user + ";" +
             tables);
  mirror(source, target.url(user));
  target.run(
      "INSERT INTO zone VALUES (3, NULL); UPDATE zone SET within = 3; UPDATE bin SET zone = 3; "
      "DELETE FROM zone WHERE id = 2;"
      "INSERT INTO bin VALUES (3, 3)");
  EXPECT_TRUE(
      exits(refresh_command(target.url(user), {"--mode", GetParam()}).run(), 0,
            {"zone: 1 inserted, 1 updated, 1 deleted", "bin: 0 inserted, 2 updated, 1 deleted"}));
  EXPECT_TRUE(same_tables(source, target));

  target.run(
      "INSERT INTO zone VALUES (4, NULL); CREATE TABLE theirs (zone int REFERENCES zone ON DELETE "
      "CASCADE); INSERT INTO theirs VALUES (4)");
  EXPECT_TRUE(exits(refresh_command(target.url(user), {"--mode", GetParam()}).run(), 1,
                    {"cascade", "theirs"}));
  EXPECT_TRUE(exits(refresh_command(target.url(user)).run(), 2, {"cascade", "theirs"}));
  EXPECT_EQ(target.count("theirs"), 1);
  replicate(source, target.url(user));
}

}  // namespace
}  // namespace harness
