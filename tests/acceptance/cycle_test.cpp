// What one run of Apply does at each kind of target.

#include "tests/acceptance/shop.hpp"

namespace harness {
namespace {

struct Cycle : EveryTarget {
  Cycle() { source.run(std::string(kItems) + kSuppliers); }

  std::string set_field(const std::string& columns) {
    return target.text("SELECT " + columns + " FROM " + target.control("subs_set"));
  }

  std::string last_trail(const std::string& columns) {
    return target.text("SELECT " + columns + " FROM " + target.control("applytrail") +
                       " ORDER BY trail_id DESC LIMIT 1");
  }
};
ON_ANY_ENGINE(Cycle);

TEST_P(Cycle, OneCronLineIsAWholeReplicationTheFirstTimeToo) {
  const Command cron = Command{{"sh", "-c",
                                "'" + capture_program({}).words[0] + "' run --once && '" +
                                    apply_program({}).words[0] + "' run --once"}}
                           .with_environment("SYNCHPOINT_SOURCE", source.url())
                           .with_environment("SYNCHPOINT_TARGET", target.url());
  register_tables(source);
  subscribe(source, target);
  cron.must();
  EXPECT_TRUE(same_tables(source, target));

  source.run("UPDATE item SET stock = 0; DELETE FROM supplier; INSERT INTO item VALUES (3)");
  cron.must();
  EXPECT_TRUE(same_tables(source, target));
}

TEST_P(Cycle, IsRecordedInTheSetTheTrailAndThePrunePoint) {
  mirror(source, target);
  EXPECT_EQ(last_trail("apply_qual, set_name, status, full_refresh, set_inserted"),
            "default|main|0|Y|3");

  source.run(
      "INSERT INTO item VALUES (3), (4), (5); UPDATE item SET stock = 0 WHERE id < 3;"
      "DELETE FROM supplier");
  replicate(source, target);
  const std::string synchpoint =
      source.text("SELECT synchpoint FROM asn.ibmsnap_register WHERE global_record = 'Y'");
  EXPECT_EQ(last_trail("status, full_refresh, set_inserted, set_updated, set_deleted, synchpoint"),
            "0|N|3|2|1|" + synchpoint);
  EXPECT_EQ(set_field("status, synchpoint"), "0|" + synchpoint);
  EXPECT_EQ(source.text("SELECT target_server, synchpoint FROM asn.ibmsnap_prune_set"),
            target.text("SELECT target_id FROM " + target.control("target")) + "|" + synchpoint);
}

TEST_P(Cycle, AFailureLeavesEveryTableAndTheSynchpointAsTheyWere) {
  target.run("CREATE TABLE supplier (id int PRIMARY KEY, town text, CHECK (id < 5))");
  mirror(source, target);
  const std::string before = set_field("synchpoint");
  source.run("DELETE FROM item; INSERT INTO supplier VALUES (7, 'York')");

  EXPECT_TRUE(exits(try_replicate(source, target), 1, {"supplier"}));
  EXPECT_EQ(target.count("item"), 2);
  EXPECT_EQ(set_field("status, synchpoint"), "-1|" + before);
  EXPECT_TRUE(mentions(last_trail("status, apperrm"), {"-1|", "supplier"}));
  EXPECT_EQ(source.text("SELECT synchpoint FROM asn.ibmsnap_prune_set"), before);
}

SLOW(Cycle, ManyRowsOfEachOperationPassInBatches);
TEST_P(Cycle, ManyRowsOfEachOperationPassInBatches) {
  mirror(source, target);
  source.run("INSERT INTO item SELECT g, md5(g::text), g FROM generate_series(3, 30000) g");
  replicate(source, target);
  source.run("UPDATE item SET stock = -stock WHERE id % 2 = 0; DELETE FROM item WHERE id % 3 = 0");
  replicate(source, target);
  EXPECT_TRUE(same_tables(source, target));
}

TEST_P(Cycle, AMemberAddedToALoadedSetIsCopiedWithoutItsSiblings) {
  register_tables(source);
  subscribe(source, target, {"item"});
  replicate(source, target);
  target.run("UPDATE item SET name = 'not copied again' WHERE id = 1");
  source.run("DELETE FROM item WHERE id = 2");
  subscribe(source, target, {"supplier"});
  source.run("INSERT INTO supplier VALUES (2, 'York')");
  replicate(source, target);

  EXPECT_TRUE(same_rows(source, target, "supplier"));
  EXPECT_EQ(target.text("SELECT id, name FROM item"), "1|not copied again");
}

TEST_P(Cycle, RefreshRestoresADamagedCopyWithoutCapture) {
  mirror(source, target);
  target.run("DELETE FROM item WHERE id = 1; INSERT INTO supplier VALUES (9, 'Nowhere')");
  source.run("UPDATE item SET stock = stock + 1");
  apply_command(target, {"refresh", "--set", "main"}).must();
  EXPECT_TRUE(same_tables(source, target));

  source.run("UPDATE item SET stock = stock + 1");
  replicate(source, target);
  EXPECT_TRUE(same_tables(source, target));
}

}  // namespace
}  // namespace harness
