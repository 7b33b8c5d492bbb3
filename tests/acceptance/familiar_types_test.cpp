// The types that an application expects on another engine, --column-type, and an ORM's tables.

#include "tests/support/harness.hpp"
#include "tests/support/schemas.hpp"

namespace harness {
namespace {

std::string types_of(Database& postgres, const std::string& table) {
  return postgres.text(
      "SELECT string_agg(format_type(atttypid, atttypmod), ', ' ORDER BY attnum) FROM pg_attribute "
      "WHERE attnum > 0 AND NOT attisdropped AND attrelid = CAST('" +
      table + "' AS regclass)");
}

struct FamiliarTypes : testing::Test {
  FamiliarTypes() {
    source.run(
        R"(CREATE TABLE person (id int unsigned PRIMARY KEY, mail varchar(20) UNIQUE, active boolean,
        flag bit(1), mood enum('sad', 'glad'), extra json, age tinyint unsigned,
        changed timestamp NULL ON UPDATE CURRENT_TIMESTAMP);
      INSERT INTO person VALUES (1, 'Ann@example.org', true, 0, 'glad', '{"a": [1, 2.5]}', 30, NULL))");
    register_tables(source);
  }

  void load(const Words& flags = {}) const {
    subscribe(source, target, Words{"--all"} + flags);
    replicate(source, target);
  }

