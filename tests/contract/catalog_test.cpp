// What a dialect says of tables.

#include "tests/contract/driver.hpp"

namespace synchpoint {
namespace {

struct Catalog : Contract {
  TableShape describe(const std::string& name) {
    return connection->dialect().describe(*connection, table(name)).value();
  }
};
ON_EVERY_DRIVER(Catalog);

TEST_P(Catalog, ATableExistsUnderItsOwnNameAlone) {
  database.run("CREATE TABLE \"a_b's\" (id int); CREATE VIEW seen AS SELECT 1 AS one");
  const Dialect& dialect = connection->dialect();
  EXPECT_TRUE(dialect.table_exists(*connection, table("a_b's")));
  for (const char* other : {"a%", "a___s", "axb's", "absent"}) {
    EXPECT_FALSE(dialect.table_exists(*connection, table(other))) << other;
    EXPECT_FALSE(dialect.name_is_taken(*connection, table(other))) << other;
    EXPECT_FALSE(dialect.describe(*connection, table(other))) << other;
  }
  EXPECT_TRUE(dialect.name_is_taken(*connection, table("seen")));
}

TEST_P(Catalog, ColumnsComeInOrderWithWhatFillsThem) {
  database.run(
      "CREATE TABLE item (id int NOT NULL, \"Größe ?\" int NOT NULL DEFAULT 3, note text,"
      " twice int GENERATED ALWAYS AS (id * 2) STORED)");
  Strings found;
  for (const Column& column : describe("item").columns) {
    const char* without_a_value = column.has_default ? " default" : " required";
    found.push_back(column.name + (column.nullable ? "" : without_a_value) +
                    (column.generation ? " generated" : ""));
  }
  EXPECT_EQ(found, (Strings{"id required", "Größe ? default", "note", "twice generated"}));
}

TEST_P(Catalog, TypesAreOfTheirKind) {
  database.run("CREATE TABLE item (a bigint, b double precision, c varchar(7), d " +
               choose("bytea", "blob", "blob") + ")");
  std::vector<TypeKind> kinds;
  for (const Column& column : describe("item").columns) {
    kinds.push_back(column.type.kind);
    EXPECT_EQ(column_type_from_json(to_json(column.type)), column.type) << column.name;
  }
  EXPECT_EQ(kinds,
            (std::vector{TypeKind::Integer, TypeKind::Float, TypeKind::Text, TypeKind::Binary}));
}

TEST_P(Catalog, ThePrimaryKeyComesFirstAndKeysKeepTheirOrder) {
  database.run(
      "CREATE TABLE item (a int NOT NULL, b int NOT NULL, c int, UNIQUE (c, a),"
      " PRIMARY KEY (b, a)); CREATE INDEX plain ON item (c)");
  const TableShape shape = describe("item");
  ASSERT_EQ(shape.unique_keys.size(), 2U);
  EXPECT_TRUE(shape.unique_keys[0].primary);
  EXPECT_EQ(shape.unique_keys[0].columns, (Strings{"b", "a"}));
  EXPECT_FALSE(shape.unique_keys[1].primary);
  EXPECT_EQ(shape.unique_keys[1].columns, (Strings{"c", "a"}));
}

TEST_P(Catalog, OnlyAKeyThatIsNeverNullIdentifiesRows) {
  database.run("CREATE TABLE loose (a int UNIQUE); CREATE TABLE firm (a int NOT NULL UNIQUE)");
  EXPECT_EQ(describe("loose").identifying_key(), nullptr);
  EXPECT_NE(describe("firm").identifying_key(), nullptr);
}

TEST_P(Catalog, ACollationThatIgnoresCaseIsReported) {
  if (on(harness::Engine::Postgres)) {
    database.run(
        "CREATE COLLATION nocase (provider = icu, locale = 'und-u-ks-level2',"
        " deterministic = false)");
  }
  database.run(
      "CREATE TABLE item (exact text COLLATE " +
      choose("\"C\"", harness::on_mysql() ? "utf8mb4_0900_bin" : "utf8mb4_nopad_bin", "binary") +
      ", loose varchar(9) COLLATE " + choose("nocase", "utf8mb4_general_ci", "nocase") +
      " UNIQUE)");
  const TableShape shape = describe("item");
  EXPECT_TRUE(shape.column("exact")->compares_exactly);
  EXPECT_FALSE(shape.column("loose")->compares_exactly);
}

TEST_P(Catalog, TriggersAreReported) {
  database.run("CREATE TABLE item (id int)");
  EXPECT_TRUE(describe("item").triggers.empty());
  database.run("CREATE TRIGGER watch BEFORE UPDATE ON item FOR EACH ROW " +
               choose("EXECUTE FUNCTION suppress_redundant_updates_trigger()", "SET NEW.id = 1",
                      "BEGIN SELECT 1; END"));
  EXPECT_EQ(describe("item").triggers.size(), 1U);
}

}  // namespace
}  // namespace synchpoint
