// While a table follows a schema change that needs a refresh, a reader sees the old table or the
// new one. Each run is killed at a fault point, which shows what a reader could have seen there.

#include "tests/faults/ledger.hpp"

namespace harness {
namespace {

struct Reshape : EveryTarget {
  void begin(const Words& flags = {"--all"}) {
    source.run(
        "CREATE TABLE item (code text PRIMARY KEY, price text, shelf int NOT NULL);"
        "CREATE TABLE tally (id int PRIMARY KEY, n int);"
        "INSERT INTO item VALUES ('1', 'low', 7), ('2', 'high', 7); INSERT INTO tally VALUES (1, "
        "0)");
    register_tables(source);
    subscribe(source, target, flags);
    replicate(source, target);
    target.run(
        "ALTER TABLE item ADD note varchar(9); UPDATE item SET note = 'mine' WHERE code = '1';"
        "CREATE INDEX by_note ON item (note); CREATE VIEW priced AS SELECT code, price FROM item");
    tables = target.tables();
  }

  void migrate(const std::string& alteration) {
    source.run("BEGIN; ALTER TABLE item " + alteration + "; UPDATE tally SET n = n + 1; COMMIT");
    capture_once(source);
  }

  std::string seen() {
    const bool has_tally = target.has_table("tally");
    return join(target.columns("item"), ",") + "\n" +
           target.text("SELECT * FROM item ORDER BY code") +
           (has_tally ? "\n" + target.text("SELECT n FROM tally") : "");
  }

  void expect_kills_to_change_nothing(const Words& points) {
    const std::string before = seen();
    for (const std::string& point : points) {
      kill_at(point, once);
      EXPECT_EQ(seen(), before) << point;
    }
  }

  // The last kill comes after the commit. On MariaDB the original table has yet to come back then.
  void expect_kills_to_show(const std::string& point, const std::string& query,
                            const std::string& rows) {
    const Words on_return = {"swap-before-return", "swap-after-return"};
    for (const std::string& each : Words{point} + (is_mariadb() ? on_return : Words())) {
      kill_at(each, once);
      EXPECT_EQ(target.text(query), rows) << each;
    }
    await_no_sessions(target);
    replicate(source, target);
    EXPECT_EQ(target.text(query), rows);
    EXPECT_EQ(target.tables(), tables);
    EXPECT_EQ(target.text("SELECT price FROM priced ORDER BY code"),
              source.text("SELECT price FROM item ORDER BY code"));
    target.run(is_mariadb() ? "DROP INDEX by_note ON item" : "DROP INDEX by_note");
  }

  static bool is_mariadb() { return GetParam() == Engine::MariaDb; }

