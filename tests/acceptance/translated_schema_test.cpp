// What `finish` and `--whole-schema` do between any two engines.

#include "tests/support/harness.hpp"
#include "tests/support/schemas.hpp"

namespace harness {
namespace {

// The names come from the catalogue, and not from what the program knows of it.
Words names_in_catalogue(Database& database) {
  const std::string of_user =
      " IN (SELECT oid FROM pg_namespace WHERE nspname IN ('public', 'billing'))";
  const std::string is_own =
      " AND oid NOT IN (SELECT objid FROM pg_depend WHERE deptype IN ('e', 'i'))";
  const std::string here = "_schema = DATABASE()";
  const Rows rows = database.run(in_words_of(
      database.engine(),
      {"SELECT relname FROM pg_class WHERE relkind <> 'c' AND relnamespace" + of_user + is_own +
           " AND NOT (relkind IN ('i', 'I') AND relispartition) AND relname NOT LIKE '%_id_seq'"
           " UNION SELECT proname FROM pg_proc WHERE pronamespace" +
           of_user + is_own + " UNION SELECT oprname FROM pg_operator WHERE oprnamespace" +
           of_user + is_own + " UNION SELECT typname FROM pg_type WHERE typnamespace" + of_user +
           is_own +
           " AND oid NOT IN (SELECT atttypid FROM pg_attribute) AND typtype <> 'm'"
           " UNION SELECT conname FROM pg_constraint WHERE contype IN ('c', 'u', 'x') AND conrelid "
           "<> 0 AND connamespace" +
           of_user +
           " UNION SELECT tgname FROM pg_trigger WHERE NOT tgisinternal UNION SELECT polname FROM "
           "pg_policy"
           " UNION SELECT rulename FROM pg_rules WHERE schemaname = 'public' UNION SELECT stxname "
           "FROM pg_statistic_ext"
           " UNION SELECT cfgname FROM pg_ts_config WHERE cfgnamespace" +
           of_user + " UNION SELECT extname FROM pg_extension WHERE extname <> 'plpgsql'",
       "SELECT table_name FROM information_schema.tables WHERE table" + here +
           " UNION SELECT index_name FROM information_schema.statistics WHERE index_name <> "
           "'PRIMARY' AND table_name NOT LIKE 'ibmsnap%' AND table" +
           here +
           " UNION SELECT constraint_name FROM information_schema.table_constraints WHERE "
           "constraint_name <> 'PRIMARY' AND table_name NOT LIKE 'ibmsnap%' AND table" +
           here + " UNION SELECT routine_name FROM information_schema.routines WHERE routine" +
           here + " UNION SELECT trigger_name FROM information_schema.triggers WHERE trigger" +
           here + " UNION SELECT event_name FROM information_schema.events WHERE event" + here,
       "SELECT name FROM sqlite_schema WHERE name NOT LIKE 'sqlite%'"}));
  Words names;
  for (const Row& row : rows) {
    // Its quotes are doubled where it is listed.
    const std::string name = row[0].value();
    if (name.find("ibmsnap") == std::string::npos && !name.starts_with("Odd "))
      names.push_back(name);
  }
  return names;
}

struct AnyTwo : testing::TestWithParam<std::tuple<Engine, Engine>> {
  Database source{std::get<0>(GetParam())};
  Database target{std::get<1>(GetParam())};
};
INSTANTIATE_TEST_SUITE_P(, AnyTwo,
                         testing::Combine(testing::ValuesIn(kEngines), testing::ValuesIn(kEngines)),
                         pair_name);

TEST_P(AnyTwo, FinishMakesOrListsEveryObjectOfTheCatalogue) {
  create_sample_schema(source);
  const Words names = names_in_catalogue(source);
  ASSERT_GT(names.size(), 8U);
  subscribe(source, target,
            {"--all", "--refresh-only", "--exclude", "totals", "--exclude", "*glad*"});
  apply_command(target, {"run", "--once"}).must();
  const Result result = finish_command(target).run();
  EXPECT_TRUE(
      exits(result, 1, {"generation of weight", "would store other values", "trigger noted"}));
  const std::string known = result.out + join(names_in_catalogue(target), " ");
  for (const std::string& name : names) {
    // These are a primary key or a type at the target, under another name.
    const Words renamed{"customer_key", "code", "by_code", "extra"};
    if (name.ends_with("_pkey") || std::count(renamed.begin(), renamed.end(), name) > 0) continue;
    EXPECT_TRUE(known.find(name) != std::string::npos) << name << " is not in:\n" << known;
  }
}

SLOW(AnyTwo, IndexesDefaultsAndConstraintsFollow);
TEST_P(AnyTwo, IndexesDefaultsAndConstraintsFollow) {
  const Engine engine = source.engine();
  source.run(
      "CREATE TABLE land (id int PRIMARY KEY, code varchar(9) NOT NULL, size int DEFAULT 1);"
      "CREATE UNIQUE INDEX one_code ON land (code); INSERT INTO land VALUES (1, 'a', 1)");
  register_tables(source);
  subscribe(source, target, {"--all", "--whole-schema"});
  replicate(source, target);
  EXPECT_TRUE(refuses(target, "INSERT INTO land VALUES (2, 'a', 1)"));

  source.run(std::string("DROP INDEX one_code") + (engine == Engine::MariaDb ? " ON land" : ""));
  source.run(
      "INSERT INTO land VALUES (2, 'a', 2); CREATE UNIQUE INDEX one_size ON land (size);"
      "CREATE TABLE town (id int PRIMARY KEY, land int NOT NULL DEFAULT 2, FOREIGN KEY (land) "
      "REFERENCES land (id))");
  if (engine != Engine::Sqlite) {
    source.run(in_words_of(engine, {"ALTER TABLE land ALTER code DROP NOT NULL",
                                    "ALTER TABLE land MODIFY code varchar(9)"}));
    source.run("ALTER TABLE land ALTER size SET DEFAULT 5; INSERT INTO land VALUES (3, NULL, 3)");
  }
  replicate(source, target);
  replicate(source, target);
  EXPECT_TRUE(same_tables(source, target));
  EXPECT_FALSE(
      mentions(validate_command(target).must().out, {"drift: land", "drift: public.land"}));

  target.disconnect();
  if (target.engine() == Engine::Sqlite) target.run("PRAGMA foreign_keys = ON");
  target.run(
      "INSERT INTO town (id) VALUES (1); INSERT INTO land (id, code, size) VALUES (7, 'a', 7)");
  EXPECT_EQ(target.text("SELECT land FROM town"), "2");
  EXPECT_TRUE(refuses(target, "INSERT INTO town VALUES (2, 99)"));
  EXPECT_TRUE(refuses(target, "INSERT INTO land VALUES (8, 'b', 2)"));
  if (engine == Engine::Sqlite) return;
  target.run("INSERT INTO land (id) VALUES (9)");
  EXPECT_EQ(target.text("SELECT size FROM land WHERE id = 9"), "5");
}

TEST_P(AnyTwo, NumbersBeginAgainOnlyIfTheSourcesDo) {
  const Engine engine = source.engine();
  if (engine == Engine::Sqlite) GTEST_SKIP() << "it has no TRUNCATE";
  source.run("CREATE TABLE item (id " + in_words_of(engine, {"serial", "int AUTO_INCREMENT"}) +
             " PRIMARY KEY, n int); INSERT INTO item (n) VALUES (1), (2), (3)");
  mirror(source, target);
  finish_command(target).must();
  const auto next_number = [this] {
    target.run("INSERT INTO item (n) VALUES (0)");
    return target.number("SELECT id FROM item WHERE n = 0");
  };
  if (engine == Engine::Postgres) {
    source.run("TRUNCATE item");
    replicate(source, target);
    EXPECT_EQ(next_number(), 4);
  }
  source.run(in_words_of(engine, {"TRUNCATE item RESTART IDENTITY", "TRUNCATE item"}) +
             "; INSERT INTO item (n) VALUES (1)");
  replicate(source, target);
  EXPECT_EQ(next_number(), 2);
}

struct ToPostgresql : testing::Test {
  void follow(const std::string& tables, const Words& flags = {}) {
    old.run(tables);
    register_tables(old);
    subscribe(old, fresh, Words{"--all", "--whole-schema"} + flags);
    capture.emplace(capture_command(old, {"run"}));
    catch_up(fresh);
  }

