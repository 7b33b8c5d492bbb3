// A replica's work reaches the master whole and once, or else is reported.

#include <thread>

#include "tests/acceptance/status.hpp"
#include "tests/acceptance/tills.hpp"

namespace harness {
namespace {

using UnmarkedChanges = Tills;

SLOW(UnmarkedChanges, FallTogetherAndAreReportedUntilAcknowledged);
TEST_F(UnmarkedChanges, FallTogetherAndAreReportedUntilAcknowledged) {
  begin();
  till.run("BEGIN; UPDATE goods SET stock = stock - 5 WHERE id = 1");
  std::this_thread::sleep_for(30ms);
  till.run("UPDATE goods SET stock = stock + 5 WHERE id = 2; COMMIT");
  std::this_thread::sleep_for(1100ms);
  till.run("UPDATE goods SET stock = 0 WHERE id = 3");
  master.run("UPDATE goods SET stock = 11 WHERE id = 1");
  settle();
  EXPECT_EQ(stock(), "1|11\n2|20\n3|0");
  EXPECT_TRUE(exits(apply_status(till).run(), 1, {"1 unit rejected"}));
  EXPECT_TRUE(exits(apply_command(till, {"conflicts", "--acknowledge"}).run(), 0,
                    {"2 conflicts acknowledged"}));
  EXPECT_TRUE(exits(apply_status(till).run(), 0));
}

TEST_F(UnmarkedChanges, AddUpOnlyInColumnsThatAreNamed) {
  register_tables(master);
  EXPECT_TRUE(exits(
      subscribe_command(master, till, {"goods", "--as", "replica", "--resolver", "additive"}).run(),
      2, {"additive:stock"}));
}

struct Cascade : EveryTill {
  Cascade() {
    if (master.engine() == Engine::Sqlite) master.run("PRAGMA foreign_keys = ON");
    master.run(
        "CREATE TABLE visit (id int PRIMARY KEY, customer int, FOREIGN KEY (customer) REFERENCES "
        "customer (id) ON DELETE CASCADE);"
        "CREATE TABLE remark (id int PRIMARY KEY, visit int, FOREIGN KEY (visit) REFERENCES visit "
        "(id) ON DELETE SET NULL);"
        "CREATE TABLE secret (id int PRIMARY KEY, customer int, FOREIGN KEY (customer) REFERENCES "
        "customer (id) ON DELETE CASCADE);"
        "INSERT INTO customer VALUES (3, 'Cy'), (4, 'Di'); INSERT INTO visit VALUES (2, 2), (4, "
        "4); INSERT INTO secret VALUES (3, 3)");
    make_replica(master, till, {"customer", "visit", "remark"});
  }
};
ON_REPLICA_PAIRS(Cascade);

SLOW(Cascade, ToARowThatTheReplicaHasNotSeenIsAConflict);
TEST_P(Cascade, ToARowThatTheReplicaHasNotSeenIsAConflict) {
  master.run("INSERT INTO visit VALUES (1, 1); INSERT INTO remark VALUES (2, 2)");
  for (const std::string id : {"1", "2", "3", "4"})
    run_transaction(till, "DELETE FROM customer WHERE id = " + id);
  converge(master, {&till});
  EXPECT_EQ(conflict_list(master), "cascade rejected\ncascade rejected\ncascade rejected");
  EXPECT_EQ(master.text("SELECT id FROM visit ORDER BY id"), "1\n2");
  for (const char* table : {"customer", "visit", "remark"})
    EXPECT_TRUE(same_rows(master, till, table));
}

constexpr const char* kSales =
    "CREATE TABLE sale (id serial PRIMARY KEY, note text); INSERT INTO sale (note) VALUES ('old')";

SLOW(GeneratedKeys, ComeFromASeriesOfEachReplicasOwn);
TEST(GeneratedKeys, ComeFromASeriesOfEachReplicasOwn) {
  Database master;
  Database first;
  Database second;
  master.run(kSales);
  master.run("CREATE TABLE other (id int PRIMARY KEY)");
  make_replica(master, first);
  make_replica(master, second);
  for (int round = 0; round < 2; ++round) {
    for (Database* each : {&master, &first, &second})
      each->run("INSERT INTO sale (note) VALUES ('new')");
    converge(master, {&first, &second});
    first.run("UPDATE asn.ibmsnap_subs_membr SET member_state = 'N' WHERE target_table = 'sale'");
    converge(master, {&first, &second});
  }
  EXPECT_EQ(master.text("SELECT string_agg(id::text, ' ' ORDER BY id) FROM sale"),
            "1 2 3 1010000000 1010000001 1020000000 1020000001");
  EXPECT_EQ(conflict_list(master), "");
}

SLOW(GeneratedKeys, AreOtherwiseTheUsersToKeepApartAndNeverStopTheMaster);
TEST(GeneratedKeys, AreOtherwiseTheUsersToKeepApartAndNeverStopTheMaster) {
  Database master;
  Database till(Engine::Sqlite);
  master.run(kSales);
  register_tables(master);
  EXPECT_TRUE(exits(subscribe_command(master, till, {"--all", "--as", "replica"}).run(), 2,
                    {"--keys-apart"}));
  make_replica(master, till, {"--all", "--keys-apart"});
  till.run("INSERT INTO sale VALUES (2, 'near'), (7, 'near'), (5000000, 'far')");
  converge(master, {&till});
  EXPECT_EQ(master.number("INSERT INTO sale (note) VALUES ('own') RETURNING id"), 8);
}

TEST(GeneratedKeys, OfOtherMastersAreRefused) {
  for (const Engine engine : {Engine::MariaDb, Engine::Sqlite}) {
    Database master(engine);
    Database replica;
    master.run(std::string("CREATE TABLE sale (id INTEGER PRIMARY KEY") +
               (engine == Engine::MariaDb ? " AUTO_INCREMENT)" : ")"));
    register_tables(master);
    EXPECT_TRUE(exits(subscribe_command(master, replica, {"--all", "--as", "replica"}).run(), 2,
                      {"--keys-apart"}));
  }
}

using TriggerAtBothEnds = Tills;

SLOW(TriggerAtBothEnds, StopsTheSetUntilItCountsOnce);
TEST_F(TriggerAtBothEnds, StopsTheSetUntilItCountsOnce) {
  const std::string take = "UPDATE goods SET stock = stock - 2 WHERE id = 1";
  master.run("CREATE FUNCTION take() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN " + take +
             "; RETURN NULL; END$$;"
             "CREATE TRIGGER take AFTER INSERT ON sale FOR EACH ROW EXECUTE FUNCTION take()");
  resolve_goods_by("additive:stock");
  till.run(
      "CREATE TABLE journal (sale int); CREATE TRIGGER noted AFTER INSERT ON sale BEGIN INSERT "
      "INTO journal VALUES (NEW.id); END");
  converge(master, {&till});
  till.run("CREATE TRIGGER take AFTER INSERT ON sale BEGIN " + take +
           "; END; INSERT INTO sale (id) VALUES (1)");
  EXPECT_TRUE(exits(try_exchange(master, till), 1, {"(take)", "a second time"}));
  EXPECT_TRUE(exits(subscribe_command(master, till, {"--all", "--as", "replica"}).run(), 2,
                    {"a second time"}));

  master.run(
      "CREATE OR REPLACE TRIGGER take AFTER INSERT ON sale FOR EACH ROW WHEN "
      "(current_setting('synchpoint.apply', true) IS DISTINCT FROM 'on') EXECUTE FUNCTION take()");
  converge(master, {&till});
  master.run("INSERT INTO sale (id) VALUES (2)");
  converge(master, {&till});
  EXPECT_EQ(stock(), "1|6\n2|20\n3|30");
  EXPECT_TRUE(same_rows(master, till, "goods"));
}

}  // namespace
}  // namespace harness