  const std::string retype =
      "ALTER price TYPE int USING length(price), ALTER code TYPE int USING code::int, "
      "ADD floor int NOT NULL DEFAULT 5";
  const Command once = apply_command(target, {"run", "--once"});
  Words tables;
};
ON_ANY_ENGINE(Reshape);

TEST_P(Reshape, OfAWholeSetShowsTypesAndRowsTogether) {
  begin({"item"});
  migrate(retype);
  expect_kills_to_change_nothing({"apply-after-ddl", "refresh-after-snapshot", "refresh-batch",
                                  "refresh-after-ddl", "refresh-before-commit"});
  expect_kills_to_show("refresh-after-commit",
                       "SELECT code, price, floor, note FROM item ORDER BY code",
                       "1|3|5|mine\n2|4|5|NULL");
}

TEST_P(Reshape, OfOneMemberWaitsForItsSiblingsAndForFurtherChanges) {
  begin();
  migrate("ADD floor int; UPDATE item SET floor = 5; ALTER TABLE item ALTER floor SET NOT NULL");
  expect_kills_to_change_nothing({"refresh-after-commit"});
  // The old rows have no values for the new key.
  migrate(
      "ALTER price TYPE int USING length(price), DROP CONSTRAINT item_pkey, "
      "ADD PRIMARY KEY (floor, code)");
  // The copy misses this row, which therefore comes as a change in the transaction that shows it.
  await_no_sessions(target);
  Process copying = once.with_fault("refresh-after-snapshot:stop").start();
  copying.wait_until_frozen();
  source.run("INSERT INTO item VALUES ('3', 9, 7, 6)");
  copying.signal(SIGCONT);
  copying.wait();
  EXPECT_EQ(seen(), "code,price,shelf,note\n1|low|7|mine\n2|high|7|NULL\n0");
  capture_once(source);
  expect_kills_to_change_nothing({"refresh-after-ddl", "apply-before-commit"});
  expect_kills_to_show("apply-after-commit",
                       "SELECT code, price, floor, note, n FROM item, tally ORDER BY code",
                       "1|3|5|mine|2\n2|4|5|NULL|2\n3|9|6|NULL|2");
}

SLOW(Reshape, OfACondensedCcdKeepsItsDeletedRowsAndItsReaders);
TEST_P(Reshape, OfACondensedCcdKeepsItsDeletedRowsAndItsReaders) {
  begin({"item", "--as", "ccd", "--complete", "--condensed"});
  Database reader(Engine::Sqlite);
  subscribe(target, reader, {"item"});
  source.run("INSERT INTO item VALUES ('3', 'gone', 7); DELETE FROM item WHERE code = '3'");
  replicate(source, target);
  catch_up(reader);
  migrate(retype);
  expect_kills_to_change_nothing({"refresh-after-ddl", "refresh-before-commit"});
  await_no_sessions(target);
  replicate(source, target);
  EXPECT_EQ(target.text("SELECT code, ibmsnap_operation, floor, note FROM item ORDER BY code"),
            "1|I|5|mine\n2|I|5|NULL\n3|D|NULL|NULL");
  catch_up(reader);
  EXPECT_TRUE(same_rows(source, reader, "item"));
}

PARAMETER_MATTERS(Reshape, OfARefreshOnlyMemberCanGiveItAnotherTableOfThatName, sqlite);
TEST_P(Reshape, OfARefreshOnlyMemberCanGiveItAnotherTableOfThatName) {
  begin({"item", "--refresh-only"});
  source.run(
      "DROP TABLE item; CREATE TABLE item (id int PRIMARY KEY, code date, price boolean);"
      "INSERT INTO item VALUES (1, '2031-01-01', true), (2, '2031-01-01', NULL)");
  expect_kills_to_change_nothing({"refresh-after-ddl", "refresh-before-commit"});
  await_no_sessions(target);
  once.must();
  EXPECT_TRUE(same_rows(source, target, "item"));
}

using Renewal = OneTarget;

TEST_F(Renewal, GivesTodaysTypesOnlyAtTheUsersOrder) {
  source.run(
      "CREATE TABLE bill (id int PRIMARY KEY, total numeric(6,2));"
      "INSERT INTO bill VALUES (1, 9.5), (2, 100)");
  mirror(source, target);
  target.run(
      "DROP TABLE bill; CREATE TABLE bill (id INTEGER NOT NULL, total TEXT, PRIMARY KEY (id));"
      "INSERT INTO bill VALUES (1, '9.50'), (2, '100.00')");
  const std::string largest = "SELECT id FROM bill ORDER BY total DESC LIMIT 1";
  source.run("ALTER TABLE bill ADD paid int DEFAULT 0");
  replicate(source, target);
  EXPECT_EQ(target.text(largest), "1");

  refresh_command(target, {"--later"}).must();
  kill_at("refresh-before-commit", apply_command(target, {"run", "--once"}));
  EXPECT_EQ(target.text(largest), "1");
  replicate(source, target);
  EXPECT_EQ(target.text(largest), "2");
  EXPECT_TRUE(exits(validate_command(target).run(), 0, {"equal"}));
}

struct ReshapeOnMariadb : Reshape {};
INSTANTIATE_TEST_SUITE_P(, ReshapeOnMariadb, testing::Values(Engine::MariaDb),
                         testing::PrintToStringParamName());

TEST_P(ReshapeOnMariadb, KeepsTriggersAndForeignKeys) {
  begin({"item", "--fire-triggers"});
  target.run(
      "CREATE UNIQUE INDEX one_note ON item (note);"
      "CREATE TABLE remark (note varchar(9), FOREIGN KEY (note) REFERENCES item (note));"
      "CREATE TRIGGER noted BEFORE UPDATE ON item FOR EACH ROW SET NEW.note = 'changed'");
  migrate(retype);
  replicate(source, target);
  source.run("UPDATE item SET price = 0 WHERE code = 2");
  replicate(source, target);
  target.run("INSERT INTO remark VALUES ('mine'), ('changed')");
  EXPECT_THROW(target.run("INSERT INTO remark VALUES ('none')"), SqlError);
}

TEST_P(ReshapeOnMariadb, FinishesASwapThatFailedAfterItsCommit) {
  begin({"item"});
  migrate(retype);
  kill_at("refresh-after-commit", once);
  const std::string original = target.text(
      "SELECT table_name FROM information_schema.tables WHERE table_schema = database() "
      "AND table_name LIKE 'ibmsnap_original%'");
  target.run("RENAME TABLE item TO ibmsnap_swap" + original.substr(original.rfind('_')) + ", " +
             original + " TO item");
  await_no_sessions(target);
  replicate(source, target);
  EXPECT_TRUE(same_rows(source, target, "item"));
  EXPECT_EQ(target.tables(), tables);
}

}  // namespace
}  // namespace harness
