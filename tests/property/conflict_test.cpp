// Random writes that run into each other's unique values, settled in every way that MariaDB and
// SQLite offer. One table has two unique indexes beside its key, and the other has no key.

#include "tests/support/dice.hpp"
#include "tests/support/harness.hpp"

namespace harness {
namespace {

struct RandomConflicts : EveryPair {
  bool on_sqlite() const { return source.engine() == Engine::Sqlite; }
  std::string number() { return std::to_string(dice.between(1, 9)); }
  std::string number_or_null() { return dice.one_in(4) ? "NULL" : number(); }

  // One draw to a statement, so that a seed means the same to every compiler.
  std::string row() {
    const Words values = {number(), number_or_null(), number_or_null(), number_or_null()};
    return "(" + join(values, ", ") + ")";
  }

  std::string statement() {
    const std::string table = dice.one_in(3) ? "loose" : "keyed";
    const std::string into = " INTO " + table + " VALUES " + join({row(), row()}, ", ");
    const std::string column = dice.pick(columns);
    const std::string where = " WHERE id % 4 = " + std::to_string(dice.between(0, 3));
    const std::string change = " " + table + " SET " + column + " = " + number() + where;
    Words choices = {"REPLACE" + into, "REPLACE" + into, "DELETE FROM " + table + where};
    if (on_sqlite()) {
      choices =
          choices + Words{"INSERT OR IGNORE" + into,
                          "UPDATE OR IGNORE" + change,
                          "UPDATE OR REPLACE" + change,
                          "INSERT" + into + " ON CONFLICT DO NOTHING",
                          "INSERT" + into + " ON CONFLICT DO UPDATE SET c = NULL",
                          "PRAGMA recursive_triggers = " + std::to_string(dice.between(0, 1))};
    } else {
      choices = choices + Words{"INSERT IGNORE" + into, "UPDATE IGNORE" + change,
                                "INSERT" + into + " ON DUPLICATE KEY UPDATE c = NULL"};
    }
    return dice.pick(choices);
  }

  void transact() {
    source.run("BEGIN; SAVEPOINT s");
    for (int count = dice.between(1, 5); count > 0; --count) {
      source.run(statement());
      if (dice.one_in(6)) source.run(dice.one_in(2) ? "SAVEPOINT s" : "ROLLBACK TO s");
    }
    source.run(dice.one_in(8) ? "ROLLBACK" : "COMMIT");
  }

  Dice dice;
  const Words columns = {"id", "a", "b", "c"};
};
ON_ANY_PAIR(RandomConflicts);

TEST_P(RandomConflicts, LeaveTheCopiesEqualWithNoChangeMissingOrRepeated) {
  source.run(
      "CREATE TABLE keyed (id integer PRIMARY KEY, a int UNIQUE, b int, c int, UNIQUE (b, c));"
      "CREATE TABLE loose (id int, a int UNIQUE, b int, c int)");
  mirror(source, target);
  for (int round = 0; round < rounds(10); ++round) {
    SCOPED_TRACE("round " + std::to_string(round));
    for (int count = dice.between(1, 15); count > 0; --count) transact();
    replicate(source, target);
    ASSERT_TRUE(same_tables(source, target));
  }
  EXPECT_EQ(refresh_count(target), 1);
  EXPECT_EQ(target.number("SELECT sum(set_reworked) FROM " + target.control("applytrail")), 0);
}

}  // namespace
}  // namespace harness
