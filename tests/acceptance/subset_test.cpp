// A refresh of some rows of a table. The tickets are the example in docs/refresh.md.

#include "tests/support/harness.hpp"

namespace harness {
namespace {

Words where(const std::string& at_source, const std::string& at_target) {
  return {"--source-where", at_source, "--target-where", at_target};
}

struct Subsets : EveryTarget {
  Subsets() {
    source.run(
        "CREATE TABLE ticket (id int PRIMARY KEY, status char(1), owner text);"
        "INSERT INTO ticket SELECT g, CASE WHEN g <= 255 THEN 'A' WHEN g <= 304 THEN 'D' WHEN g <= "
        "320 THEN 'I' ELSE 'P' END, 'ann' "
        "FROM generate_series(1, 384) g");
    register_tables(source);
    subscribe(source, target, {"ticket", "--column", "status=" + translation});
    replicate(source, target);
  }

  Result refresh(const Words& words) {
    return refresh_command(target, Words{"ticket"} + words).run();
  }
  std::string census() {
    return target.text("SELECT status, count(*) FROM ticket GROUP BY status ORDER BY 1");
  }
  std::string tickets() { return target.text("SELECT id, status, owner FROM ticket ORDER BY id"); }
  void expect_equal() {
    EXPECT_EQ(tickets(),
              source.text("SELECT id, " + translation + ", owner FROM ticket ORDER BY id"));
  }

