// Values of every type go down to a replica and come back up unchanged, and a value that only the
// engines spell differently is no conflict.

#include "tests/support/dice.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/replicas.hpp"

namespace harness {
namespace {

constexpr const char* kMariaDbValues = R"(
  CREATE TABLE numbers (id int PRIMARY KEY, tiny tinyint, huge bigint unsigned, born year,
    bits bit(9), single float, twice double, price decimal(65,30));
  INSERT INTO numbers VALUES (1, -128, 18446744073709551615, 2155, 511, 3.4028234e38, 5e-324, 0.1),
    (2, 2, 0, 1901, 49, 1.4e-45, 1.7976931348623157e308, -1e30);
  INSERT INTO numbers (id, single, twice)
    WITH RECURSIVE n (i) AS (SELECT 10 UNION ALL SELECT i + 1 FROM n WHERE i < 200)
    SELECT i, SIN(i) * POW(10, i % 70 - 35), COS(i) * POW(10, i * 7 % 600 - 300) FROM n;
  CREATE TABLE strings (id int PRIMARY KEY, padded char(4), old varchar(9) CHARACTER SET greek,
    words text CHARACTER SET utf8mb4, mood enum('2', '1', ''), flags set('4', '2', '1'),
    document json, fixed binary(3), bytes blob, place geometry);
  INSERT INTO strings VALUES
    (1, 'a ', 'αβ ', '😀\N''', '1', '4,1', '{"a": [1.5, "é"]}', x'20', x'00ff5c27', POINT(0.1, 2)),
    (2, '', '', '', '', '', 'null', x'000000', '', NULL);
  CREATE TABLE times (id int PRIMARY KEY, day date, span time(3), wall datetime(6), rough datetime,
    instant timestamp(2) NULL);
  INSERT INTO times VALUES
    (1, '0001-01-01', '-838:59:58.5', '9999-12-31 23:59:59.999999', '2030-01-01', '2030-10-27 01:30:00.1'),
    (2, '2028-02-29', '24:00:00', '1969-12-31 23:59:59.5', '0999-12-31 10:00:00', '1970-01-01 00:00:01'),
    (3, NULL, '-00:00:00.001', NULL, NULL, NULL))";

constexpr const char* kSqliteValues = R"(
  CREATE TABLE sample (id INTEGER PRIMARY KEY, whole TINYINT, ratio REAL, amount NUMERIC(10,2),
    flag BOOLEAN, bytes BLOB, words NVARCHAR(3), moment DATETIME, plain);
  INSERT INTO sample VALUES
    (1, 9223372036854775807, 1.7976931348623157e308, 0.99, 1, x'', 'not three', '2030-01-01', 'word'),
    (2, -9223372036854775808, 5e-324, 9007199254740993, 0, x'00ff5c27', '', 'no date', ''),
    (3, 0, 3, 1.0 / 3, NULL, NULL, 'é😀\N''' || char(9, 10), '2030-01-01T00:00:00Z', 'X''41''');
  INSERT INTO sample (id, ratio, amount)
    WITH RECURSIVE n (i) AS (SELECT 10 UNION ALL SELECT i + 1 FROM n WHERE i < 200)
    SELECT i, sin(i) * pow(10, i * 7 % 600 - 300), i / 100.0 FROM n)";

// The source is the master, and the target its replica.
struct ReplicaValues : EveryPair {
  ReplicaValues() {
    if (source.engine() == Engine::Postgres) {
      draw_values();
    } else {
      source.run(source.engine() == Engine::Sqlite ? kSqliteValues : kMariaDbValues);
    }
  }

  void draw_values() {
    constexpr int kRows = 25;
    source.run(read_file(source_folder() / "tests/property/values.sql"));
    source.run("SELECT setseed(" + std::to_string(Dice().seed()) + " / 4294967296.0)");
    if (target.engine() != Engine::Postgres) source.run("DROP VIEW draw.extremes");
    for (const Row& view : source.run("SELECT viewname FROM pg_views WHERE schemaname = 'draw'")) {
      const std::string table = to_text(view);
      source.run("CREATE TABLE " + table + " (id int PRIMARY KEY, LIKE draw." + table + ")");
      for (int id = 1; id <= kRows; ++id) {
        source.run("INSERT INTO " + table + " SELECT " + std::to_string(id) + ", * FROM draw." +
                   table);
      }
    }
  }

  // The inserts carry each value up, and the deletes each one as a before image.
  void write_anew_at_replica(const std::string& table) {
    Words columns = target.columns(table);
    for (std::string& column : columns) column = column == "id" ? "-id" : '"' + column + '"';
    target.run("INSERT INTO " + table + " SELECT " + join(columns, ", ") + " FROM " + table);
    target.run("DELETE FROM " + table + " WHERE id > 0");
  }
};
ONE_PARAMETER_WILL_DO(ReplicaValues);
INSTANTIATE_TEST_SUITE_P(, ReplicaValues,
                         testing::Combine(testing::ValuesIn(kEngines), testing::ValuesIn(kEngines)),
                         pair_name);

PARAMETER_MATTERS(ReplicaValues, ComeBackUnchangedAndWithoutConflicts, mariadb_to_postgresql);
PARAMETER_MATTERS(ReplicaValues, ComeBackUnchangedAndWithoutConflicts, sqlite_to_postgresql);
SLOW(ReplicaValues, ComeBackUnchangedAndWithoutConflicts);
TEST_P(ReplicaValues, ComeBackUnchangedAndWithoutConflicts) {
  const Words tables = user_tables(source);
  Database witness(source.engine());
  make_replica(source, target, {"--all", "--keys-apart"});
  subscribe(source, witness);
  replicate(source, witness);
  for (const std::string& table : tables) {
    write_anew_at_replica(table);
    witness.run("UPDATE " + table + " SET id = -id");
  }
  converge(source, {&target});
  EXPECT_EQ(source.text("SELECT source_table, conflict_type, detail FROM " +
                        source.control("conflicts") + " LIMIT 5"),
            "");
  EXPECT_TRUE(same_tables(source, witness));
  EXPECT_TRUE(same_tables(source, target));
  EXPECT_EQ(target.count(target.control("applytrail") +
                         " WHERE whos_on_first = 'S' AND full_refresh = 'N' AND "
                         "set_inserted + set_updated + set_deleted > 0"),
            0);
}

}  // namespace
}  // namespace harness