  Database source{Engine::MariaDb, "CHARACTER SET utf8mb4"};
  Database target;
};

TEST_F(FamiliarTypes, LetTheApplicationsStatementsWork) {
  load();
  finish_command(target).must();
  EXPECT_EQ(types_of(target, "person"),
            "bigint, citext, boolean, boolean, person_mood_enum, jsonb, smallint, timestamp(0) "
            "with time zone");
  EXPECT_EQ(target.text("SELECT extra -> 'a' ->> 1 FROM person WHERE active AND NOT flag AND mail "
                        "= 'ann@EXAMPLE.org' AND mood > 'sad'"),
            "2.5");
  for (const char* row : {"(2, 'ANN@example.org')", "(-2, 'b')", "(2, 'twenty-one characters')"})
    EXPECT_TRUE(refuses(target, std::string("INSERT INTO person (id, mail) VALUES ") + row));
  EXPECT_EQ(target.text("UPDATE person SET age = age RETURNING changed"), "NULL");
  EXPECT_EQ(
      target.text("UPDATE person SET age = 31 RETURNING changed > now() - interval '1 minute'"),
      "t");
}

TEST_F(FamiliarTypes, GiveWayToAValueThatTheyCannotHold) {
  load();
  source.run(
      "INSERT INTO person (id, active) VALUES (2, 7); ALTER TABLE person MODIFY mood enum('sad', "
      "'glad', 'wild');"
      "INSERT INTO person (id, mood, extra) VALUES (3, 'wild', JSON_ARRAY(CHAR(0 USING utf8mb4)))");
  replicate(source, target);
  EXPECT_TRUE(same_tables(source, target));
  EXPECT_TRUE(
      mentions(types_of(target, "person"), {"citext, smallint, boolean, person_mood_enum, json,"}));
  EXPECT_EQ(target.text("SELECT active FROM person WHERE id < 3 ORDER BY id"), "1\n7");
}

TEST_F(FamiliarTypes, YieldToTheUsersChoiceWhichDefinitionsKeep) {
  EXPECT_TRUE(
      exits(subscribe_command(source, target, {"--all", "--column-type", "person.agee=int"}).run(),
            2, {"agee"}));
  EXPECT_TRUE(exits(
      subscribe_command(source, target, {"--all", "--column-type", "person.age=nonsense"}).run(), 2,
      {"nonsense"}));
  load({"--exact-text", "--whole-schema", "--column-type", "person.active=smallint",
        "--column-type", "person.age=numeric(2,0)"});
  const std::string types = types_of(target, "person");
  EXPECT_TRUE(mentions(types, {"character varying(20), smallint, boolean", "numeric(2,0)"}));

  const Scratch folder;
  write_file(folder / "main.set", apply_command(target, {"export", "--set", "main"}).must().out);
  Database other;
  apply_command(other, {"define", "--from", folder / "main.set"}).must();
  replicate(source, other);
  EXPECT_EQ(types_of(other, "person"), types);
  EXPECT_TRUE(refuses(other, "INSERT INTO person (id) VALUES (-1)"));

  source.run("UPDATE person SET age = 100");
  EXPECT_TRUE(exits(try_replicate(source, target), 1, {"age", "100"}));
}

TEST(OrmTables, AreLoadedAsTheyAreAndEachValueIsJudged) {
  Database source(Engine::MariaDb);
  Database target;
  source.run(R"(CREATE TABLE job (id char(32) PRIMARY KEY, done tinyint(1), input longtext);
    INSERT INTO job VALUES ('0123456789abcdef0123456789abcdef', 1, '{"b": 1, "a": 2}'))");
  target.run("CREATE TABLE job (id uuid PRIMARY KEY, done boolean, input jsonb)");
  mirror(source, target);
  EXPECT_EQ(target.text("SELECT * FROM job"),
            R"(01234567-89ab-cdef-0123-456789abcdef|t|{"a": 2, "b": 1})");
  validate_command(target).must();
  for (const auto& [change, reason] : {std::pair{"done = 2", "only 0 and 1"},
                                       {R"(input = '{"a": 1, "a": 2}')", "key twice"},
                                       {"id = 'none'", "32 hex digits"}}) {
    source.run(std::string("UPDATE job SET ") + change);
    EXPECT_TRUE(exits(try_replicate(source, target), 1, {reason}));
    source.run("UPDATE job SET id = repeat('a', 32), done = 0, input = '1'");
    const Process capture = capture_command(source, {"run"}).start();
    refresh_command(target).must();
  }
}

struct ThereAndBack : testing::TestWithParam<std::tuple<Engine, Engine>> {
  Database old{std::get<0>(GetParam()),
               std::get<0>(GetParam()) == Engine::MariaDb ? "CHARACTER SET utf8mb4" : ""};
  Database fresh{std::get<1>(GetParam())};
};
INSTANTIATE_TEST_SUITE_P(, ThereAndBack,
                         testing::Combine(testing::ValuesIn(kEngines), testing::ValuesIn(kEngines)),
                         pair_name);
SLOW_SUITE(ThereAndBack);

// Each row is deleted and inserted again at the new database, and so must come back as it went.
TEST_P(ThereAndBack, EveryTypeReturnsToItsColumn) {
  old.run(in_words_of(
      old.engine(),
      {
          R"(CREATE EXTENSION citext; CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE TYPE pair AS (a int, b text);
         CREATE TABLE every (id int PRIMARY KEY, a boolean, b smallint, c bigint, d numeric(10,2), e numeric(30,5), f numeric, g real,
           h float8, i varchar(5), j char(3), k text, l bytea, m date, n time, o timestamp, p timestamptz, q uuid, r json, s jsonb,
           t int[], u mood, v pair, w interval, x inet, y citext, z bit(3), za money, zb int4range, zc timetz);
         INSERT INTO every VALUES (1, true, -3, 9007199254740993, 12.5, 1234567890123456789012.5, 1e-20, 0.1, 0.30000000000000004, 'é😀', 'a',
           'x', '\x00ff', '2030-01-31', '23:59:59.5', '2030-01-31 01:02:03.000004', '2030-01-31 01:02:03+02',
           '01234567-89ab-cdef-0123-456789abcdef', '{"b":1,  "a":2}', '{"a": 1.50}', '{1,NULL}', 'glad', '(1,"a b")',
           '1 year 2 days 03:00:00', '10.0.0.1/8', 'Ann', '101', 12.5, '[1,3)', '01:02:03+02'))",
          R"(CREATE TABLE every (id int PRIMARY KEY, a boolean, b bit(1), c bit(10), d tinyint unsigned, e bigint unsigned, f decimal(10,2),
           g decimal(40,5), h float, i double, j char(3), k varchar(5), l text, m binary(2), n blob, o date, p datetime(6), q timestamp(3) NULL,
           r time(1), s year, t enum('sad', 'glad'), u set('a', 'b'), v json, w varchar(5) CHARACTER SET latin1, x point);
         INSERT INTO every VALUES (1, true, 1, 5, 255, 18446744073709551615, 12.5, 1234567890123456789012.5, 0.1, 0.30000000000000004, 'a', 'é😀',
           'x', X'00ff', X'00', '2030-01-31', '2030-01-31 01:02:03.000004', '2030-01-31 01:02:03.5', '-838:59:58.5', 2030,
           'glad', 'a,b', '{"a": [1, 2.5]}', 'é', point(1, 2)))",
          R"(CREATE TABLE every (id INTEGER PRIMARY KEY, a BOOLEAN, b INT, c REAL, d NUMERIC, e DECIMAL(10,2), f TEXT, g VARCHAR(5) COLLATE NOCASE,
           h BLOB, i DATE, j DATETIME, k TIMESTAMP, l JSON, m UUID, n TIME, o);
         INSERT INTO every VALUES (1, 1, 9007199254740993, 0.30000000000000004, 7, 12.5, '007', 'Ann', X'00ff', '2030-01-31',
           '2030-01-31 01:02:03.000004', '2030-01-31 01:02:03', '{"a": [1, 2.5]}', '01234567-89ab-cdef-0123-456789abcdef', '01:02:03', 'x'))"}));
  old.run("INSERT INTO every (id) VALUES (2)");
  const std::string rows = old.text("SELECT * FROM every ORDER BY id");
  register_tables(old);
  subscribe(old, fresh);
  std::optional<Process> capture(capture_command(old, {"run"}));
  cutover_command(fresh, {"--way-back"}).must();

  fresh.run("CREATE TEMPORARY TABLE aside AS SELECT * FROM every; DELETE FROM every");
  capture.emplace(capture_command(fresh, {"run"}));
  catch_up(old);
  EXPECT_EQ(old.count("every"), 0);
  fresh.run("INSERT INTO every SELECT * FROM aside");
  cutover_command(old).must();
  EXPECT_EQ(old.text("SELECT * FROM every ORDER BY id"), rows);
}

}  // namespace
}  // namespace harness
