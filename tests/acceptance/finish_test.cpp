// `finish`: the rest of a source's schema, for every pair of engines.

#include "tests/support/harness.hpp"
#include "tests/support/schemas.hpp"

namespace harness {
namespace {

void copy_whole(Database& source, Database& target, const Words& words = {"--all"}) {
  subscribe(source, target, words + Words{"--refresh-only"});
  apply_command(target, {"run", "--once"}).must();
}

// As an application's session would be.
void enforce_foreign_keys(Database& database) {
  database.disconnect();
  if (database.engine() == Engine::Sqlite) database.run("PRAGMA foreign_keys = ON");
}

// The indexes that begin with the column.
long indexes_on(Database& database, const std::string& table, const std::string& column) {
  return database.count(in_words_of(
      database.engine(),
      {"pg_indexes WHERE tablename = '" + table + "' AND indexdef LIKE '%(" + column + "%'",
       "information_schema.statistics WHERE table_schema = DATABASE() AND table_name = '" + table +
           "' AND seq_in_index = 1 AND column_name = '" + column + "'",
       "pragma_index_list('" + table + "') i, pragma_index_info(i.name) c WHERE c.seqno = 0 AND " +
           "c.name = '" + column + "'"}));
}

// The highest customer was deleted, and a purchase's 7 is ahead of a PostgreSQL sequence.
void create_shop(Database& source) {
  if (source.engine() == Engine::MariaDb) source.run("ALTER DATABASE CHARACTER SET utf8mb4");
  const std::string key =
      in_words_of(source.engine(), {"serial PRIMARY KEY", "int AUTO_INCREMENT PRIMARY KEY",
                                    "INTEGER PRIMARY KEY AUTOINCREMENT"});
  const std::string bytes = in_words_of(
      source.engine(),
      {R"(bytea DEFAULT '\x00ff')", "varbinary(4) DEFAULT X'00ff'", "BLOB DEFAULT X'00ff'"});
  source.run("CREATE TABLE customer (id " + key + ", tag " + bytes + R"(,
      mail varchar(80) NOT NULL UNIQUE, note varchar(30) NOT NULL DEFAULT 'it''s \ a; 😀?',
      points int DEFAULT -5, joined timestamp DEFAULT CURRENT_TIMESTAMP, town varchar(20));
    CREATE TABLE purchase (id )" +
             key + R"(, buyer int NOT NULL, amount int CHECK (amount > 0),
      FOREIGN KEY (buyer) REFERENCES customer (id) ON DELETE CASCADE);
    CREATE INDEX by_town ON customer (town, points DESC);
    CREATE VIEW rich AS SELECT id FROM customer WHERE points > 9;
    CREATE VIEW ibmsnap_ours AS SELECT 1 AS one;
    INSERT INTO customer (mail) VALUES ('a'), ('b'), ('c');
    DELETE FROM customer WHERE id = 3;
    INSERT INTO purchase (id, buyer, amount) VALUES (1, 1, 10), (7, 2, 20))");
}

void expect_shop_is_finished(Database& target) {
  enforce_foreign_keys(target);
  target.run("INSERT INTO customer (mail) VALUES ('d'); INSERT INTO purchase (buyer) VALUES (4)");
  EXPECT_EQ(target.text("SELECT id, note, points, tag FROM customer WHERE mail = 'd' AND joined > "
                        "'2020-01-01'"),
            R"(4|it's \ a; 😀?|-5|\x00ff)");
  EXPECT_TRUE(refuses(target, "INSERT INTO customer (mail) VALUES ('a')"));
  EXPECT_TRUE(refuses(target, "INSERT INTO customer (mail, note) VALUES ('e', NULL)"));
  EXPECT_TRUE(refuses(target, "INSERT INTO purchase (buyer) VALUES (99)"));
  target.run("DELETE FROM customer WHERE id = 1");
  EXPECT_EQ(target.text("SELECT id, buyer FROM purchase ORDER BY id"), "7|2\n8|4");
  EXPECT_EQ(indexes_on(target, "customer", "town"), 1);
  EXPECT_EQ(indexes_on(target, "customer", "mail"), 1);
}

struct FinishPair : testing::TestWithParam<std::tuple<Engine, Engine>> {
  FinishPair() {
    create_shop(source);
    copy_whole(source, target, {"customer", "purchase"});
  }

  Database source{std::get<0>(GetParam())};
  Database target{std::get<1>(GetParam())};
};

INSTANTIATE_TEST_SUITE_P(, FinishPair,
                         testing::Combine(testing::ValuesIn(kEngines), testing::ValuesIn(kEngines)),
                         pair_name);