  const std::string translation =
      "CASE status WHEN 'A' THEN 'ACTIVE' WHEN 'D' THEN 'DELETED' WHEN 'I' THEN 'INACTIVE' WHEN "
      "'P' THEN 'PENDING' END";
  const Words pending = where("status = 'P'", "status = 'PENDING'");
};
ON_ANY_ENGINE(Subsets);

TEST_P(Subsets, RestoreThePendingRowsAloneAndCheckTheDeletedOnesAlone) {
  target.run(
      "DELETE FROM ticket WHERE id > 352; UPDATE ticket SET owner = 'bob' WHERE id IN (1, 300)");
  EXPECT_TRUE(exits(refresh(pending), 0, {"32 inserted, 32 updated, 0 deleted"}));
  EXPECT_EQ(census(), "ACTIVE|255\nDELETED|49\nINACTIVE|16\nPENDING|64");
  EXPECT_EQ(target.text("SELECT id FROM ticket WHERE owner = 'bob' ORDER BY id"), "1\n300");

  const std::string before = tickets();
  EXPECT_TRUE(
      exits(refresh(where("status = 'D'", "status = 'DELETED'") + Words{"--mode", "log-only"}), 0));
  EXPECT_EQ(target.text("SELECT * FROM " + log_table(target, "ticket") + " ORDER BY 1"),
            "US|300|DELETED|ann\nUT|300|DELETED|bob");
  EXPECT_EQ(tickets(), before);
}

SLOW(Subsets, LeaveEveryRowItsPendingChanges);
TEST_P(Subsets, LeaveEveryRowItsPendingChanges) {
  for (const char* mode : {"standard", "differential"}) {
    target.run(
        "DELETE FROM ticket WHERE id = 380; INSERT INTO ticket VALUES (999, 'PENDING', 'eve')");
    source.run(
        "UPDATE ticket SET status = translate(status, 'AP', 'PA') WHERE id IN (1, 384);"
        "UPDATE ticket SET owner = owner || '!' WHERE id IN (2, 383); DELETE FROM ticket WHERE id "
        "= (SELECT max(id) FROM ticket WHERE id < 370)");
    EXPECT_TRUE(exits(refresh(pending + Words{"--mode", mode}), kTryLater));
    source.run("UPDATE ticket SET owner = owner || '?' WHERE id IN (3, 382, 383)");
    replicate(source, target);
    expect_equal();
  }
  EXPECT_EQ(target.number("SELECT sum(set_reworked) FROM " + target.control("applytrail")), 0);
}

TEST_P(Subsets, ThatDisagreeAboutAKeyChangeNothingInStandardMode) {
  target.run(
      "UPDATE ticket SET status = 'PENDING' WHERE id = 7; UPDATE ticket SET status = NULL WHERE id "
      "= 333; DELETE FROM ticket WHERE id = 384");
  const std::string before = tickets();
  EXPECT_TRUE(exits(refresh(pending), 1,
                    {"nothing was changed", "2 keys", "(7)", "(333)", "--mode differential"}));
  EXPECT_EQ(tickets(), before);
  EXPECT_TRUE(exits(apply_command(target, {"run", "--once"}).run(), 0));

  EXPECT_TRUE(exits(refresh(pending + Words{"--mode", "differential"}), 0,
                    {"1 inserted, 2 updated, 0 deleted"}));
  expect_equal();
}

SLOW(Subsets, AreRememberedAndUsedOnlyWhenAsked);
TEST_P(Subsets, AreRememberedAndUsedOnlyWhenAsked) {
  EXPECT_TRUE(exits(refresh({"--same-subset"}), 2, {"remembers no subset"}));
  ASSERT_TRUE(exits(refresh(pending), 0));
  EXPECT_EQ(target.text("SELECT source_where, target_where FROM " + target.control("subs_membr")),
            "status = 'P'|status = 'PENDING'");

  target.run("DELETE FROM ticket WHERE id IN (1, 384)");
  EXPECT_TRUE(exits(refresh({"--same-subset"}), 0, {"status = 'PENDING'", "1 inserted"}));
  EXPECT_EQ(target.count("ticket"), 383);
  EXPECT_TRUE(exits(refresh({}), 0, {"all rows", "status = 'PENDING'"}));
  expect_equal();
}

TEST_P(Subsets, NeedOneTableAndTwoSoundPredicates) {
  EXPECT_TRUE(exits(refresh({"--source-where", "id < 3"}), 2, {"--target-where"}));
  EXPECT_TRUE(exits(refresh({"--target-where", "id < 3"}), 2, {"--source-where"}));
  EXPECT_TRUE(exits(refresh(where("id = 1", "\"Staus\" <> 'x'")), 2, {"--target-where", "Staus"}));
  EXPECT_TRUE(exits(refresh(where("colour = 1", "id = 1")), 2, {"--source-where", "colour"}));
  EXPECT_TRUE(exits(refresh(where("id = 1", "colour = 1")), 2, {"--target-where", "colour"}));
  EXPECT_EQ(target.text("SELECT member_state, source_where FROM " + target.control("subs_membr")),
            "L|NULL");

  target.run("DELETE FROM ticket WHERE id < 5");
  const std::string either = "ticket.id = 1 OR id = 2 -- why";
  EXPECT_TRUE(exits(refresh(where(either, either)), 0, {"2 inserted"}));
}

TEST_P(Subsets, DoNotCancelOneThatIsPending) {
  target.run("DELETE FROM ticket WHERE id IN (1, 384)");
  for (int repeat = 0; repeat < 2; ++repeat)
    ASSERT_TRUE(exits(refresh(pending + Words{"--later"}), 0));
  EXPECT_TRUE(exits(refresh(where("id = 1", "id = 1")), kTryLater, {"pending"}));
  replicate(source, target);
  EXPECT_EQ(target.text("SELECT min(id), max(id) FROM ticket"), "2|384");
}

TEST_P(Subsets, FollowAnOrderInSqlThatComesInTheirMidst) {
  target.run("DELETE FROM ticket WHERE id IN (1, 384)");
  Process apply = refresh_command(target, Words{"ticket"} + pending)
                      .with_fault("compare-after-sums:stop")
                      .start();
  apply.wait_until_frozen();
  target.run("UPDATE " + target.control("subs_membr") +
             " SET member_state = 'N', use_subset = 'Y', source_where = 'id = 1', target_where = "
             "'id = 1'");
  ASSERT_TRUE(exits(apply.stop(SIGCONT), 0));
  EXPECT_EQ(target.text("SELECT min(id), max(id), count(*) FROM ticket"), "1|383|383");
}

TEST_P(Subsets, ThatFailLateLeaveTheSetRunning) {
  EXPECT_TRUE(exits(refresh(where("1 / (id - 9) = 0", "id > 0")), 1,
                    {"nothing was changed", "division by zero"}));
  source.run("DELETE FROM ticket WHERE id = 1");
  replicate(source, target);
  expect_equal();
}

SLOW(Subsets, OfATableWithoutAKeyCountEachRowOnce);
TEST_P(Subsets, OfATableWithoutAKeyCountEachRowOnce) {
  source.run(
      "CREATE TABLE sale (shop int, amount int); INSERT INTO sale VALUES (1, 5), (1, 5), (1, 6), "
      "(2, 5), (2, 7)");
  register_tables(source);
  subscribe(source, target, {"sale"});
  replicate(source, target);
  EXPECT_TRUE(exits(refresh_command(target, pending).run(), 2, {"one table"}));
  EXPECT_TRUE(
      exits(refresh_command(target, Words{"sale"} + where("now() > '2020-01-01'", "1 = 1")).run(),
            1, {"the row alone"}));
  target.run(
      "DELETE FROM sale WHERE shop = 1 AND amount = 5; INSERT INTO sale VALUES (1, 99), (3, 3)");
  source.run(
      "INSERT INTO sale VALUES (1, 5), (2, 5); UPDATE sale SET shop = 3 - shop WHERE amount > 5");
  EXPECT_TRUE(exits(refresh_command(target, Words{"sale"} + where("shop = 1", "shop = 1")).run(),
                    kTryLater));
  source.run("INSERT INTO sale VALUES (1, 5)");
  replicate(source, target);
  EXPECT_EQ(target.text("SELECT shop, amount, count(*) FROM sale GROUP BY 1, 2 ORDER BY 1, 2"),
            "1|5|4\n1|7|1\n2|5|2\n2|6|1\n3|3|1");
}

}  // namespace
}  // namespace harness
