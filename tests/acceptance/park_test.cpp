// A parked member is left alone and holds nothing back. Only a refresh brings it back.

#include "tests/acceptance/shop.hpp"

namespace harness {
namespace {

struct Parking : EveryTarget {
  Parking() {
    source.run(std::string(kItems) + kSuppliers);
    mirror(source, target);
  }

  Command command(const std::string& name, const Words& words = {"item"}) const {
    return apply_command(target, Words{name, "--set", "main"} + words);
  }

  void set_state(const std::string& state) {
    target.run("UPDATE " + target.control("subs_membr") + " SET member_state = '" + state +
               "' WHERE target_table = 'item'");
  }

  void change_both() {
    source.run(
        "UPDATE item SET stock = stock + 1; INSERT INTO supplier SELECT max(id) + 1 FROM supplier");
  }

  void expect_only_the_sibling_to_follow() {
    const std::string before = target.text("SELECT * FROM item ORDER BY id");
    change_both();
    replicate(source, target);
    EXPECT_EQ(target.text("SELECT * FROM item ORDER BY id"), before);
    EXPECT_TRUE(same_rows(source, target, "supplier"));
    EXPECT_EQ(source.count("asn.ibmsnap_pruncntl WHERE source_table = 'item'"), 0);
  }

  void expect_both_to_follow() {
    for (int round = 0; round < 2; ++round) {
      change_both();
      replicate(source, target);
      EXPECT_TRUE(same_tables(source, target));
    }
  }
};
ON_ANY_ENGINE(Parking);

TEST_P(Parking, LastsUntilResumeWhichRefreshesOnce) {
  for (int repeat = 0; repeat < 2; ++repeat)
    EXPECT_TRUE(exits(command("park").run(), 0, {"parked", "item"}));
  expect_only_the_sibling_to_follow();
  EXPECT_TRUE(exits(command("resume", {}).run(), 0, {"resumed", "item"}));
  EXPECT_TRUE(exits(command("resume", {}).run(), 0, {"nothing to resume"}));
  expect_both_to_follow();
  EXPECT_EQ(refresh_count(target), 2);
}

TEST_P(Parking, LetsCdRowsGoThatTheSetHasNotRead) {
  command("park").must();
  change_both();
  capture_command(source, {"run", "--once"}).must();
  EXPECT_EQ(changes(source, "item", "id"), "");
  EXPECT_EQ(changes(source, "supplier", "id"), "I|2");
}

SLOW(Parking, BySqlEndsInARefreshWhateverStateFollows);
TEST_P(Parking, BySqlEndsInARefreshWhateverStateFollows) {
  for (const char* next : {"N", "L"}) {
    set_state("P");
    expect_only_the_sibling_to_follow();
    set_state(next);
    expect_both_to_follow();
  }
}

TEST_P(Parking, OutlastsTheTablesAbsenceAndAChangeOfItsSource) {
  command("park").must();
  target.run("DROP TABLE item");
  source.run("ALTER TABLE item ADD colour text DEFAULT 'red'");
  change_both();
  replicate(source, target);
  EXPECT_FALSE(target.has_table("item"));
  command("resume").must();
  expect_both_to_follow();
}

SLOW(Parking, OutlastsARefreshOfTheSetAndAColdStart);
TEST_P(Parking, OutlastsARefreshOfTheSetAndAColdStart) {
  command("park").must();
  change_both();
  EXPECT_TRUE(exits(command("refresh").run(), 2, {"item", "resume"}));
  command("refresh", {}).must();
  capture_command(source, {"run", "--once", "--cold"}).must();
  expect_only_the_sibling_to_follow();
  EXPECT_EQ(target.number("SELECT stock FROM item WHERE id = 1"), 10);
  command("resume").must();
  expect_both_to_follow();
}

TEST_P(Parking, OfAStagedMemberDropsItsStage) {
  const Words tables = target.tables();
  change_both();
  ASSERT_TRUE(exits(command("refresh").run(), kTryLater));
  command("park").must();
  EXPECT_EQ(target.tables(), tables);
  expect_only_the_sibling_to_follow();
}

TEST_P(Parking, OfAStagedMemberThatIsUndoneInSqlEndsInARefresh) {
  change_both();
  ASSERT_TRUE(exits(command("refresh").run(), kTryLater));
  set_state("P");
  set_state("L");
  expect_both_to_follow();
}

SLOW(Parking, OfTheWholeSetWorksBesideDaemonsAndFailsACatchUp);
TEST_P(Parking, OfTheWholeSetWorksBesideDaemonsAndFailsACatchUp) {
  const Process capture = capture_command(source, {"run"}).start();
  const Process apply = apply_command(target, {"run"}).start();
  catch_up(target);
  command("park", {}).must();
  change_both();
  EXPECT_TRUE(
      exits(apply_command(target, {"run", "--once", "--catch-up"}).run(), 1, {"parked", "resume"}));
  EXPECT_TRUE(exits(command("refresh", {}).run(), 2, {"nothing to refresh"}));
  EXPECT_EQ(target.count("supplier"), 1);
  command("resume", {}).must();
  catch_up(target);
  EXPECT_TRUE(same_tables(source, target));
}

TEST_P(Parking, NeedsNoSource) {
  const std::string gone =
      "postgresql://postgres@127.0.0.1:" + std::to_string(source.port()) + "/no_such_database";
  EXPECT_TRUE(exits(command("park", {"item", "--source", gone}).run(), 0, {"next cycle"}));
  expect_only_the_sibling_to_follow();
}

}  // namespace
}  // namespace harness