TEST_P(FinishPair, LetsTheTargetTakeOverAndListsTheRest) {
  const Result first = finish_command(target).run();
  EXPECT_TRUE(exits(first, 0, {"view ", "rich", "check"}));
  EXPECT_FALSE(mentions(first.out, {"ibmsnap"}));
  EXPECT_TRUE(exits(finish_command(target).run(), 0, {" 0 added", "rich"}));
  apply_command(target, {"run", "--once"}).must();
  validate_command(target).must();
  expect_shop_is_finished(target);
  EXPECT_EQ(bool(refuses(target, "UPDATE purchase SET amount = 0")),
            source.engine() == target.engine());
}

TEST_P(FinishPair, PrintsAScriptThatDoesTheSame) {
  const std::string script = finish_command(target, {"--print-sql"}).must().out;
  EXPECT_EQ(indexes_on(target, "customer", "town"), 0);
  target.run(script);
  EXPECT_TRUE(exits(finish_command(target).run(), 0, {" 0 added"}));
  expect_shop_is_finished(target);
}

using Finish = EveryTarget;
ON_EVERY_ENGINE(Finish);

TEST_P(Finish, ReportsWhatTheRowsRefuseAndDoesTheRest) {
  create_shop(source);
  copy_whole(source, target, {"customer", "purchase"});
  target.run("UPDATE customer SET note = NULL, mail = 'a'; UPDATE purchase SET buyer = 9");
  const Words reasons{"note is NULL in 2 rows", "several rows have mail = ", "has no parent",
                      "3 refused"};
  EXPECT_TRUE(exits(finish_command(target, {"--print-sql"}).run(), 1, reasons));
  EXPECT_TRUE(exits(finish_command(target).run(), 1, reasons));
  EXPECT_EQ(indexes_on(target, "customer", "town"), 1);
  EXPECT_TRUE(refuses(target, "UPDATE purchase SET buyer = NULL"));

  refresh_command(target).must();
  EXPECT_TRUE(exits(finish_command(target).run(), 0, {" 3 added"}));
  expect_shop_is_finished(target);
}

SLOW(Finish, WaitsForTheLoadSurvivesAKillAndLeavesReplicationWorking);
TEST_P(Finish, WaitsForTheLoadSurvivesAKillAndLeavesReplicationWorking) {
  create_shop(source);
  register_tables(source);
  subscribe(source, target);
  EXPECT_TRUE(exits(finish_command(target).run(), kTryLater, {"customer is not loaded"}));
  replicate(source, target);
  EXPECT_EQ(finish_command(target).with_fault("finish-before-commit:kill:2").run().code, kKilled);
  finish_command(target).must();
  EXPECT_EQ(indexes_on(target, "customer", "town"), 1);

  source.run(R"(UPDATE customer SET mail = 'x' WHERE id = 1;
    UPDATE customer SET mail = 'a' WHERE id = 2; UPDATE customer SET mail = 'b' WHERE id = 1;
    INSERT INTO customer (mail, points) VALUES ('n', NULL); INSERT INTO purchase VALUES (9, 4))");
  replicate(source, target);
  EXPECT_TRUE(same_tables(source, target));
  source.run("DELETE FROM customer WHERE id = 2; ALTER TABLE customer DROP COLUMN note");
  source.run("INSERT INTO customer (mail) VALUES ('o')");
  replicate(source, target);
  EXPECT_TRUE(same_tables(source, target));
  target.run("INSERT INTO customer (mail) VALUES ('p')");
  EXPECT_EQ(target.number("SELECT id FROM customer WHERE mail = 'p'"), 6);
}

TEST_P(Finish, FollowsTheMapping) {
  source.run(R"(CREATE TABLE "Land" ("Code" text PRIMARY KEY, "Name" text UNIQUE);
    CREATE TABLE zone (id int PRIMARY KEY); CREATE TABLE outside (id int PRIMARY KEY);
    CREATE TABLE town (id int PRIMARY KEY, land text REFERENCES "Land" ON UPDATE CASCADE,
      zone int REFERENCES zone, far int REFERENCES outside, secret text NOT NULL UNIQUE,
      old text NOT NULL DEFAULT 'x' UNIQUE, size int NOT NULL);
    CREATE TABLE visit (id int PRIMARY KEY, who text NOT NULL UNIQUE);
    INSERT INTO "Land" VALUES ('fr', 'France'); INSERT INTO town VALUES (1, 'fr', NULL, NULL, 's', 'o', 3))");
  register_tables(source);
  subscribe(source, target, {"\"Land\"", "--lowercase-names", "--target-prefix", "new_"});
  subscribe(source, target, {"zone", "--where", "id > 5"});
  subscribe(source, target, {"visit", "--as", "ccd"});
  subscribe(source, target,
            {"town", "--into", "city", "--exclude-column", "town.secret", "--exclude-column",
             "town.old", "--column", "renamed=old", "--column", "size=size * 2"});
  replicate(source, target);
  EXPECT_TRUE(exits(finish_command(target, {"town"}).run(), 0,
                    {"secret of public.town is not replicated", "mapped by an expression",
                     "takes only some rows", "no loaded, plain copy"}));
  EXPECT_EQ(indexes_on(target, "new_land", "name"), 0);
  EXPECT_TRUE(exits(finish_command(target).run(), 0, {"visit: its whole schema"}));
  EXPECT_EQ(indexes_on(target, "visit", "who"), 0);

  enforce_foreign_keys(target);
  target.run("INSERT INTO city (id, zone, far) VALUES (2, 1, 1); UPDATE new_land SET code = 'FR'");
  EXPECT_EQ(target.text("SELECT land, renamed FROM city ORDER BY id"), "FR|o\nNULL|x");
  EXPECT_TRUE(refuses(target, "INSERT INTO city (id) VALUES (3)"));
  EXPECT_TRUE(refuses(target, "INSERT INTO new_land VALUES ('de', 'France')"));
}

