// Histories of tables that are altered or dropped.

#include "tests/support/harness.hpp"
#include "tests/support/stock.hpp"

namespace harness {
namespace {

struct AlteredHistories : StockTarget {
  AlteredHistories() : StockTarget({"--as", "ccd"}) {}
};
ON_ANY_ENGINE(AlteredHistories);

SLOW(AlteredHistories, KeepTheirRowsThroughSchemaChangesThatTheyLagBehind);
TEST_P(AlteredHistories, KeepTheirRowsThroughSchemaChangesThatTheyLagBehind) {
  begin();
  change("UPDATE stock SET count = 11 WHERE id = 1");
  for (const char* step :
       {"UPDATE stock SET count = 12 WHERE id = 1", "ALTER TABLE stock ALTER count TYPE bigint",
        "UPDATE stock SET count = 5000000000 WHERE id = 1", "ALTER TABLE stock ADD brief int",
        "UPDATE stock SET brief = 7 WHERE id = 1", "ALTER TABLE stock DROP brief",
        "ALTER TABLE stock RENAME name TO title",
        "ALTER TABLE stock ALTER count TYPE text USING 'many'",
        "UPDATE stock SET title = 't' WHERE id = 1"}) {
    source.run(step);
    capture_once(source);
  }
  replicate(source, target);
  EXPECT_EQ(history_of(target, "name, count, brief, count_2"),
            "U|a|11|NULL|NULL\nU|a|12|NULL|NULL\nU|a|5000000000|NULL|NULL\nU|a|5000000000|7|"
            "NULL\nU|t|NULL|NULL|many");
  EXPECT_TRUE(
      mentions(target.text("SELECT description FROM " + target.control("history_notes") +
                           " WHERE note_type = 'S'"),
               {"count became bigint", "fed by title", "count_2 was added", "brief was dropped"}));
}

TEST_P(AlteredHistories, ThatAreCompleteGetTheValuesThatARewriteMade) {
  begin({"--complete"});
  source.run("UPDATE stock SET count = 11 WHERE id = 1");
  capture_once(source);
  change(
      "ALTER TABLE stock ALTER count TYPE bigint USING count * 2; DELETE FROM stock WHERE id = 2");
  EXPECT_EQ(history_of(target, "id, count"), "I|1|10\nI|2|20\nU|1|11\nD|2|40\nT|NULL|NULL\nI|1|22");
}

TEST_P(AlteredHistories, AreNoSourceOnceTheirKeyIsDeferrable) {
  begin({"--complete"});
  source.run("ALTER TABLE stock DROP CONSTRAINT stock_pkey, ADD PRIMARY KEY (id) DEFERRABLE");
  replicate(source, target);
  EXPECT_EQ(target.count(target.control("register")), 0);
  EXPECT_TRUE(exits(
      subscribe_command(source, target, {"stock", "--as", "ccd", "--complete", "--into", "other"})
          .run(),
      0, {"cannot be a source"}));
}

TEST_P(AlteredHistories, NoteValuesThatAlterTableWroteButStopAtRowsThatAPartitionLost) {
  source.run(
      "CREATE TABLE stock (id int PRIMARY KEY) PARTITION BY RANGE (id); CREATE TABLE low PARTITION "
      "OF stock FOR VALUES FROM (0) TO (9);"
      "CREATE TABLE high PARTITION OF stock DEFAULT");
  register_tables(source, {"stock"});
  subscribe(source, target, {"stock", "--as", "ccd"});
  change("INSERT INTO stock VALUES (1)");
  change("ALTER TABLE stock ADD count int DEFAULT 1");
  change("INSERT INTO stock VALUES (2)");
  EXPECT_EQ(history_of(target, "id"), "I|1\nI|2");
  EXPECT_TRUE(mentions(target.text("SELECT description FROM " + target.control("history_notes") +
                                   " WHERE note_type = 'R'"),
                       {"count", "default"}));
  source.run("TRUNCATE low");
  EXPECT_TRUE(exits(try_replicate(source, target), 1, {"gap", "partition", "truncated"}));
}

TEST_P(AlteredHistories, BeginWhenSubscribedEvenIfParkedOrDroppedBeforeTheirFirstCycle) {
  create_stock(source);
  for (const char* name : {"parked", "dropped"})
    subscribe(source, target, {"stock", "--as", "ccd", "--into", name}, name);
  source.run("DELETE FROM stock WHERE id = 1");
  apply_command(target, {"park", "--set", "parked"}).must();
  capture_command(source, {"run", "--once"}).must();
  apply_command(target, {"resume", "--set", "parked"}).must();
  replicate(source, target, {"--set", "parked"});
  change("DROP TABLE stock");
  for (const char* name : {"parked", "dropped"}) EXPECT_EQ(history_of(target, "id", name), "D|1");
}

TEST_P(AlteredHistories, KeepTheChangesThatACopySawWhichWasNeverShown) {
  begin({"--complete"});
  refresh_command(target, {"--later"}).must();
  source.run("DELETE FROM stock WHERE id = 1");
  EXPECT_TRUE(exits(apply_command(target, {"run", "--once", "--wait", "0"}).run(), kTryLater));
  capture_once(source);
  change("DROP TABLE stock");
  EXPECT_EQ(history_of(target, "id"), "I|1\nI|2\nD|1");
}

}  // namespace
}  // namespace harness
