// `subscribe --whole-schema` between like engines.

#include "tests/support/harness.hpp"
#include "tests/support/schemas.hpp"

namespace harness {
namespace {

const Words kWhole{"--all", "--whole-schema"};

struct Twins : testing::TestWithParam<Engine> {
  Twins() {
    create_sample_schema(source);
    register_tables(source);
  }

  void subscribe_whole() const {
    subscribe(source, target, kWhole);
    replicate(source, target);
  }

  // Waking the target's triggers and putting back the source's replica identities.
  void expect_twins_in_the_end() {
    Process capture = capture_command(source, {"run"}).start();
    finish_command(target).must();
    validate_command(target).must();
    capture.stop();
    apply_command(target, {"unsubscribe", "--set", "main"}).must();
    capture_command(source, {"uninstall"}).must();
    EXPECT_TRUE(same_schema(source, target));
  }

  Database source{GetParam()};
  Database target{GetParam()};
};
ON_EVERY_ENGINE(Twins);

TEST_P(Twins, HaveOneDumpAfterACutOverAndTriggersFireOnlyThen) {
  subscribe_whole();
  source.run("INSERT INTO customers (mail) VALUES ('c@example.org')");
  const long noted = source.count("audit");
  Process capture = capture_command(source, {"run"}).start();
  EXPECT_TRUE(exits(cutover_command(target).run(), 0, {"cut over"}));
  EXPECT_TRUE(same_tables(source, target));
  capture.stop();
  capture_command(source, {"uninstall"}).must();
  EXPECT_TRUE(same_schema(source, target));

  target.run("INSERT INTO customers (mail, visits) VALUES ('d@example.org', 4)");
  EXPECT_EQ(target.text("SELECT id, weight FROM customers WHERE visits = 4"), "4|8");
  EXPECT_GT(target.count("audit"), noted);
  if (GetParam() == Engine::Postgres) {
    EXPECT_EQ(target.text("INSERT INTO billing.invoices (customer) VALUES (4) RETURNING id, label"),
              "7|I-1020");
    EXPECT_EQ(target.count("totals"), 2);
  }
}

SLOW(Twins, FollowWhatIsAddedChangedAndDropped);
TEST_P(Twins, FollowWhatIsAddedChangedAndDropped) {
  subscribe_whole();
  source.run(
      "CREATE TABLE notes (id int PRIMARY KEY, code varchar(9) NOT NULL DEFAULT 'x', size int "
      "CHECK (size > 0));"
      "CREATE UNIQUE INDEX one_code ON notes (code); CREATE INDEX by_visits ON customers (visits);"
      "CREATE VIEW big AS SELECT id FROM notes WHERE size > 9; INSERT INTO notes VALUES (1, 'a', "
      "1);"
      "ALTER TABLE customers ADD COLUMN level int NOT NULL DEFAULT 3");
  replicate(source, target);
  replicate(source, target);
  EXPECT_TRUE(refuses(target, "INSERT INTO notes VALUES (2, 'a', 1)"));
  EXPECT_EQ(target.count("big"), 0);

  source.run(in_words_of(GetParam(),
                         {"DROP INDEX one_code; DROP INDEX by_name; ALTER TABLE notes ALTER code "
                          "DROP NOT NULL, ALTER code SET DEFAULT 'y';"
                          "ALTER TABLE customers DROP CONSTRAINT one_mail; ALTER TYPE mood ADD "
                          "VALUE 'wild'; DROP POLICY own_rows ON customers",
                          "DROP INDEX one_code ON notes; DROP INDEX by_name ON customers; ALTER "
                          "TABLE notes MODIFY code varchar(9) DEFAULT 'y';"
                          "ALTER TABLE invoices DROP FOREIGN KEY whose; DROP PROCEDURE clear_audit",
                          "DROP INDEX one_code; DROP INDEX by_name; PRAGMA user_version = 8"}));
  source.run(
      "DROP VIEW big; CREATE VIEW big AS SELECT id, size FROM notes WHERE size > 99; INSERT INTO "
      "notes VALUES (2, 'a', 1)");
  if (GetParam() != Engine::Sqlite) source.run("INSERT INTO notes VALUES (3, NULL, 1)");
  replicate(source, target);
  EXPECT_TRUE(same_tables(source, target));

  source.run("DROP TABLE events");
  replicate(source, target);
  expect_twins_in_the_end();
}

TEST_P(Twins, ComeOfASnapshotsScriptOrItsLoad) {
  Process capture = capture_command(source, {"run"}).start();
  const Scratch folder;
  apply_program(
      Words{"snapshot", "--source", source.url(), "--set", "main", "--to", folder / "files"} +
      kWhole)
      .must();
  apply_command(target, {"load", "--from", folder / "files"}).must();
  catch_up(target);
  apply_program({"release", "--from", folder / "files"}).must();
  capture.stop();
  expect_twins_in_the_end();

  for (const Engine engine : kEngines) {
    Database fresh(engine);
    run_script(fresh, folder / "files/schema" / (engine_name(engine) + ".sql"));
    fresh.run("INSERT INTO customers (mail) VALUES ('a')");
    EXPECT_EQ(fresh.text("SELECT mood, visits FROM customers WHERE id IS NOT NULL"), "fine|0")
        << engine;
    EXPECT_TRUE(refuses(fresh, "INSERT INTO customers (mail) VALUES ('a')")) << engine;
    EXPECT_TRUE(refuses(fresh, "INSERT INTO customers (mail) VALUES (NULL)")) << engine;
  }
}

TEST(WholeSchema, WhatCannotBeMadeIsDriftUntilItCan) {
  Database source;
  Database target;
  source.run("CREATE TABLE item (id int PRIMARY KEY, n int)");
  register_tables(source);
  subscribe(source, target, kWhole);
  replicate(source, target);
  target.run("CREATE TABLE big (n int)");
  source.run("CREATE VIEW big AS SELECT id FROM item; INSERT INTO item VALUES (1, 1)");
  replicate(source, target);
  EXPECT_TRUE(same_rows(source, target, "item"));
  for (const Command& command : {apply_command(target, {"status"}), validate_command(target),
                                 apply_command(target, {"status", "--format", "json"}),
                                 validate_command(target, {"--format", "json"})})
    EXPECT_TRUE(mentions(command.run().out, {"drift", "view public.big"}));

  target.run("DROP TABLE big");
  replicate(source, target);
  EXPECT_EQ(target.count("big"), 1);
  EXPECT_FALSE(mentions(apply_command(target, {"status"}).run().out, {"drift"}));
}

TEST(WholeSchema, ADaemonFollowsWithNoChangeOfRows) {
  Database source;
  Database target;
  source.run("CREATE TABLE item (id int PRIMARY KEY, n int)");
  register_tables(source);
  subscribe(source, target, kWhole);
  const Process capture = capture_command(source, {"run"}).start();
  const Process apply = apply_command(target, {"run"}).start();
  catch_up(target);
  source.run("CREATE INDEX by_n ON item (n)");
  EXPECT_TRUE(eventually([&] { return target.count("pg_indexes WHERE indexname = 'by_n'") == 1; }));
}

SLOW(WholeSchema, PartitionsComeAndGo);
TEST(WholeSchema, PartitionsComeAndGo) {
  Database source;
  Database target;
  source.run(R"(CREATE TABLE log (id int PRIMARY KEY, note text) PARTITION BY RANGE (id);
    CREATE INDEX ON log (note); CREATE TABLE log_0 PARTITION OF log FOR VALUES FROM (0) TO (10);
    CREATE TABLE log_1 PARTITION OF log FOR VALUES FROM (10) TO (20); CREATE TABLE spare (LIKE log INCLUDING ALL);
    INSERT INTO log VALUES (1, 'a'), (11, 'b'); INSERT INTO spare VALUES (31, 'd'))");
  register_tables(source);
  subscribe(source, target, kWhole);
  const auto process = std::make_unique<Process>(capture_command(source, {"run"}));
  catch_up(target);
  for (const char* change :
       {"CREATE TABLE log_2 PARTITION OF log FOR VALUES FROM (20) TO (30); INSERT INTO log VALUES "
        "(21, 'c')",
        "ALTER TABLE log ATTACH PARTITION spare FOR VALUES FROM (30) TO (40); INSERT INTO log "
        "VALUES (32, 'e')",
        "ALTER TABLE log DETACH PARTITION log_0; INSERT INTO log_0 VALUES (2, 'f')",
        "DROP TABLE log_1",
        "ALTER TABLE log_2 RENAME TO twenties; INSERT INTO log VALUES (22, 'g')",
        "CREATE TABLE brief PARTITION OF log FOR VALUES FROM (50) TO (60); INSERT INTO log VALUES "
        "(51, 'h'); COMMIT; DROP TABLE brief"}) {
    SCOPED_TRACE(change);
    source.run(change);
    EXPECT_TRUE(eventually([&] {
      return exits(apply_command(target, {"run", "--once", "--catch-up"}).run(), 0);
    }));
    EXPECT_TRUE(eventually([&] {
      catch_up(target);
      return same_tables(source, target);
    }));
    EXPECT_TRUE(eventually(
        [&] {
          catch_up(target);
          return same_schema(source, target);
        },
        5s));
  }
}

struct Migration {
  std::string name;
  Engine engine;
  std::string tables;
  Words steps;
};

std::ostream& operator<<(std::ostream& stream, const Migration& migration) {
  return stream << migration.name;
}

std::vector<Migration> migrations() {
  const std::string family =
      "CREATE TABLE p (id int PRIMARY KEY, a int, b int, d int); CREATE TABLE c () INHERITS (p);"
      "INSERT INTO p VALUES (1, 1, 1, 1); INSERT INTO c VALUES (2, 2, 2, 2)";
  const std::string referred =
      "CREATE TABLE p (id int PRIMARY KEY); CREATE TABLE c (id int PRIMARY KEY, p int, seen "
      "timestamp NULL "
      "ON UPDATE CURRENT_TIMESTAMP, CONSTRAINT whose FOREIGN KEY (p) REFERENCES p (id) ON DELETE "
      "SET NULL);"
      "INSERT INTO p VALUES (1), (2); INSERT INTO c VALUES (1, 1, '2020-01-01'), (2, 2, NULL)";
  const std::string numbered =
      "CREATE SCHEMA a; CREATE TABLE a.t (id serial PRIMARY KEY); INSERT INTO a.t DEFAULT VALUES";
  return {
      {"columns_of_an_ancestor",
       Engine::Postgres,
       family,
       {"ALTER TABLE p ADD e int DEFAULT 3", "ALTER TABLE p RENAME a TO a2",
        "ALTER TABLE p DROP b, ALTER d TYPE bigint", "INSERT INTO c VALUES (3, 3, 5000000000)"}},
      {"renamed_schema",
       Engine::Postgres,
       numbered,
       {"ALTER SCHEMA a RENAME TO b; INSERT INTO b.t DEFAULT VALUES"}},
      {"renamed_table_and_key",
       Engine::Postgres,
       numbered,
       {"ALTER TABLE a.t RENAME TO u; ALTER INDEX a.t_pkey RENAME TO u_pkey"}},
      {"table_that_becomes_partitioned",
       Engine::Postgres,
       "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)",
       {"ALTER TABLE t RENAME TO early; CREATE TABLE t (id int PRIMARY KEY) PARTITION BY RANGE "
        "(id);"
        "ALTER TABLE t ATTACH PARTITION early FOR VALUES FROM (0) TO (3); CREATE TABLE rest "
        "PARTITION OF t DEFAULT",
        "INSERT INTO t VALUES (2), (7)"}},
      {"trigger_of_one_partition",
       Engine::Postgres,
       "CREATE TABLE t (id int PRIMARY KEY) PARTITION BY RANGE (id); CREATE TABLE rest PARTITION "
       "OF t DEFAULT;"
       "CREATE TRIGGER spare BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION "
       "suppress_redundant_updates_trigger()",
       {"ALTER TABLE rest DISABLE TRIGGER spare"}},
      {"rotated_table",
       Engine::Postgres,
       "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)",
       {"ALTER TABLE t RENAME TO t_old; CREATE TABLE t (id int PRIMARY KEY)"}},
      {"columns_with_and_without_defaults",
       Engine::Postgres,
       numbered,
       {"ALTER TABLE a.t ADD b int, ADD c int DEFAULT 5"}},
      {"rebuild_without_a_unique_key",
       Engine::Sqlite,
       "CREATE TABLE t (id INTEGER PRIMARY KEY, a int UNIQUE); INSERT INTO t VALUES (1, 1)",
       {"CREATE TABLE n (id INTEGER PRIMARY KEY, a int, b int); INSERT INTO n SELECT id, a, NULL "
        "FROM t; DROP TABLE t;"
        "ALTER TABLE n RENAME TO t; INSERT INTO t VALUES (2, 1, 1)"}},
      {"looser_column_with_a_new_name",
       Engine::Postgres,
       "CREATE TABLE t (id int PRIMARY KEY, a text, b int NOT NULL); INSERT INTO t VALUES (1, '1', "
       "1)",
       {"ALTER TABLE t ALTER b DROP NOT NULL, ALTER a TYPE int USING CAST(a AS int); UPDATE t SET "
        "b = NULL; ALTER TABLE t RENAME b TO c"}},
      {"cascade_beside_a_stamp", Engine::MariaDb, referred, {"DELETE FROM p WHERE id = 1"}},
      {"wider_key_that_is_referred_to",
       Engine::MariaDb,
       referred,
       {"ALTER TABLE c DROP FOREIGN KEY whose; ALTER TABLE p MODIFY id bigint; ALTER TABLE c "
        "MODIFY p bigint;"
        "ALTER TABLE c ADD CONSTRAINT whose FOREIGN KEY (p) REFERENCES p (id)"}},
      {"other_character_set",
       Engine::MariaDb,
       "CREATE TABLE t (id int PRIMARY KEY, v varchar(9)) CHARSET latin1",
       {"ALTER TABLE t CONVERT TO CHARACTER SET utf8mb4", "INSERT INTO t VALUES (1, '日本')"}}};
}

struct TwinAfter : testing::TestWithParam<Migration> {};
INSTANTIATE_TEST_SUITE_P(, TwinAfter, testing::ValuesIn(migrations()),
                         testing::PrintToStringParamName());
SLOW_SUITE(TwinAfter);

TEST_P(TwinAfter, AMigrationIsStillOne) {
  Database source(GetParam().engine);
  Database target(GetParam().engine);
  source.run(GetParam().tables);
  register_tables(source);
  subscribe(source, target, kWhole);
  Process capture = capture_command(source, {"run"}).start();
  catch_up(target);
  for (const std::string& step : GetParam().steps) {
    source.run(step);
    catch_up(target);
  }
  cutover_command(target).must();
  capture.stop();
  capture_command(source, {"uninstall"}).must();
  EXPECT_TRUE(same_tables(source, target));
  EXPECT_TRUE(same_schema(source, target));
}

TEST(WholeSchema, NothingIsOpenedThatWouldActWithApplysRights) {
  Database source;
  Database target;
  const std::string dba = target.create_user();
  const std::string api = target.create_user();
  const std::string reader = target.create_user();
  target.run("ALTER DATABASE " + target.name() + " OWNER TO " + dba);
  source.run(
      "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2); ALTER TABLE t OWNER "
      "TO " +
      dba +
      "; ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY first ON t USING (id = 1); CREATE "
      "VIEW v AS TABLE t;"
      "CREATE FUNCTION f() RETURNS bigint SECURITY DEFINER LANGUAGE sql AS 'SELECT count(*) FROM "
      "public.t'; ALTER VIEW v OWNER TO " +
      api + "; ALTER FUNCTION f OWNER TO " + api + "; GRANT SELECT ON t TO " + api +
      "; GRANT SELECT ON v TO " + reader);
  register_tables(source);
  subscribe(source, target.url(dba), kWhole);
  replicate(source, target.url(dba));
  const auto session = target.connect(reader);
  EXPECT_THROW(session->run("TABLE v"), SqlError);
  EXPECT_THROW(session->run("SELECT f()"), SqlError);
  EXPECT_TRUE(
      exits(finish_command(target.url(dba)).run(), 1, {"owner of table public.v", "GRANT " + api}));

  target.run("GRANT " + api + " TO " + dba);
  finish_command(target.url(dba)).must();
  EXPECT_EQ(to_text(session->run("SELECT id, f() FROM v")), "1|1");
  EXPECT_EQ(target.text("SELECT has_schema_privilege('" + api + "', 'public', 'CREATE')"), "f");
}

// Apply cannot suspend triggers then, nor foreign keys.
TEST(WholeSchema, NeedsNoSuperuser) {
  Database source;
  Database target;
  const std::string owner = source.create_user();
  source.run("ALTER ROLE " + owner + " REPLICATION");
  for (Database* database : {&source, &target})
    source.run("ALTER DATABASE " + database->name() + " OWNER TO " + owner);
  create_sample_schema(source, owner);
  register_tables(source.url(owner));
  subscribe(source.url(owner), target.url(owner), kWhole);
  Process capture = capture_command(source.url(owner), {"run"}).start();
  catch_up(target.url(owner));
  source.run(
      "INSERT INTO customers (mail) VALUES ('c@example.org'); INSERT INTO billing.invoices "
      "(customer) VALUES (3);"
      "DELETE FROM events WHERE customer = 1; DELETE FROM customers WHERE id = 1");
  EXPECT_TRUE(exits(cutover_command(target.url(owner), {"--way-back"}).run(), 0));
  EXPECT_TRUE(same_tables(source, target));
  capture.stop();
  capture_command(source.url(owner), {"uninstall"}).must();

  target.run(
      "INSERT INTO customers (mail) VALUES ('d@example.org'); INSERT INTO billing.invoices "
      "(customer) VALUES (4)");
  Process back = capture_command(target.url(owner), {"run"}).start();
  EXPECT_TRUE(exits(cutover_command(source.url(owner)).run(), 0));
  EXPECT_TRUE(same_tables(target, source));
  back.stop();
  capture_command(target.url(owner), {"uninstall"}).must();
  EXPECT_TRUE(same_schema(source, target));
}

TEST(WholeSchema, FinishSaysWhatItMayNotSee) {
  Database source(Engine::MariaDb);
  Database target(Engine::Sqlite);
  source.run("CREATE TABLE item (id int PRIMARY KEY); CREATE PROCEDURE tidy() DELETE FROM item");
  const std::string user = source.create_user();
  source.run("GRANT SELECT ON " + source.name() + ".* TO " + user);
  subscribe(source.url(user), target, {"--all", "--refresh-only"});
  apply_command(target, {"run", "--once"}).must();
  EXPECT_TRUE(
      exits(finish_command(target).run(), 0, {"needs EXECUTE", "needs TRIGGER", "needs EVENT"}));
}

}  // namespace
}  // namespace harness