TEST_P(Finish, RenamesIndexesThatClashOrAreTooLong) {
  Database mariadb(Engine::MariaDb);
  const std::string stem(63, 'n');
  for (const std::string table : {"one", "two"}) {
    mariadb.run("CREATE TABLE " + table + " (id int PRIMARY KEY, a int, b int, c int, d int, " +
                "KEY same (a), KEY two (b), KEY " + stem + "1 (c), KEY " + stem + "2 (d))");
  }
  copy_whole(mariadb, target);
  EXPECT_TRUE(exits(finish_command(target).run(), 0, {" 8 added"}));
  EXPECT_TRUE(exits(finish_command(target).run(), 0, {" 0 added"}));
  for (const std::string column : {"a", "b", "c", "d"})
    EXPECT_EQ(indexes_on(target, "one", column) + indexes_on(target, "two", column), 2) << column;
}

TEST_P(Finish, CarriesSpecialIndexesOnlyToTheirOwnEngine) {
  source.run(R"(CREATE TABLE account (id int PRIMARY KEY, name text, active boolean);
    CREATE UNIQUE INDEX one_active ON account (lower(name)) WHERE active;
    CREATE FUNCTION own(text) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT $1';
    CREATE INDEX by_own ON account (own(name));
    INSERT INTO account VALUES (1, 'a', true))");
  copy_whole(source, target);
  const Result result = finish_command(target).run();
  EXPECT_TRUE(exits(result, 0, {"account: index by_own: ", "function public.own"}));
  target.run("INSERT INTO account VALUES (2, 'a', false)");
  const bool alike = GetParam() == Engine::Postgres;
  EXPECT_EQ(bool(refuses(target, "INSERT INTO account VALUES (3, 'A', true)")), alike);
  EXPECT_EQ(bool(mentions(result.out, {"one_active: it is partial"})), !alike);
  EXPECT_TRUE(exits(finish_command(target).run(), 0, {" 0 added"}));
}

TEST_P(Finish, KeepsUpWithSwapsUnderDeferrableAndLongKeys) {
  source.run(
      R"(CREATE TABLE seat (id serial PRIMARY KEY, ticket serial, place int UNIQUE DEFERRABLE,
      guest text UNIQUE DEFERRABLE);
    INSERT INTO seat (place, guest) SELECT n, 'guest ' || n FROM generate_series(1, 20) n)");
  mirror(source, target);
  // Only PostgreSQL numbers two columns.
  EXPECT_EQ(finish_command(target).run().code, GetParam() == Engine::Postgres ? 0 : 1);
  finish_command(target, {"--without", "seat.ticket"}).must();
  source.run("UPDATE seat SET place = 21 - place, guest = 'guest ' || (21 - place)");
  replicate(source, target);
  EXPECT_TRUE(same_tables(source, target));
  EXPECT_TRUE(refuses(target, "UPDATE seat SET guest = 'guest 1' WHERE id = 1"));
}

TEST_P(Finish, RefersToAUniqueKeyThatIgnoredLetterCase) {
  Database sqlite(Engine::Sqlite);
  sqlite.run(
      R"(CREATE TABLE tag (code TEXT COLLATE NOCASE PRIMARY KEY, name TEXT COLLATE NOCASE UNIQUE);
    CREATE TABLE label (id INTEGER PRIMARY KEY, name TEXT REFERENCES TAG (Name));
    INSERT INTO tag VALUES ('r', 'red'))");
  copy_whole(sqlite, target);
  const Result first = finish_command(target).must();
  // No collation of MariaDB's ignores just the same, as that of Apply's key must.
  EXPECT_EQ(bool(mentions(first.out, {"collation NOCASE of code:"})),
            GetParam() == Engine::MariaDb);
  EXPECT_TRUE(exits(finish_command(target).run(), 0, {" 0 added"}));
  apply_command(target, {"run", "--once"}).must();
  enforce_foreign_keys(target);
  target.run("INSERT INTO label (name) VALUES ('red')");
  EXPECT_TRUE(refuses(target, "INSERT INTO label (name) VALUES ('blue')"));
  EXPECT_TRUE(refuses(target, "INSERT INTO tag VALUES ('x', 'RED')"));
}

