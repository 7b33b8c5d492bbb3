// Sets, qualifiers and their life from `subscribe` to `unsubscribe`.

#include "tests/acceptance/shop.hpp"

namespace harness {
namespace {

struct Set : OneTarget {
  Set() {
    source.run(std::string(kItems) + kSuppliers);
    register_tables(source);
  }

  void subscribe_apart(const Words& supplier_flags = {}) {
    subscribe(source, target, {"item"}, "items");
    subscribe(source, target, Words{"supplier"} + supplier_flags, "suppliers");
  }

  std::string row_counts() {
    return target.text("SELECT (SELECT count(*) FROM item), (SELECT count(*) FROM supplier)");
  }
};

TEST_F(Set, WithoutCapturesAnswerSaysTryLaterAndTheNextRunGoesOn) {
  subscribe(source, target);
  EXPECT_TRUE(exits(apply_command(target, {"run", "--once", "--wait", "1"}).run(10s), kTryLater,
                    {"synchpoint-capture run"}));
  EXPECT_EQ(row_counts(), "0|0");

  capture_once(source);
  apply_command(target, {"run", "--once"}).must();
  EXPECT_TRUE(same_tables(source, target));
}

TEST_F(Set, WaitsForACaptureThatStartsLate) {
  subscribe(source, target);
  Process apply = apply_command(target, {"run", "--once"}).start();
  ASSERT_TRUE(throughout(500ms, [&] { return apply.running(); }));
  capture_once(source);
  EXPECT_TRUE(exits(apply.wait(), 0));
  EXPECT_TRUE(same_tables(source, target));
}

TEST_F(Set, RepeatingSubscribeIsHarmless) {
  mirror(source, target);
  source.run("DELETE FROM item WHERE id = 1");
  subscribe(source, target);
  replicate(source, target);
  EXPECT_TRUE(same_tables(source, target));
  EXPECT_EQ(refresh_count(target), 1);
  EXPECT_EQ(source.count("asn.ibmsnap_pruncntl"), 2);
}

TEST_F(Set, AnIdleRunLeavesNoTrail) {
  mirror(source, target);
  const long before = target.count("ibmsnap_applytrail");
  replicate(source, target);
  EXPECT_EQ(target.count("ibmsnap_applytrail"), before);
}

TEST_F(Set, AnIdleTablesCdTableIsNotRead) {
  mirror(source, target);
  source.run("DELETE FROM item");
  capture_once(source);
  source.run("ALTER TABLE " + cd_table(source, "supplier") + " RENAME TO out_of_reach");
  apply_command(target, {"run", "--once"}).must();
  EXPECT_TRUE(same_tables(source, target));
}

TEST_F(Set, RunTakesOnlyItsQualifier) {
  subscribe_apart({"--qualifier", "night"});
  replicate(source, target);
  EXPECT_EQ(row_counts(), "2|0");
  source.run("DELETE FROM item");
  replicate(source, target, {"--qualifier", "night"});
  EXPECT_EQ(row_counts(), "2|1");
}

TEST_F(Set, RunCanTakeOneSet) {
  subscribe_apart();
  replicate(source, target, {"--set", "suppliers"});
  EXPECT_EQ(row_counts(), "0|1");
}

TEST_F(Set, AnInactiveSetIsLeftAlone) {
  subscribe_apart();
  target.run("UPDATE ibmsnap_subs_set SET activate = 0 WHERE set_name = 'items'");
  replicate(source, target);
  EXPECT_EQ(row_counts(), "0|1");
}

TEST_F(Set, ABrokenSetDoesNotStopTheOthers) {
  subscribe_apart();
  replicate(source, target);
  target.run("DROP TABLE item");
  source.run("DELETE FROM item; DELETE FROM supplier");
  EXPECT_TRUE(exits(try_replicate(source, target), 1, {"item"}));
  EXPECT_TRUE(same_rows(source, target, "supplier"));
}

TEST_F(Set, OneTargetTakesSetsFromSeveralSources) {
  Database other;
  other.run("CREATE TABLE till (id int PRIMARY KEY); INSERT INTO till VALUES (1)");
  register_tables(other);
  subscribe(other, target, {"--all"}, "tills");
  capture_once(other);
  mirror(source, target);
  EXPECT_TRUE(same_tables(source, target));
  EXPECT_TRUE(same_tables(other, target));

  EXPECT_TRUE(
      exits(subscribe_command(other, target, {"till", "--into", "till2"}).run(), 2, {"main"}));
}

TEST_F(Set, TargetsWithTheSameAddressAreToldApart) {
  const Scratch first;
  const Scratch second;
  const std::string address = "sqlite:shop.db";
  for (const Scratch* folder : {&first, &second}) {
    subscribe_command(source, address).in_folder(folder->path()).must();
  }
  EXPECT_EQ(source.number("SELECT count(DISTINCT target_server) FROM asn.ibmsnap_prune_set"), 2);
}

TEST_F(Set, ClearingTheSynchpointForcesARefresh) {
  mirror(source, target);
  target.run(
      "DELETE FROM item;"
      "UPDATE ibmsnap_subs_set SET lastsuccess = NULL, synchpoint = NULL, synchtime = NULL");
  replicate(source, target);
  EXPECT_TRUE(same_tables(source, target));
}

TEST_F(Set, DisableRefreshStopsASetThatNeedsOne) {
  mirror(source, target);
  source.run("UPDATE asn.ibmsnap_register SET disable_refresh = 1 WHERE source_table = 'item'");
  target.run("UPDATE ibmsnap_subs_set SET lastsuccess = NULL, synchpoint = NULL, synchtime = NULL");
  EXPECT_TRUE(exits(try_replicate(source, target), 1, {"item", "disable_refresh"}));
  EXPECT_EQ(row_counts(), "2|1");
}

TEST_F(Set, RefreshLaterOnlyFlagsTheNamedTable) {
  mirror(source, target);
  target.run("DELETE FROM item; DELETE FROM supplier");
  apply_command(target, {"refresh", "--set", "main", "item", "--later"}).must();
  EXPECT_EQ(row_counts(), "0|0");
  replicate(source, target);
  EXPECT_EQ(row_counts(), "2|0");
}

TEST_F(Set, UnsubscribingATableKeepsItsRowsAndItsSiblings) {
  mirror(source, target);
  apply_command(target, {"unsubscribe", "--set", "main", "item"}).must();
  source.run("DELETE FROM item; DELETE FROM supplier");
  replicate(source, target);
  EXPECT_EQ(row_counts(), "2|0");
  EXPECT_EQ(source.text("SELECT source_table FROM asn.ibmsnap_pruncntl"), "supplier");
}

TEST_F(Set, UnsubscribingASetRemovesItsControlRowsAtBothEnds) {
  mirror(source, target);
  subscribe(source, target, {"item", "--into", "spare", "--refresh-only"}, "other");
  apply_command(target, {"unsubscribe", "--set", "main"}).must();
  for (const char* table : {"subs_set", "subs_membr", "subs_cols"}) {
    EXPECT_EQ(target.count(target.control(table) + " WHERE set_name = 'main'"), 0) << table;
  }
  EXPECT_EQ(source.count("asn.ibmsnap_pruncntl") + source.count("asn.ibmsnap_prune_set"), 0);
  EXPECT_EQ(row_counts(), "2|1");
}

}  // namespace
}  // namespace harness
