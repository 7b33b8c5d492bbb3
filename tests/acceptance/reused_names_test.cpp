// Names that pass from one column or table to another, for the kinds of target that scenarios lack.

#include "tests/support/harness.hpp"
#include "tests/support/replicas.hpp"

namespace harness {
namespace {

const Words kStaging = {"--all", "--as", "ccd", "--complete", "--condensed"};

struct ReusedNames : EveryTarget {
  // The target is a middle tier, which the reader reads.
  void begin(const std::string& tables) {
    source.run(tables);
    register_tables(source);
    subscribe(source, target, kStaging);
    replicate(source, target);
    subscribe(target, reader);
    catch_up(reader);
  }

  Verdict passes_on() {
    replicate(source, target);
    catch_up(reader);
    return same_tables(source, reader);
  }

  Database reader{Engine::Sqlite};
};
ON_ANY_ENGINE(ReusedNames);

PARAMETER_MATTERS(ReusedNames, OfTablesRotateThroughAMiddleTierWhileOneIsStaged, postgresql);
SLOW(ReusedNames, OfTablesRotateThroughAMiddleTierWhileOneIsStaged);
TEST_P(ReusedNames, OfTablesRotateThroughAMiddleTierWhileOneIsStaged) {
  begin(
      "CREATE TABLE a (id int PRIMARY KEY, v int); INSERT INTO a VALUES (1, 1);"
      "CREATE TABLE b (id int PRIMARY KEY, w text); INSERT INTO b VALUES (2, 'b');"
      "CREATE TABLE c (code text PRIMARY KEY); INSERT INTO c VALUES ('c')");
  source.run("ALTER TABLE a ADD floor int NOT NULL DEFAULT 5");
  capture_once(source);
  ASSERT_TRUE(
      exits(apply_command(target, {"run", "--once"}).with_fault("refresh-after-commit:kill").run(),
            kKilled));
  source.run(
      "BEGIN; ALTER TABLE a RENAME TO spare; ALTER TABLE b RENAME TO a; ALTER TABLE c RENAME TO b;"
      "ALTER TABLE spare RENAME TO c; INSERT INTO a VALUES (3, 'more'); COMMIT");
  EXPECT_TRUE(passes_on());
  for (const std::string& table : target.tables())
    EXPECT_FALSE(table.find("stage") != std::string::npos ||
                 table.find("renaming") != std::string::npos)
        << table;
}

SLOW(ReusedNames, OfColumnsPassThroughAMiddleTier);
TEST_P(ReusedNames, OfColumnsPassThroughAMiddleTier) {
  begin("CREATE TABLE t (id int PRIMARY KEY, x int, y text); INSERT INTO t VALUES (1, 1, 'y')");
  for (const std::string type : {"bigint", "text"}) {
    source.run("ALTER TABLE t ADD x_new " + type + "; UPDATE t SET x_new = x + 1");
    ASSERT_TRUE(passes_on());
    source.run("BEGIN; ALTER TABLE t DROP x; ALTER TABLE t RENAME x_new TO x; COMMIT");
    ASSERT_TRUE(passes_on());
    EXPECT_EQ(reader.columns("t"), (Words{"id", "x", "y"}));
  }
}

PARAMETER_MATTERS(ReusedNames, OfATableCanPassToAWhollyDifferentOne, postgresql);
TEST_P(ReusedNames, OfATableCanPassToAWhollyDifferentOne) {
  source.run("CREATE TABLE t (id serial PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'one')");
  mirror(source, target);
  source.run(
      "DROP TABLE t; CREATE TABLE t (code text PRIMARY KEY, id text, v int);"
      "INSERT INTO t VALUES ('a', 'same', 1), ('b', 'same', 2)");
  register_tables(source);
  replicate(source, target);
  source.run("UPDATE t SET v = 3 WHERE code = 'b'");
  replicate(source, target);
  EXPECT_TRUE(same_tables(source, target));
}

using ReusedNamesAtAReplica = OneTarget;

SLOW(ReusedNamesAtAReplica, LeaveItsUploadsGoingToTheRightTables);
TEST_F(ReusedNamesAtAReplica, LeaveItsUploadsGoingToTheRightTables) {
  source.run(
      "CREATE TABLE a (id int PRIMARY KEY, v text); INSERT INTO a VALUES (1, 'a');"
      "CREATE TABLE b (id int PRIMARY KEY, v text); INSERT INTO b VALUES (1, 'b')");
  make_replica(source, target);
  target.run("INSERT INTO a VALUES (2, 'beside a')");
  source.run(
      "BEGIN; ALTER TABLE a RENAME TO spare; ALTER TABLE b RENAME TO a;"
      "ALTER TABLE spare RENAME TO b; COMMIT");
  converge(source, {&target});
  EXPECT_EQ(source.text("SELECT v FROM b ORDER BY id"), "a\nbeside a");
  EXPECT_EQ(source.text("SELECT v FROM a"), "b");
}

SLOW(ReusedNamesAtAReplica, FeedTheColumnOfThatName);
TEST_F(ReusedNamesAtAReplica, FeedTheColumnOfThatName) {
  source.run("CREATE TABLE t (id int PRIMARY KEY, x int, v text); INSERT INTO t VALUES (1, 1, '')");
  make_replica(source, target);
  for (const std::string round : {"first", "second"}) {
    source.run("ALTER TABLE t ADD x_new int; UPDATE t SET x_new = x + 1");
    converge(source, {&target});
    source.run("BEGIN; ALTER TABLE t DROP x; ALTER TABLE t RENAME x_new TO x; COMMIT");
    target.run("UPDATE t SET v = '" + round + "'");
    converge(source, {&target});
  }
  target.run("UPDATE t SET x = x * 10");
  converge(source, {&target});
  EXPECT_EQ(source.text("SELECT x, v FROM t"), "30|second");
  source.run("ALTER TABLE t DROP x; ALTER TABLE t ADD x int");
  converge(source, {&target});
  EXPECT_TRUE(same_tables(source, target));
}

using ReusedNamesInASharedTable = OneTarget;

TEST_F(ReusedNamesInASharedTable, FeedTheColumnOfThatName) {
  source.run("CREATE TABLE t (id int PRIMARY KEY, x int); INSERT INTO t VALUES (1, 1)");
  register_tables(source);
  subscribe(source, target, {"t", "--target-where", "id < 100"});
  replicate(source, target);
  source.run("ALTER TABLE t DROP x; ALTER TABLE t ADD x bigint; INSERT INTO t VALUES (2, 2)");
  replicate(source, target);
  EXPECT_TRUE(same_tables(source, target));
}

using ReusedNamesInAHistory = OneTarget;

TEST_F(ReusedNamesInAHistory, LeaveItsStoredValues) {
  source.run("CREATE TABLE t (id int PRIMARY KEY, x int)");
  register_tables(source);
  subscribe(source, target, {"t", "--as", "ccd"});
  replicate(source, target);
  for (const std::string id : {"1", "2"}) {
    source.run("INSERT INTO t VALUES (" + id + ", " + id + "0); ALTER TABLE t ADD x_new int");
    replicate(source, target);
    source.run("BEGIN; ALTER TABLE t DROP x; ALTER TABLE t RENAME x_new TO x; COMMIT");
    replicate(source, target);
  }
  source.run("INSERT INTO t VALUES (3, 30)");
  replicate(source, target);
  EXPECT_EQ(target.text("SELECT id, x, x_new, x_new_2 FROM t ORDER BY id"),
            "1|10|NULL|NULL\n2|NULL|20|NULL\n3|NULL|NULL|30");
}

}  // namespace
}  // namespace harness