TEST(FinishOnPostgresql, KeepsUpWithCascadesThoughItCannotSuspendForeignKeys) {
  Database source;
  Database target;
  const std::string owner = target.create_user();
  target.run("ALTER DATABASE " + target.name() + " OWNER TO " + owner);
  source.run(R"(CREATE TABLE team (id int PRIMARY KEY, name text UNIQUE);
    CREATE TABLE player (id int PRIMARY KEY, team int REFERENCES team ON DELETE CASCADE ON UPDATE CASCADE,
      fan_of text REFERENCES team (name) ON DELETE RESTRICT ON UPDATE CASCADE);
    INSERT INTO team VALUES (1, 'a'), (2, 'b'); INSERT INTO player VALUES (1, 1, 'b'), (2, 2, 'b'))");
  mirror(source, target.url(owner));
  finish_command(target.url(owner)).must();
  source.run("DELETE FROM team WHERE id = 1; UPDATE team SET id = 20, name = 'z'");
  replicate(source, target.url(owner));
  EXPECT_TRUE(same_tables(source, target));
  EXPECT_TRUE(refuses(target, "BEGIN; UPDATE player SET team = 9"));
}

TEST(FinishFromMariaDb, NeedsNothingButSelect) {
  Database source(Engine::MariaDb);
  Database target(Engine::Sqlite);
  create_shop(source);
  copy_whole(source, target, {"customer", "purchase"});
  const std::string user = source.create_user();
  source.run("GRANT SELECT ON " + source.name() + ".* TO " + user);
  finish_command(target, {"--source", source.url(user)}).must();
  expect_shop_is_finished(target);
}

TEST(FinishOnSqlite, AScriptThatFailsInTheShellLosesNoRows) {
  Database source(Engine::Sqlite);
  Database target(Engine::Sqlite);
  create_shop(source);
  copy_whole(source, target, {"customer", "purchase"});
  const std::string script = finish_command(target, {"--print-sql"}).must().out;
  target.run("UPDATE customer SET note = NULL");
  const Command shell{{"sh", "-c", R"(printf %s "$0" | sqlite3 "$1")", script, target.name()}};
  EXPECT_TRUE(exits(shell.run(), 1, {"NOT NULL"}));
  EXPECT_EQ(target.text("SELECT mail FROM customer ORDER BY id"), "a\nb");
}

TEST(FinishFromMariaDb, NumbersAWideKeyAndListsWhatPostgresqlLacks) {
  Database source(Engine::MariaDb);
  Database target;
  source.run(R"(CREATE TABLE post (id bigint unsigned AUTO_INCREMENT PRIMARY KEY, body text,
      shown datetime DEFAULT '0000-00-00 00:00:00', twice int AS (length(body) * 2),
      edited timestamp NULL ON UPDATE CURRENT_TIMESTAMP, FULLTEXT words (body),
      UNIQUE opening (body(9))) AUTO_INCREMENT = 50;
    CREATE TRIGGER audit BEFORE INSERT ON post FOR EACH ROW SET @seen = 1;
    CREATE TRIGGER ibmsnap_ours BEFORE UPDATE ON post FOR EACH ROW SET @seen = 1;
    CREATE PROCEDURE tidy() DELETE FROM post;
    CREATE EVENT nightly ON SCHEDULE EVERY 1 DAY DISABLE DO CALL tidy())");
  target.run(
      "CREATE TABLE post (id numeric(20,0) PRIMARY KEY, body text, shown timestamp, twice bigint, "
      "edited timestamptz)");
  copy_whole(source, target);
  const Result result = finish_command(target).run();
  EXPECT_TRUE(
      exits(result, 1,
            {"no zero dates", "generation of twice", "ON UPDATE", "no FULLTEXT", "prefix of body",
             "_ci of body", "trigger audit", "procedure tidy", "event nightly"}));
  EXPECT_FALSE(mentions(result.out, {"ibmsnap"}));
  EXPECT_EQ(target.text("INSERT INTO post (body) VALUES ('x') RETURNING id"), "50");
  Words waivers;
  for (const char* name : {"post.shown", "post.twice", "audit", "nightly"})
    waivers = waivers + Words{"--without", name};
  EXPECT_TRUE(exits(finish_command(target, waivers).run(), 0, {" 0 added", "trigger audit"}));
}

}  // namespace
}  // namespace harness
