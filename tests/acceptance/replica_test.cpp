// Replicas take writes, and the master wins their conflicts.

#include <thread>
#include "tests/acceptance/tills.hpp"

namespace harness {
namespace {

struct Replicas : EveryTill {};
ON_REPLICA_PAIRS(Replicas);

SLOW(Replicas, CarryChangesBothWaysAndToEachOtherWithoutEchoes);
TEST_P(Replicas, CarryChangesBothWaysAndToEachOtherWithoutEchoes) {
  Database other(Engine::Sqlite);
  begin();
  make_replica(master, other);
  till.run(
      "INSERT INTO customer VALUES (10, 'Cy'); INSERT INTO sale VALUES (10, 10, 'first'); UPDATE "
      "goods SET stock = 9 WHERE id = 1; DELETE FROM goods WHERE id = 2; UPDATE customer SET id = "
      "20 WHERE id = 2");
  master.run("UPDATE goods SET stock = 29 WHERE id = 3");
  converge(master, {&till, &other});
  EXPECT_EQ(stock(), "1|9\n3|29");
  EXPECT_EQ(master.text("SELECT id FROM customer ORDER BY id"), "1\n10\n20");
  EXPECT_TRUE(same_tables(master, till));
  EXPECT_TRUE(same_tables(master, other));
  EXPECT_EQ(conflict_list(master), "");
  const std::string written = "SELECT sum(set_inserted), sum(set_updated), sum(set_deleted) FROM " +
                              till.control("applytrail") +
                              " WHERE full_refresh = 'N' AND whos_on_first = ";
  EXPECT_EQ(till.text(written + "'S'"), "0|1|0");
  EXPECT_EQ(till.text(written + "'F'"), "2|2|1");
  EXPECT_EQ(master.count(cd_table(master, "sale") + " WHERE ibmsnap_operation <> 'I'"), 0);
}

PARAMETER_MATTERS(Replicas, LoseEveryKindOfConflictToTheMaster, sqlite_to_postgresql);
SLOW(Replicas, LoseEveryKindOfConflictToTheMaster);
TEST_P(Replicas, LoseEveryKindOfConflictToTheMaster) {
  begin();
  master.run(
      "UPDATE goods SET stock = 11 WHERE id = 1; DELETE FROM goods WHERE id = 2; UPDATE goods SET "
      "stock = 31 WHERE id = 3; INSERT INTO goods VALUES (4, 'oil', 1, 1), (5, 'jam', 1, 1); "
      "DELETE FROM customer WHERE id = 2");
  for (const char* statement :
       {"UPDATE goods SET stock = 11 WHERE id = 1", "UPDATE goods SET stock = 19 WHERE id = 2",
        "DELETE FROM goods WHERE id = 3", "INSERT INTO goods VALUES (4, 'figs', 2, 2)",
        "INSERT INTO goods VALUES (6, 'jam', 2, 2)", "INSERT INTO sale VALUES (1, 2, 'orphan')",
        "INSERT INTO goods VALUES (7, 'air', -1, 0)", "DELETE FROM customer WHERE id = 2",
        "INSERT INTO goods VALUES (8, 'nuts', 8, 8)"})
    run_apart(till, statement);
  settle();
  EXPECT_EQ(stock(), "1|11\n3|31\n4|1\n5|1\n8|8");
  EXPECT_EQ(conflict_list(master),
            "update-update rejected\nupdate-delete rejected\ndelete-update rejected\ninsert-insert "
            "rejected\nunique rejected\nforeign-key rejected\nvalue rejected");
  EXPECT_EQ(till.number("SELECT sum(set_rejected_trxs) FROM " + till.control("applytrail")), 7);
}

SLOW(Replicas, RejectATransactionWholeAndThoseThatBuiltOnIt);
TEST_P(Replicas, RejectATransactionWholeAndThoseThatBuiltOnIt) {
  begin();
  master.run(
      "UPDATE goods SET stock = 5 WHERE id = 1; INSERT INTO customer VALUES (3, 'of the master')");
  run_transaction(
      till, "UPDATE goods SET stock = 19 WHERE id = 2; UPDATE goods SET stock = 9 WHERE id = 1");
  run_transaction(
      till, "UPDATE goods SET stock = 18 WHERE id = 2; INSERT INTO customer VALUES (4, 'Di')");
  run_transaction(till, "UPDATE goods SET stock = 29 WHERE id = 3");
  run_transaction(till, "INSERT INTO customer VALUES (3, 'of the till')");
  run_transaction(till, "INSERT INTO sale VALUES (1, 3, 'for another')");
  settle();
  EXPECT_EQ(stock(), "1|5\n2|20\n3|29");
  EXPECT_EQ(conflict_list(master),
            "transaction rejected\nupdate-update rejected\ndependent rejected\ntransaction "
            "rejected\ninsert-insert rejected\ndependent rejected");
  EXPECT_EQ(till.text("SELECT ibmsnap_rej_code FROM " + till.control("uow") +
                      " WHERE ibmsnap_rej_code <> '0' ORDER BY ibmsnap_commitseq"),
            "1\n2\n1\n2");

  till.run(
      "UPDATE goods SET stock = 4 WHERE id = 1; INSERT INTO sale VALUES (2, 3, 'for the right "
      "one')");
  settle();
  EXPECT_EQ(master.text("SELECT stock, note FROM goods, sale WHERE goods.id = 1"),
            "4|for the right one");
}

SLOW(Replicas, SettleAnUpdateAgainstADelete);
// Both sides agree, the losing change is recorded, and further cycles move nothing.
TEST_P(Replicas, SettleAnUpdateAgainstADelete) {
  master.run(
      "CREATE TABLE stall (id int PRIMARY KEY, rent int); INSERT INTO stall VALUES (1, 10), (2, "
      "10)");
  begin();
  master.run("UPDATE stall SET rent = 15 WHERE id = 1; DELETE FROM stall WHERE id = 2");
  till.run("DELETE FROM stall");
  settle();
  EXPECT_EQ(till.text("SELECT * FROM stall"), "1|15");
  EXPECT_TRUE(conflict_list(master).starts_with("delete-update rejected"));
  const auto activity = [this] {
    return master.count(master.control("conflicts")) + till.count(till.control("applytrail"));
  };
  const long before = activity();
  exchange(master, till);
  exchange(master, till);
  EXPECT_EQ(activity(), before);
}

SLOW(Replicas, HoldAFilteredPart);
TEST_P(Replicas, HoldAFilteredPart) {
  begin();
  subscribe(master, till, {"goods", "--where", "stock < 25"});
  converge(master, {&till});
  run_apart(till,
            "UPDATE goods SET stock = 40 WHERE id = 1; INSERT INTO goods VALUES (4, 'oil', 4, 1)");
  run_apart(till, "INSERT INTO goods VALUES (3, 'hidden', 1, 1)");
  converge(master, {&till});
  EXPECT_EQ(stock(), "1|40\n2|20\n3|30\n4|4");
  EXPECT_EQ(till.text("SELECT id FROM goods ORDER BY id"), "2\n4");
  EXPECT_EQ(conflict_list(master), "insert-insert rejected");
  master.run("UPDATE goods SET stock = 3 WHERE id = 3");
  converge(master, {&till});
  EXPECT_EQ(till.text("SELECT name FROM goods WHERE id = 3"), "salt");
}

TEST_P(Replicas, NeverOverwriteAWriteMadeDuringACycle) {
  begin();
  master.run("UPDATE goods SET stock = 11 WHERE id = 1");
  capture_once(master);
  Process cycle =
      apply_command(till, {"run", "--once"}).with_fault("apply-after-read:stop").start();
  cycle.wait_until_frozen();
  till.run("UPDATE goods SET stock = 7 WHERE id = 1");
  cycle.signal(SIGCONT);
  EXPECT_TRUE(exits(cycle.wait(), 0));
  if (conflict_list(master).empty()) {
    EXPECT_EQ(till.text("SELECT stock FROM goods WHERE id = 1"), "7");
  }
  settle();
  EXPECT_EQ(conflict_list(master), "update-update rejected");
  EXPECT_TRUE(mentions(master.text("SELECT replica_image FROM " + master.control("conflicts")),
                       {R"("stock":"7")"}));
}

TEST_P(Replicas, CatchUpInBothDirectionsBesideDaemons) {
  begin();
  const Process at_master = capture_command(master, {"run"}).start();
  const Process at_till = capture_command(till, {"run"}).start();
  master.run("UPDATE goods SET stock = 11 WHERE id = 1");
  run_apart(till, "UPDATE goods SET stock = 9 WHERE id = 1");
  run_apart(till, "UPDATE goods SET stock = 19 WHERE id = 2");
  catch_up(till);
  EXPECT_EQ(stock(), "1|11\n2|19\n3|30");
  EXPECT_TRUE(same_tables(master, till));

  const Process daemon = apply_command(till, {"run"}).start();
  run_apart(till, "UPDATE goods SET stock = 29 WHERE id = 3");
  EXPECT_TRUE(eventually([&] { return stock().ends_with("3|29"); }));
  master.run("UPDATE goods SET stock = 28 WHERE id = 3");
  catch_up(till);
  EXPECT_TRUE(same_tables(master, till));
}

SLOW(Replicas, FollowTheMastersColumnsWithChangesPending);
TEST_P(Replicas, FollowTheMastersColumnsWithChangesPending) {
  begin();
  till.run("UPDATE goods SET stock = 9 WHERE id = 1");
  master.run(
      "ALTER TABLE customer RENAME COLUMN name TO title; ALTER TABLE goods ADD COLUMN shelf int");
  till.run("UPDATE customer SET name = 'Al' WHERE id = 1");
  converge(master, {&till});
  till.run(
      "UPDATE goods SET shelf = 3 WHERE id = 2; UPDATE customer SET name = 'Bea' WHERE id = 2");
  converge(master, {&till});
  EXPECT_TRUE(same_rows(master, till, "goods"));
  EXPECT_EQ(master.text("SELECT stock, shelf FROM goods WHERE id < 3 ORDER BY id"), "9|NULL\n20|3");
  EXPECT_EQ(master.text("SELECT title FROM customer ORDER BY id"), "Al\nBea");
  EXPECT_EQ(conflict_list(master), "");
}

SLOW(Tills, KeepADaysWorkApartFromItsOneConflict);
TEST_F(Tills, KeepADaysWorkApartFromItsOneConflict) {
  begin();
  master.run("UPDATE goods SET stock = 5 WHERE id = 1");
  for (const std::string rows : {"id = 1", "id = 1", "id > 1"}) {
    till.run("UPDATE goods SET stock = stock - 2 WHERE " + rows);
    std::this_thread::sleep_for(1050ms);
  }
  settle();
  EXPECT_EQ(stock(), "1|5\n2|18\n3|28");
  EXPECT_EQ(conflict_list(master), "update-update rejected\ndependent rejected");
}

SLOW(Tills, OverwriteTheMasterWithoutDetection);
TEST_F(Tills, OverwriteTheMasterWithoutDetection) {
  begin();
  master.run(
      "UPDATE asn.ibmsnap_register SET conflict_level = 0 WHERE source_table = 'goods'; UPDATE "
      "goods SET stock = 5, price = 3 WHERE id = 1; DELETE FROM goods WHERE id = 2");
  till.run("UPDATE goods SET stock = stock - 1");
  settle();
  EXPECT_EQ(master.text("SELECT stock, price FROM goods ORDER BY id"), "9|3.00\n19|1.25\n29|0.75");
  EXPECT_EQ(conflict_list(master), "");
}

SLOW(Tills, GetWhatTheMasterMakesOfTheirRows);
TEST_F(Tills, GetWhatTheMasterMakesOfTheirRows) {
  master.run(
      "ALTER TABLE goods ADD worth numeric GENERATED ALWAYS AS (stock * price) STORED; CREATE "
      "TABLE seen (n serial PRIMARY KEY, name text);"
      "CREATE FUNCTION shout() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN IF NEW.name = 'no' THEN "
      "RAISE 'not that'; END IF; NEW.name := upper(NEW.name); INSERT INTO seen (name) VALUES "
      "(NEW.name); RETURN NEW; END$$;"
      "CREATE TRIGGER shout BEFORE INSERT OR UPDATE ON customer FOR EACH ROW EXECUTE FUNCTION "
      "shout()");
  begin({"--keys-apart"});
  run_apart(
      till,
      "UPDATE customer SET name = 'al' WHERE id = 1; UPDATE goods SET price = 2.499 WHERE id = 1; "
      "INSERT INTO customer VALUES (3, 'no'); UPDATE customer SET name = 'alf' WHERE id = 1");
  // The replica writes again before it hears what became of those.
  EXPECT_TRUE(
      exits(apply_command(till, {"run", "--once"}).with_fault("upload-after-commit:kill").run(),
            kKilled));
  run_apart(
      till,
      "UPDATE goods SET stock = 2 WHERE id = 1; UPDATE customer SET name = 'alfie' WHERE id = 1");
  settle();
  EXPECT_EQ(till.text("SELECT price, worth FROM goods WHERE id = 1"), "2.5|5.00");
  EXPECT_EQ(till.text("SELECT name FROM seen ORDER BY n"), "AL\nALF\nALFIE");
  EXPECT_EQ(conflict_list(master), "value rejected");
}

TEST_F(Tills, HaveValuesRejectedThatTheMasterCannotHold) {
  master.run("CREATE TABLE card (id uuid PRIMARY KEY, issued date)");
  begin();
  run_apart(
      till,
      "UPDATE goods SET stock = 'many' WHERE id = 1; UPDATE goods SET stock = X'00' WHERE id = 2; "
      "UPDATE goods SET name = 'a' || char(0) || 'b' WHERE id = 3;"
      "UPDATE customer SET name = 'a name that is far too long' WHERE id = 1; UPDATE customer SET "
      "name = CAST(X'C328' AS TEXT) WHERE id = 2;"
      "INSERT INTO card VALUES ('no uuid', NULL); INSERT INTO card VALUES "
      "('A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11', "
      "'2030-1-2')");
  settle();
  EXPECT_EQ(master.count("asn.ibmsnap_conflicts WHERE conflict_type = 'value'"), 6);
  EXPECT_EQ(till.text("SELECT * FROM card"), "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11|2030-01-02");
  EXPECT_TRUE(exits(apply_command(till, {"conflicts"}).run(), 0, {"many", "6 conflicts"}));
}

SLOW(Tills, KeepALargeTransactionWhole);
TEST_F(Tills, KeepALargeTransactionWhole) {
  begin();
  const std::string many =
      "WITH RECURSIVE n (i) AS (SELECT 100 UNION ALL SELECT i + 1 FROM n WHERE i < 12099) INSERT "
      "INTO customer SELECT i, 'x' FROM n";
  master.run("UPDATE goods SET stock = 5 WHERE id = 1");
  till.run("UPDATE goods SET stock = 29 WHERE id = 3");
  run_transaction(till, many + "; UPDATE goods SET stock = 9 WHERE id = 1");
  settle();
  EXPECT_EQ(master.count("customer"), 2);
  EXPECT_EQ(master.count("asn.ibmsnap_conflicts"), 12001);
  run_transaction(till, many + "; INSERT INTO sale VALUES (1, 100, 'kept')");
  settle();
  EXPECT_EQ(master.count("customer"), 12002);
  EXPECT_EQ(stock(), "1|5\n2|20\n3|29");
}

SLOW(Tills, GiveTheMastersHistoryEveryChangeInOrder);
TEST_F(Tills, GiveTheMastersHistoryEveryChangeInOrder) {
  Database archive(Engine::Sqlite);
  begin();
  subscribe(master, archive, {"goods", "--as", "ccd"});
  replicate(master, archive);
  till.run(
      "UPDATE goods SET stock = 9 WHERE id = 1; UPDATE goods SET stock = 19 WHERE id = 2; UPDATE "
      "goods SET stock = 8 WHERE id = 1");
  settle();
  replicate(master, archive);
  EXPECT_EQ(archive.text("SELECT stock FROM goods ORDER BY ibmsnap_commitseq, ibmsnap_intentseq"),
            "9\n19\n8");
}

SLOW(Tills, IgnoreAnInternalCcd);
TEST_F(Tills, IgnoreAnInternalCcd) {
  begin();
  subscribe(master, master, {"goods", "--as", "ccd", "--into", "inner_ccd"});
  replicate(master, master);
  master.run("UPDATE goods SET stock = 11 WHERE id = 1");
  exchange(master, till);
  EXPECT_TRUE(same_rows(master, till, "goods"));
}

SLOW(Tills, CanBeMastersThemselves);
TEST_F(Tills, CanBeMastersThemselves) {
  Database laptop(Engine::Sqlite);
  begin();
  subscribe(till, laptop, {"--all", "--as", "replica"});
  exchange(till, laptop);
  laptop.run("UPDATE goods SET stock = 9 WHERE id = 1");
  exchange(till, laptop);
  laptop.run("UPDATE goods SET stock = 19 WHERE id = 2");
  master.run("UPDATE goods SET stock = 21 WHERE id = 2");
  exchange(till, laptop);
  settle();
  converge(till, {&laptop});
  EXPECT_EQ(stock(), "1|9\n2|21\n3|30");
  EXPECT_TRUE(same_tables(master, laptop));
}

SLOW(Tills, HaveTheirUniqueValuesSwappedAndFreed);
TEST_F(Tills, HaveTheirUniqueValuesSwappedAndFreed) {
  begin();
  till.run("CREATE UNIQUE INDEX by_name ON goods (name)");
  settle();
  master.run(
      "UPDATE goods SET name = 'x' WHERE id = 1; UPDATE goods SET name = 'tea' WHERE id = 2; "
      "UPDATE goods SET name = 'rice' WHERE id = 1; INSERT INTO goods VALUES (4, 'oil', 1, 1)");
  capture_once(master);
  Process cycle =
      apply_command(till, {"run", "--once"}).with_fault("apply-after-read:stop").start();
  cycle.wait_until_frozen();
  till.run("INSERT INTO goods VALUES (5, 'oil', 1, 1)");
  cycle.signal(SIGCONT);
  EXPECT_TRUE(exits(cycle.wait(), 0));
  EXPECT_TRUE(same_tables(master, till));
  EXPECT_EQ(conflict_list(master), "unique rejected");
}

}  // namespace
}  // namespace harness
