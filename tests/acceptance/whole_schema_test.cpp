// `subscribe --whole-schema`: twins of one engine, and what follows between any two.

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
  subscribe(source, target, kWhole);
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