  void turn_round() {
    cutover_command(fresh, {"--way-back"}).must();
    capture.emplace(capture_command(fresh, {"run"}));
  }

  Database old{Engine::MariaDb, "CHARACTER SET utf8mb4"};
  Database fresh;
  std::optional<Process> capture;
};

TEST_F(ToPostgresql, AStampFollowsItsColumnsName) {
  follow(
      "CREATE TABLE t (id int PRIMARY KEY, n int, seen datetime ON UPDATE CURRENT_TIMESTAMP); "
      "INSERT INTO t VALUES (1, 1, NULL)");
  old.run("ALTER TABLE t RENAME COLUMN seen TO changed");
  cutover_command(fresh).must();
  EXPECT_EQ(fresh.text("UPDATE t SET n = 2 RETURNING changed IS NOT NULL"), "t");
}

TEST_F(ToPostgresql, EachEnumHasItsOwnTypeWhichStays) {
  follow(
      "CREATE TABLE t (id int PRIMARY KEY, role enum('a', 'b') DEFAULT 'a'); INSERT INTO t VALUES "
      "(1, 'b')");
  const std::string identity =
      "SELECT pg_relation_filenode('t'), CAST(to_regtype('t_role_enum') AS oid)";
  const std::string before = fresh.text(identity);
  for (const char* change : {"ADD n int", "RENAME COLUMN role TO part", "ADD role enum('x')"}) {
    old.run(std::string("ALTER TABLE t ") + change);
    catch_up(fresh);
  }
  EXPECT_EQ(fresh.text(identity), before);
  EXPECT_EQ(fresh.text("SELECT enum_range(part), enum_range(role) FROM t"), "{a,b}|{x}");
}

SLOW(ToPostgresql, TheWayBackKeepsWhatTheOldColumnsWere);
TEST_F(ToPostgresql, TheWayBackKeepsWhatTheOldColumnsWere) {
  follow(R"(CREATE TABLE t (id int PRIMARY KEY, name varchar(3), role enum('a'), doc json);
            INSERT INTO t VALUES (1, 'Ann', 'a', '{"z":1,"a":2}'))",
         {"--column-type", "t.doc=jsonb", "--column-type", "t.name=varchar(3)"});
  turn_round();
  fresh.run("ALTER TYPE t_role_enum ADD VALUE 'b'");
  fresh.run(
      "ALTER TABLE t ALTER name TYPE varchar(9), ADD bio text NOT NULL DEFAULT '', ADD seen "
      "timestamptz DEFAULT now();"
      "INSERT INTO t VALUES (2, 'Roberta', 'b')");
  cutover_command(old).must();
  EXPECT_EQ(old.text("SELECT role FROM t WHERE name = 'ROBERTA'"), "b");
  old.run("INSERT INTO t (id) VALUES (3)");
  EXPECT_EQ(old.count("t WHERE seen > (SELECT seen FROM t WHERE id = 1) AND id = 3"), 1);
}

}  // namespace
}  // namespace harness
