// Replicas under kills, restores and gaps.

#include <future>

#include "tests/acceptance/tills.hpp"

namespace harness {
namespace {

struct KilledTills : EveryTill {};
ON_REPLICA_PAIRS(KilledTills);

SLOW_SUITE(KilledTills);

TEST_P(KilledTills, ApplyEachDirectionExactlyOnce) {
  resolve_goods_by("additive:stock");
  long rounds = 0;
  for (const char* point :
       {"upload-after-read", "apply-rows", "upload-before-commit", "upload-after-commit",
        "correction-before-commit", "correction-after-commit", "apply-before-commit",
        "apply-after-commit"}) {
    const std::string name = quote_text(std::to_string(++rounds));
    master.run("UPDATE goods SET stock = stock + 100 WHERE id < 3; UPDATE customer SET name = " +
               name + " WHERE id = 1");
    run_apart(till,
              "UPDATE goods SET stock = stock + 1 WHERE id = 1;"
              "UPDATE customer SET name = 'loser' WHERE id = 1");
    capture_once(master);
    capture_once(till);
    EXPECT_TRUE(
        exits(apply_command(till, {"run", "--once"}).with_fault(std::string(point) + ":kill").run(),
              kKilled))
        << point;
    exchange(master, till);
  }
  settle();
  EXPECT_EQ(master.number("SELECT stock FROM goods WHERE id = 1"), 10 + 101 * rounds);
  EXPECT_EQ(master.count(master.control("conflicts") + " WHERE outcome = 'rejected'"), rounds);
  EXPECT_EQ(till.number("SELECT sum(set_rejected_trxs) FROM " + till.control("applytrail")),
            rounds);
}

TEST_P(KilledTills, StopAfterAColdStartUntilTheGapIsAccepted) {
  begin();
  capture_command(till, {"run", "--once", "--cold"}).must();
  till.run("UPDATE goods SET stock = 9 WHERE id = 1");
  EXPECT_TRUE(exits(try_exchange(master, till), 1, {"cold started", "--accept-gap"}));
  apply_command(till, {"resume", "--set", "main", "--accept-gap"}).must();
  settle();
  EXPECT_EQ(stock(), "1|9\n2|20\n3|30");
}

SLOW(Tills, ThatWereRestoredUploadNothingTwice);
TEST_F(Tills, ThatWereRestoredUploadNothingTwice) {
  resolve_goods_by("additive:stock");
  till.run("UPDATE goods SET stock = stock + 1 WHERE id = 1");
  till.back_up();
  settle();
  till.restore();
  till.run("UPDATE goods SET stock = 77 WHERE id = 2");
  EXPECT_TRUE(exits(try_exchange(master, till), 1, {"gone backwards", "--accept-gap"}));
  apply_command(till, {"resume", "--set", "main", "--accept-gap"}).must();
  settle();
  EXPECT_EQ(stock(), "1|11\n2|20\n3|30");
  EXPECT_TRUE(mentions(till.text("SELECT * FROM " + log_table(till, "goods")), {"77"}));
  till.run("UPDATE goods SET stock = stock + 1 WHERE id = 1");
  settle();
  EXPECT_EQ(stock(), "1|12\n2|20\n3|30");
}

SLOW(Tills, WhoseTableWasRebuiltStopAndKeepWhatWasMissed);
TEST_F(Tills, WhoseTableWasRebuiltStopAndKeepWhatWasMissed) {
  begin();
  till.run(
      "CREATE TABLE c (id INTEGER, name TEXT, PRIMARY KEY (id)); INSERT INTO c SELECT * FROM "
      "customer; DROP TABLE customer; ALTER TABLE c RENAME TO customer; UPDATE customer SET name = "
      "'unseen' WHERE id = 1");
  EXPECT_TRUE(exits(try_exchange(master, till), 1, {"customer", "--accept-gap"}));
  EXPECT_EQ(till.count("customer WHERE name = 'unseen'"), 1);
  apply_command(till, {"resume", "--set", "main", "--accept-gap"}).must();
  settle();
  EXPECT_TRUE(mentions(till.text("SELECT * FROM " + log_table(till, "customer")), {"unseen"}));
}

SLOW(Tills, ThatOutlivedTheMastersRetentionUploadBeforeTheirRefresh);
TEST_F(Tills, ThatOutlivedTheMastersRetentionUploadBeforeTheirRefresh) {
  begin();
  till.run("UPDATE goods SET stock = 9 WHERE id = 1");
  master.run("UPDATE goods SET stock = 21 WHERE id = 2");
  capture_once(master);
  capture_command(master, {"prune", "--retention-limit", "0"}).must();
  settle();
  EXPECT_EQ(stock(), "1|9\n2|21\n3|30");
  EXPECT_EQ(refresh_count(till), 2);
}

SLOW(Tills, KeepTheirChangesHoweverLongTheyAreOffline);
TEST_F(Tills, KeepTheirChangesHoweverLongTheyAreOffline) {
  begin();
  till.run("UPDATE goods SET stock = 9 WHERE id = 1");
  capture_once(till);
  till.run("UPDATE ibmsnap_uow SET ibmsnap_logmarker = '2000-01-01 00:00:00'");
  capture_command(till, {"prune"}).must();
  settle();
  EXPECT_EQ(stock(), "1|9\n2|20\n3|30");
  EXPECT_EQ(till.count(cd_table(till, "goods")), 0);
}

SLOW(Tills, OfARestoredMasterKeepWhatItHasLost);
TEST_F(Tills, OfARestoredMasterKeepWhatItHasLost) {
  begin();
  master.back_up();
  till.run("UPDATE goods SET stock = 77 WHERE id = 1");
  settle();
  master.restore();
  capture_command(master, {"run", "--once", "--cold"}).must();
  EXPECT_TRUE(exits(try_exchange(master, till), 1, {"refresh"}));
  EXPECT_TRUE(exits(refresh_command(till).run(), 1, {"--accept-gap"}));
  apply_command(till, {"resume", "--set", "main", "--accept-gap"}).must();
  settle();
  EXPECT_TRUE(mentions(till.text("SELECT * FROM " + log_table(till, "goods")), {"77"}));
}

struct PostgresqlTill : Tills {
  PostgresqlTill() : Tills(Engine::Sqlite, Engine::Postgres) {}
};

// An update that waited for a deleted row would not see the one that took its place.
TEST_F(PostgresqlTill, LosesNoUpdateThatWaitsForARefresh) {
  begin();
  const Process capture = capture_command(till, {"run"}).start();
  Process refresh = apply_command(till, {"refresh", "--set", "main"})
                        .with_fault("refresh-before-commit:stop")
                        .start();
  refresh.wait_until_frozen();
  auto sale = std::async(std::launch::async, [cashier = till.connect()] {
    return cashier->run("UPDATE goods SET stock = stock - 1 WHERE id = 1 RETURNING stock");
  });
  EXPECT_TRUE(eventually([&] { return till.count("pg_locks WHERE NOT granted") > 0; }));
  refresh.signal(SIGCONT);
  EXPECT_EQ(to_text(sale.get()), "9");
  EXPECT_TRUE(exits(refresh.wait(), 0));
}

}  // namespace
}  // namespace harness
