// What Capture writes to the CD tables, UOW, REGISTER and RESTART.

#include "tests/acceptance/shop.hpp"

namespace harness {
namespace {

struct Capture : OneTarget {
  void start_capturing(const Words& flags = {}) {
    source.run(kItems);
    register_tables(source, Words{"item"} + flags);
    subscribe(source, target);
    replicate(source, target);
  }

  std::string capture(const std::string& sql, const std::string& columns) {
    source.run(sql);
    capture_once(source);
    return changes(source, "item", columns);
  }

  long global_synchpoint() {
    return source.number("SELECT synchpoint FROM asn.ibmsnap_register WHERE global_record = 'Y'");
  }
};

TEST_F(Capture, RecordsEachKindOfChangeInLogOrder) {
  start_capturing();
  source.run("INSERT INTO item VALUES (3, 'ladle', 30)");
  source.run("UPDATE item SET stock = 9 WHERE id = 1");
  source.run("DELETE FROM item WHERE id = 2");
  EXPECT_EQ(capture("TRUNCATE item", "id, name, stock"),
            "I|3|ladle|30\nU|1|kettle|9\nD|2|NULL|NULL\nT|NULL|NULL|NULL");
}

TEST_F(Capture, RecordsNothingThatWasRolledBack) {
  start_capturing();
  source.run("BEGIN; INSERT INTO item VALUES (3, 'lost', 0); ROLLBACK");
  EXPECT_EQ(capture("BEGIN; INSERT INTO item VALUES (4, 'kept', 0);"
                    "SAVEPOINT s; DELETE FROM item; ROLLBACK TO s; COMMIT",
                    "id"),
            "I|4");
}

TEST_F(Capture, OrdersTransactionsByTheirCommits) {
  start_capturing();
  const auto slow = source.connect();
  slow->run("BEGIN; INSERT INTO item VALUES (3, 'began first', 0)");
  source.run("INSERT INTO item VALUES (4, 'committed first', 0)");
  slow->run("COMMIT");
  capture_once(source);
  EXPECT_EQ(changes(source, "item", "id"), "I|4\nI|3");
}

TEST_F(Capture, RecordsAChangeOnceHoweverOftenItRuns) {
  start_capturing();
  capture("INSERT INTO item VALUES (3, 'ladle', 30)", "id");
  capture_once(source);
  EXPECT_EQ(capture("DELETE FROM item WHERE id = 3", "id"), "I|3\nD|3");
}

TEST_F(Capture, WritesOneUowRowForATransactionOverSeveralTables) {
  source.run(std::string(kItems) + kSuppliers);
  mirror(source, target);
  const std::string before = source.text("SELECT clock_timestamp()");
  const std::string id = source.text(
      "UPDATE item SET stock = 0; INSERT INTO supplier VALUES (2, 'York'); SELECT txid_current()");
  const std::string after = source.text("SELECT clock_timestamp()");
  capture_once(source);

  const std::string both = "(SELECT ibmsnap_commitseq FROM " + cd_table(source, "item") +
                           " UNION ALL SELECT ibmsnap_commitseq FROM " +
                           cd_table(source, "supplier") + ") cd";
  EXPECT_EQ(source.text("SELECT count(*), ibmsnap_uowid, ibmsnap_authid, ibmsnap_logmarker"
                        " BETWEEN '" +
                        before + "' AND '" + after + "' FROM " + both +
                        " JOIN asn.ibmsnap_uow u USING (ibmsnap_commitseq)"
                        " GROUP BY u.ibmsnap_commitseq, 2, 3, 4"),
            "3|" + id + "|NULL|t");
}

TEST_F(Capture, WritesNoUowRowForATransactionOnOtherTables) {
  start_capturing();
  const long before = source.count("asn.ibmsnap_uow");
  EXPECT_EQ(capture(kSuppliers, "id"), "");
  EXPECT_EQ(source.count("asn.ibmsnap_uow"), before);
}

TEST_F(Capture, PublishesItsProgressWithTheRows) {
  start_capturing();
  const long before = global_synchpoint();
  capture("DELETE FROM item", "id");
  const long last = source.number("SELECT max(ibmsnap_commitseq) FROM " + cd_table(source, "item"));

  EXPECT_GT(last, before);
  EXPECT_GE(global_synchpoint(), last);
  EXPECT_GE(source.number("SELECT max_commitseq FROM asn.ibmsnap_restart"), last);
  EXPECT_EQ(source.text("SELECT state, cd_new_synchpoint FROM asn.ibmsnap_register"
                        " WHERE source_table = 'item'"),
            "A|" + std::to_string(last));
}

TEST_F(Capture, NeverConfirmsTheLogBeyondItsRestartPoint) {
  start_capturing();
  capture("DELETE FROM item", "id");
  EXPECT_EQ(source.text("SELECT confirmed_flush_lsn <= log_position::pg_lsn FROM"
                        " pg_replication_slots, asn.ibmsnap_restart"
                        " WHERE database = current_database()"),
            "t");
}

TEST_F(Capture, CapturesNothingBeforeCapstart) {
  source.run(kItems);
  register_tables(source);
  EXPECT_EQ(capture("INSERT INTO item VALUES (3, 'early', 0)", "id"), "");
  EXPECT_EQ(source.text("SELECT state FROM asn.ibmsnap_register WHERE source_table = 'item'"), "I");

  source.run("INSERT INTO item VALUES (4, 'still early', 0)");
  subscribe(source, target);
  EXPECT_EQ(capture("INSERT INTO item VALUES (5, 'in time', 0)", "id"), "I|5");
}

TEST_F(Capture, CdColumnsAreTypedAndFreeOfTheSourcesConstraints) {
  source.run(
      "CREATE TYPE grade AS ENUM ('a'); CREATE DOMAIN positive AS int NOT NULL CHECK (VALUE > 0);"
      "CREATE TABLE lot (id bigint PRIMARY KEY, made date NOT NULL UNIQUE, g grade, n positive)");
  register_tables(source);
  EXPECT_EQ(source.text("SELECT attname, atttypid::regtype, attnotnull FROM pg_attribute"
                        " WHERE attname IN ('id', 'made', 'g', 'n') AND attrelid = '" +
                        cd_table(source, "lot") + "'::regclass ORDER BY attnum"),
            "id|bigint|f\nmade|date|f\ng|text|f\nn|integer|f");
}

TEST_F(Capture, AnUpdateOfTheKeyKeepsTheOldKey) {
  start_capturing();
  EXPECT_EQ(capture("UPDATE item SET id = 7 WHERE id = 1", "id, x_id, name"), "U|7|1|kettle");
}

TEST_F(Capture, BeforeImagesHoldEveryOldValue) {
  start_capturing({"--before-images"});
  EXPECT_EQ(capture("UPDATE item SET name = 'urn', stock = NULL WHERE id = 1",
                    "name, x_name, stock, x_stock"),
            "U|urn|kettle|NULL|10");
}

TEST_F(Capture, BeforeImageNamesDoNotCollideWithTheSourcesColumns) {
  source.run("CREATE TABLE pair (id int PRIMARY KEY, x_id int); INSERT INTO pair VALUES (1, 50)");
  mirror(source, target);
  source.run("UPDATE pair SET id = 2");
  capture_once(source);
  const std::string before =
      source.text("SELECT before_column FROM asn.ibmsnap_regcols WHERE column_name = 'id'");
  EXPECT_EQ(changes(source, "pair", "id, x_id, " + quote_name(before)), "U|2|50|1");
}

TEST_F(Capture, ColumnsThatAreNotRegisteredReachNeitherCdTableNorTarget) {
  start_capturing({"--columns", "id,stock"});
  EXPECT_EQ(capture("UPDATE item SET name = 'urn', stock = 1 WHERE id = 1", "id, stock"), "U|1|1");
  EXPECT_FALSE(mentions(join(source.columns(cd_table(source, "item")), " "), {"name"}));

  replicate(source, target);
  EXPECT_EQ(target.columns("item"), (Words{"id", "stock"}));
  EXPECT_TRUE(same_rows(source, target, "item", {.skipped = {"name"}}));
}

TEST_F(Capture, UpdateAsDeleteInsertSplitsAnUpdate) {
  start_capturing({"--update-as-delete-insert"});
  EXPECT_EQ(capture("UPDATE item SET id = 7, stock = 0 WHERE id = 1", "id, stock"),
            "D|1|10\nI|7|0");
  replicate(source, target);
  EXPECT_TRUE(same_tables(source, target));
}

TEST_F(Capture, SkipUnchangedRowsDropsUpdatesThatTouchNoRegisteredColumn) {
  start_capturing({"--columns", "id,stock", "--skip-unchanged-rows"});
  source.run("UPDATE item SET name = 'urn'");
  source.run("UPDATE item SET stock = stock");
  EXPECT_EQ(capture("UPDATE item SET stock = NULL WHERE id = 2", "id, stock"), "U|2|NULL");
}

TEST_F(Capture, ByDefaultAnUpdateThatChangesNothingIsRecorded) {
  start_capturing();
  EXPECT_EQ(capture("UPDATE item SET stock = stock WHERE id = 2", "id, stock"), "U|2|20");
}

}  // namespace
}  // namespace harness
