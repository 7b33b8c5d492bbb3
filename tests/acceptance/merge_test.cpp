// A refresh of one table, where the target enforces foreign keys to its siblings.

#include "tests/support/harness.hpp"

namespace harness {
namespace {

struct TiedRefresh : testing::Test {
  TiedRefresh() {
    const std::string tables =
        "CREATE TABLE zone (id int PRIMARY KEY, code int UNIQUE); "
        "CREATE TABLE bin (id int PRIMARY KEY, zone int REFERENCES zone ON DELETE CASCADE, size "
        "int); "
        "CREATE TABLE part (id int PRIMARY KEY, bin int REFERENCES bin ON DELETE CASCADE);";
    source.run(tables +
               "INSERT INTO zone VALUES (1, 1), (2, 2), (9, 9); INSERT INTO bin VALUES (1, 1, 0), "
               "(2, 2, 0), (9, 9, 0); "
               "INSERT INTO part VALUES (1, 1), (2, 2), (9, 9)");
    target.run("ALTER DATABASE " + target.name() + " OWNER TO " + user + "; SET ROLE " + user +
               ";" + tables);
    mirror(source, target.url(user));
  }

  // Of a row that no change touches.
  std::string version_in(const std::string& table) {
    return target.text("SELECT xmin FROM " + table + " WHERE id = 9");
  }

  void order_refresh(const std::string& table) {
    target.run("UPDATE asn.ibmsnap_subs_membr SET member_state = 'N' WHERE target_table = '" +
               table + "'");
  }

  Database source;
  Database target;
  const std::string user = target.create_user();
};

TEST_F(TiedRefresh, LeavesTheSiblingsTheirRows) {
  int id = 10;
  for (const std::string table : {"zone", "bin", "part"}) {
    const std::string sibling = table == "zone" ? "part" : "zone";
    const std::string before = version_in(sibling);
    const auto add_family = [&] {
      const std::string n = std::to_string(++id);
      source.run("INSERT INTO zone VALUES (" + n + ", " + n + "); INSERT INTO bin VALUES (" + n +
                 ", " + n +
                 ", 0); "
                 "UPDATE part SET bin = " +
                 n + " WHERE id = 1; DELETE FROM zone WHERE id NOT IN (9, " + n + ")");
    };
    add_family();
    order_refresh(table);
    // The copy is staged, and the source goes on before it is shown.
    EXPECT_TRUE(
        exits(apply_command(target.url(user), {"run", "--once", "--wait", "0"}).run(), kTryLater));
    add_family();
    replicate(source, target.url(user));
    EXPECT_TRUE(same_tables(source, target)) << table;
    EXPECT_EQ(version_in(sibling), before) << table;
  }
}

TEST_F(TiedRefresh, GoesWithANewColumn) {
  const std::string before = version_in("part");
  source.run(
      "ALTER TABLE bin ADD serial serial; DELETE FROM zone WHERE id = 1; INSERT INTO bin VALUES "
      "(3, 2); INSERT INTO part VALUES (3, 3)");
  replicate(source, target.url(user));
  EXPECT_TRUE(same_tables(source, target));
  EXPECT_EQ(version_in("part"), before);
}

TEST_F(TiedRefresh, TakesTheFamilyIfAUniqueIndexIsInTheWay) {
  source.run(
      "DELETE FROM zone WHERE id = 1; INSERT INTO zone VALUES (3, 1); INSERT INTO bin VALUES (3, "
      "3)");
  order_refresh("bin");
  replicate(source, target.url(user));
  EXPECT_TRUE(same_tables(source, target));
}

// Copies the tables to a role that owns them and may not suspend their keys, and then the change.
void expect_copied_under_keys(Database& source, const std::string& tables, const std::string& rows,
                              const std::string& change) {
  Database target;
  const std::string user = target.create_user();
  source.run(tables + rows);
  target.run("ALTER DATABASE " + target.name() + " OWNER TO " + user + "; SET ROLE " + user + ";" +
             tables);
  mirror(source, target.url(user));
  source.run(change);
  replicate(source, target.url(user));
  EXPECT_TRUE(same_tables(source, target));
}

TEST(EnforcedForeignKeys, TakeACascadeThatSqliteRecordedBeforeItsCause) {
  Database source(Engine::Sqlite);
  const std::string tables =
      "CREATE TABLE zone (id bigint PRIMARY KEY, code bigint UNIQUE); "
      "CREATE TABLE bin (zone bigint PRIMARY KEY REFERENCES zone ON UPDATE CASCADE); "
      "CREATE TABLE part (id bigint PRIMARY KEY, bin bigint REFERENCES bin ON UPDATE CASCADE);";
  expect_copied_under_keys(
      source, tables,
      "INSERT INTO zone VALUES (1, 1); INSERT INTO bin VALUES (1); INSERT INTO part VALUES (1, 1), "
      "(2, 1)",
      "PRAGMA foreign_keys = ON; UPDATE zone SET id = 2; UPDATE zone SET id = 3");
}

// The source sets the giver to NULL, and only then deletes the item. The target's cascade does both
// at once.
TEST(EnforcedForeignKeys, TakeAnUpdateOfARowThatTheirCascadeHasDeleted) {
  Database source;
  const std::string tables =
      "CREATE TABLE guest (id int PRIMARY KEY); "
      "CREATE TABLE basket (id int PRIMARY KEY, guest int REFERENCES guest ON DELETE CASCADE); "
      "CREATE TABLE item (id int PRIMARY KEY, basket int REFERENCES basket ON DELETE CASCADE, "
      "giver int REFERENCES guest ON DELETE SET NULL);";
  expect_copied_under_keys(source, tables,
                           "INSERT INTO guest VALUES (1), (2); INSERT INTO basket VALUES (1, 1), "
                           "(2, 2); INSERT INTO item VALUES (1, 1, 1), (2, 2, 1)",
                           "DELETE FROM guest WHERE id = 1");
}

}  // namespace
}  // namespace harness
