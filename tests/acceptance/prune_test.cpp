// CD and UOW rows go once every set that reads them has applied them, and no sooner.

#include "tests/acceptance/shop.hpp"

namespace harness {
namespace {

struct Prune : OneTarget {
  Prune() {
    source.run(std::string(kItems) + kSuppliers);
    mirror(source, target);
  }

  void prune() { capture_command(source, {"prune"}).must(); }
  std::string kept_items() { return changes(source, "item", "id"); }

  Database laggard{Engine::Sqlite};
};

TEST_F(Prune, ALaggingTargetKeepsItsRowsUntilItHasAppliedThem) {
  mirror(source, laggard);
  source.run("INSERT INTO item VALUES (3)");
  replicate(source, laggard);
  source.run("INSERT INTO item VALUES (4)");
  replicate(source, target);
  prune();
  EXPECT_EQ(kept_items(), "I|4");

  replicate(source, laggard);
  prune();
  EXPECT_EQ(kept_items(), "");
  EXPECT_EQ(source.count("asn.ibmsnap_uow"), 0);
  EXPECT_TRUE(same_tables(source, laggard));
  EXPECT_EQ(refresh_count(laggard), 1);
}

TEST_F(Prune, ALaggingSetHoldsBackOnlyTheTablesThatItReads) {
  subscribe(source, laggard, {"supplier"});
  replicate(source, laggard);
  source.run("DELETE FROM item; DELETE FROM supplier");
  replicate(source, target);
  prune();
  EXPECT_EQ(kept_items(), "");
  EXPECT_EQ(source.count(cd_table(source, "supplier") +
                         " JOIN asn.ibmsnap_uow USING (ibmsnap_commitseq)"),
            1);
}

TEST_F(Prune, RecordsHowFarItWent) {
  source.run("INSERT INTO item VALUES (3)");
  replicate(source, target);
  const long last = source.number("SELECT ibmsnap_commitseq FROM " + cd_table(source, "item"));
  prune();
  const long oldest = source.number(
      "SELECT cd_old_synchpoint FROM asn.ibmsnap_register WHERE source_table = 'item'");
  EXPECT_GE(oldest, last);
  EXPECT_LE(oldest, target.number("SELECT synchpoint FROM ibmsnap_subs_set"));
}

TEST_F(Prune, UnsubscribingReleasesTheRowsOfALaggingSet) {
  mirror(source, laggard);
  source.run("INSERT INTO item VALUES (3)");
  replicate(source, target);
  apply_command(laggard, {"unsubscribe", "--set", "main"}).must();
  prune();
  EXPECT_EQ(kept_items(), "");
}

TEST_F(Prune, RunOncePrunesUnlessToldNotTo) {
  source.run("INSERT INTO item VALUES (3)");
  replicate(source, target);
  capture_command(source, {"run", "--once", "--no-prune"}).must();
  EXPECT_EQ(kept_items(), "I|3");
  capture_command(source, {"run", "--once"}).must();
  EXPECT_EQ(kept_items(), "");
}

TEST_F(Prune, TheDaemonPrunesAtTheIntervalInCapparms) {
  source.run("UPDATE asn.ibmsnap_capparms SET prune_interval = 1");
  const Process capture = capture_command(source, {"run"}).start();
  for (const char* id : {"3", "4"}) {
    source.run(std::string("INSERT INTO item VALUES (") + id + ")");
    catch_up(target);
    EXPECT_TRUE(eventually([&] { return kept_items().empty(); }, 8s));  // the default is 10 s
  }
  EXPECT_TRUE(same_tables(source, target));
}

TEST_F(Prune, WithTheIntervalOffItWorksOnDemandBesideTheDaemon) {
  source.run("UPDATE asn.ibmsnap_capparms SET prune_interval = 1");
  Process capture = capture_command(source, {"run", "--no-prune"}).start();
  source.run("INSERT INTO item VALUES (3)");
  catch_up(target);
  EXPECT_TRUE(throughout(2s, [&] { return kept_items() == "I|3"; }));

  prune();
  EXPECT_EQ(kept_items(), "");
  EXPECT_TRUE(capture.running());
}

SLOW(PrunedRows, LeaveTheirSpaceToLaterOnes);
// On a server of its own, since anyone's open transaction would keep the rows' space in use.
TEST(PrunedRows, LeaveTheirSpaceToLaterOnes) {
  const Server server(Engine::Postgres, {"autovacuum=off"});
  Database source(server);
  Database target(Engine::Sqlite);
  source.run(
      "CREATE TABLE meter AS SELECT g AS id, text '' AS reading FROM generate_series(1, 5000) g;"
      "ALTER TABLE meter ADD PRIMARY KEY (id)");
  mirror(source, target);
  std::vector<long> sizes;
  for (int round = 0; round < 4; ++round) {
    source.run("UPDATE meter SET reading = md5(reading || id) || md5(id || reading)");
    replicate(source, target);
    capture_command(source, {"prune"}).must();
    sizes.push_back(source.number("SELECT pg_table_size('asn.ibmsnap_packs')"));
  }
  EXPECT_LT(sizes.back(), sizes.front() * 3 / 2);
}

TEST_F(Prune, WorksUnderSomeoneElsesPublicationOfAllTables) {
  source.run("CREATE PUBLICATION theirs FOR ALL TABLES");
  source.run("INSERT INTO item VALUES (3)");
  replicate(source, target);
  prune();
  EXPECT_EQ(kept_items(), "");
  EXPECT_TRUE(same_tables(source, target));
}

}  // namespace
}  // namespace harness
