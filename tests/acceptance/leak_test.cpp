// Nobody reads through the programs what they could not read at the source.

#include "tests/acceptance/shop.hpp"

namespace harness {
namespace {

TEST(FilesWithRows, AreClosedToOthers) {
  namespace fs = std::filesystem;
  Database source;
  Database target(Engine::Sqlite);
  source.run(kItems);
  mirror(source, target);
  const Scratch folder;
  const Process capture = capture_command(source, {"run"}).start();
  apply_program({"snapshot", "--source", source.url(), "--set", "files", "--all", "--to",
                 folder / "files", "--log-file", folder / "log"})
      .must();
  std::vector<Path> files{target.name()};
  for (const auto& entry : fs::recursive_directory_iterator(folder / "")) files.push_back(entry);
  ASSERT_GT(files.size(), 4);
  for (const Path& file : files)
    EXPECT_EQ(fs::status(file).permissions() & fs::perms::others_all, fs::perms::none) << file;
}

constexpr const char* kPeople =
    "CREATE TABLE person (id int PRIMARY KEY, name varchar(20), card varchar(20));"
    "INSERT INTO person VALUES (1, 'Ann', '4111');";

struct Withholding {
  const char* name;
  Words flags;
  const char* row;
};

class WithheldColumn : public testing::TestWithParam<Withholding> {
 protected:
  void SetUp() override {
    source.run(kPeople);
    register_tables(source);
    subscribe(source, target, Words{"person"} + GetParam().flags);
    replicate(source, target);
  }
  void migrate(const std::string& sql) {
    source.run(sql);
    replicate(source, target);
  }
  Database source;
  Database target{Engine::Sqlite};
};

TEST_P(WithheldColumn, DoesNotArriveUnderAnotherName) {
  migrate("ALTER TABLE person ADD number text; UPDATE person SET number = card");
  EXPECT_EQ(target.text("SELECT * FROM person"), GetParam().row);
  validate_command(target).must();

  // Nor once the old one is gone, nor in a table that takes this one's place.
  migrate(
      "ALTER TABLE person DROP card; ALTER TABLE person ADD card text; UPDATE person SET card = "
      "number");
  migrate(
      "CREATE TABLE next (LIKE person INCLUDING ALL); INSERT INTO next SELECT * FROM person;"
      "DROP TABLE person; ALTER TABLE next RENAME TO person");
  EXPECT_EQ(target.text("SELECT * FROM person"), "1|Ann");

  subscribe(source, target, {"person", "--column", "number=number"});
  migrate("UPDATE person SET name = 'Anne'");
  EXPECT_EQ(target.text("SELECT * FROM person"), "1|Anne|4111");
}

TEST_P(WithheldColumn, DoesNotArriveAsPartOfTheKey) {
  source.run(
      "ALTER TABLE person ADD number text; UPDATE person SET number = card;"
      "ALTER TABLE person DROP CONSTRAINT person_pkey, ADD PRIMARY KEY (id, number)");
  EXPECT_TRUE(exits(try_replicate(source, target), 1, {"is kept out of this table"}));
  EXPECT_EQ(target.text("SELECT * FROM person"), GetParam().row);
  subscribe(source, target, {"person", "--key", "id"});
  migrate("UPDATE person SET name = 'Anne'");
  EXPECT_EQ(target.text("SELECT name FROM person"), "Anne");
  EXPECT_NE(target.columns("person").back(), "number");
}

INSTANTIATE_TEST_SUITE_P(
    By, WithheldColumn,
    testing::Values(Withholding{"exclusion", {"--exclude-column", "person.card"}, "1|Ann"},
                    Withholding{"mask", {"--column", "card='****'"}, "1|Ann|****"},
                    Withholding{"list", {"--columns", "id,name"}, "1|Ann"}),
    [](const auto& each) { return each.param.name; });

SLOW(SetThatWithholdsAColumn, ListsWhatWaitsUntilItIsTold);
TEST(SetThatWithholdsAColumn, ListsWhatWaitsUntilItIsTold) {
  Database source;
  Database target(Engine::Sqlite);
  source.run(kPeople);
  register_tables(source);
  subscribe(source, target, {"--all", "--exclude-column", "person.card"});
  replicate(source, target);
  const Scratch folder;
  const Path file = folder / "main.conf";
  write_file(file, apply_command(target, {"export", "--set", "main"}).must().out);
  source.run(
      "ALTER TABLE person ADD town text, ADD pin text; CREATE TABLE backup AS SELECT * FROM person;"
      "CREATE TABLE tag (id int PRIMARY KEY)");
  replicate(source, target);
  // The definition from before says nothing of them.
  apply_command(target, {"define", "--from", file}).must();
  replicate(source, target);
  const auto status = [&] { return apply_command(target, {"status"}).must().out; };
  for (const char* waits :
       {"person.town waits", "person.pin waits", "public.backup: ", "public.tag: "})
    EXPECT_TRUE(mentions(status(), {waits}));
  EXPECT_FALSE(target.has_table("backup"));

  subscribe(source, target, {"person", "--column", "town=town", "--exclude-column", "person.pin"});
  subscribe(source, target, {"tag"});
  apply_command(target, {"unsubscribe", "--set", "main", "backup"}).must();
  replicate(source, target);
  EXPECT_FALSE(mentions(status(), {"waits"}));
  EXPECT_EQ(target.columns("person"), (Words{"id", "name", "town"}));
  EXPECT_TRUE(target.has_table("tag"));
  EXPECT_FALSE(target.has_table("backup"));
}

TEST(ListOfColumns, FollowsRenamesAndNeedsTheKey) {
  Database source;
  Database target(Engine::Sqlite);
  source.run(kPeople);
  register_tables(source);
  EXPECT_TRUE(exits(subscribe_command(source, target, {"person", "--columns", "name"}).run(), 2,
                    {"id is in the key"}));
  EXPECT_TRUE(exits(subscribe_command(source, target, {"person", "--columns", "id,nme"}).run(), 2,
                    {"has no column nme"}));
  subscribe(source, target, {"person", "--columns", "id,name"});
  replicate(source, target);
  source.run("ALTER TABLE person RENAME name TO title; ALTER TABLE person RENAME card TO name");
  replicate(source, target);
  EXPECT_EQ(target.text("SELECT * FROM person"), "1|Ann");
  EXPECT_TRUE(mentions(apply_command(target, {"export", "--set", "main"}).must().out,
                       {"columns = id,title\n"}));
}

using SpentColumns = EveryTarget;

SLOW(SpentColumns, LeaveCopiesButNotHistories);
TEST_P(SpentColumns, LeaveCopiesButNotHistories) {
  source.run(kPeople);
  register_tables(source);
  const std::map<std::string, Words> members{
      {"plain", {}},
      {"viewed", {}},
      {"kept", {"--keep-dropped-columns"}},
      {"staging", {"--as", "ccd", "--complete", "--condensed"}},
      {"history", {"--as", "ccd", "--complete"}}};
  for (const auto& [table, flags] : members)
    subscribe(source, target, Words{"person", "--into", table} + flags);
  replicate(source, target);
  target.run("CREATE VIEW cards AS SELECT id, card FROM viewed");

  source.run("ALTER TABLE person DROP card");
  replicate(source, target);
  EXPECT_EQ(target.columns("plain"), (Words{"id", "name"}));
  EXPECT_FALSE(mentions(target.text("SELECT * FROM viewed"), {"4111"}));
  EXPECT_EQ(target.count("staging WHERE card IS NULL"), 1);
  for (const std::string table : {"kept", "history"})
    EXPECT_EQ(target.text("SELECT card FROM " + table), "4111");

  subscribe(source, target, {"person", "--into", "plain", "--exclude-column", "person.name"});
  source.run("INSERT INTO person VALUES (2, 'Bob')");
  replicate(source, target);
  EXPECT_EQ(target.text("SELECT * FROM plain ORDER BY id"), "1\n2");
  validate_command(target).must();
}

ON_EVERY_ENGINE(SpentColumns);

TEST(SpentColumnOfAReplica, IsEmptiedWithoutAnUpload) {
  Database master;
  Database replica(Engine::Sqlite);
  master.run(kPeople);
  register_tables(master);
  subscribe(master, replica, {"person", "--as", "replica"});
  replicate(master, replica);
  master.run("ALTER TABLE person DROP card");
  replicate(master, replica);
  replicate(master, replica);
  EXPECT_EQ(replica.count("person WHERE card IS NULL"), 1);
  EXPECT_EQ(
      replica.number(
          "SELECT count(*) FROM ibmsnap_applytrail WHERE whos_on_first = 'F' AND set_updated > 0"),
      0);
}

// A source whose table person has one change in its CD table, and a role with rights on asn.
struct CdTable : OneTarget {
  CdTable() {
    source.run(kPeople);
    mirror(source, target);
    source.run("GRANT USAGE ON SCHEMA asn TO " + role +
               "; GRANT SELECT ON ALL TABLES IN SCHEMA asn TO " + role);
  }
  // What the role gets of that column of the changes, after Capture has written another.
  std::string seen(const std::string& column, const std::string& ddl = "SELECT 1") {
    source.run(ddl + "; UPDATE person SET name = name");
    capture_once(source);
    const auto session = source.connect();
    try {
      session->run("SET ROLE " + role);
      return to_text(session->run("SELECT DISTINCT " + column + " FROM asn.cd_person"));
    } catch (const SqlError&) {
      return "";
    }
  }
  bool reads_packs() {
    const auto session = source.connect();
    try {
      return !session->run("SET ROLE " + role + "; SELECT body FROM asn.ibmsnap_packs").empty();
    } catch (const SqlError&) {
      return false;
    }
  }
  const std::string role = source.create_user();
};

TEST_F(CdTable, FollowsTheGrantsOfItsSource) {
  EXPECT_EQ(seen("id"), "");
  EXPECT_EQ(seen("card", "GRANT SELECT ON person TO " + role), "4111");
  EXPECT_EQ(seen("card", "REVOKE SELECT ON person FROM " + role +
                             "; GRANT SELECT (id, name) ON person TO " + role),
            "");
  EXPECT_EQ(seen("name"), "Ann");
  EXPECT_EQ(seen("name", "REVOKE SELECT (name) ON person FROM " + role), "");
  EXPECT_EQ(seen("card", "GRANT SELECT ON person TO PUBLIC"), "4111");
  EXPECT_EQ(seen("card", "REVOKE USAGE ON SCHEMA public FROM PUBLIC"), "");
}

TEST_F(CdTable, FollowsTheRowLevelSecurityOfItsSource) {
  EXPECT_EQ(seen("card", "GRANT SELECT ON person TO " + role +
                             "; ALTER TABLE person ENABLE ROW LEVEL SECURITY"),
            "");
  EXPECT_EQ(seen("card", "GRANT pg_read_all_data TO " + role), "");
  EXPECT_EQ(seen("card", "ALTER ROLE " + role + " BYPASSRLS"), "4111");
  EXPECT_EQ(seen("card", "ALTER ROLE " + role +
                             " NOBYPASSRLS; ALTER TABLE person DISABLE ROW LEVEL SECURITY"),
            "4111");
  source.run("REVOKE pg_read_all_data FROM " + role);
}

TEST_F(CdTable, IsNotLaidOpenByThePacksBehindIt) {
  EXPECT_EQ(seen("card"), "");
  EXPECT_FALSE(reads_packs());
  EXPECT_EQ(seen("name", "GRANT SELECT (id, name) ON person TO " + role), "Ann");
  EXPECT_FALSE(reads_packs());
  EXPECT_EQ(seen("card", "GRANT SELECT ON person TO " + role), "4111");
  EXPECT_TRUE(reads_packs());

  // At once, and not only at Capture's next look.
  source.run("CREATE TABLE secret (id int PRIMARY KEY)");
  register_tables(source, {"secret"});
  EXPECT_FALSE(reads_packs());
  EXPECT_EQ(seen("card"), "4111");

  EXPECT_EQ(seen("card", "GRANT pg_read_all_data TO " + role +
                             "; ALTER TABLE secret ENABLE ROW LEVEL SECURITY"),
            "4111");
  EXPECT_FALSE(reads_packs());
  source.run("REVOKE pg_read_all_data FROM " + role);
}

TEST_F(CdTable, OfADroppedTableIsForThoseWhoLastCouldReadIt) {
  const std::string newcomer = source.create_user();
  const auto newcomer_reads = [&](const std::string& table) {
    return source.count("pg_class WHERE oid = 'asn." + table +
                        "'::regclass AND has_table_privilege('" + newcomer + "', oid, 'SELECT')") ==
           1;
  };
  EXPECT_EQ(seen("card", "GRANT SELECT ON person TO " + role), "4111");
  source.run("UPDATE person SET card = '5500'; DROP TABLE person; GRANT USAGE ON SCHEMA asn TO " +
             newcomer + "; GRANT SELECT ON ALL TABLES IN SCHEMA asn TO " + newcomer);
  capture_once(source);
  EXPECT_FALSE(newcomer_reads("cd_person"));
  EXPECT_FALSE(newcomer_reads("ibmsnap_packs"));
  EXPECT_TRUE(reads_packs());

  // Once its changes have gone, it stands in nobody's way.
  source.run("GRANT SELECT ON ALL SEQUENCES IN SCHEMA asn TO " + newcomer);
  replicate(source, target);
  capture_command(source, {"prune"}).must();
  capture_once(source);
  EXPECT_TRUE(exits(Command{{postgres_program("pg_dump"), source.url(newcomer)}}.run(), 0));
}

struct Actor : testing::TestWithParam<Engine> {};
INSTANTIATE_TEST_SUITE_P(, Actor, testing::Values(Engine::Postgres, Engine::MariaDb),
                         testing::PrintToStringParamName());

TEST_P(Actor, CanBeNamedByALoginThatCannotStopCapture) {
  Database source(GetParam());
  Database target(Engine::Sqlite);
  source.run(kPeople);
  register_tables(source);
  subscribe(source, target, {"person", "--as", "ccd", "--uow-columns"});
  replicate(source, target);
  const std::string login = source.create_user();
  const std::string signals = source.control("signal");
  if (GetParam() == Engine::Postgres) source.run("GRANT USAGE ON SCHEMA asn TO " + login);
  source.run("GRANT ALL ON person TO " + login + "; GRANT INSERT (signal_input_in) ON " + signals +
             " TO " + login);

  const auto application = source.connect(login);
  EXPECT_THROW(application->run("INSERT INTO " + signals +
                                " (signal_type, signal_subtype) VALUES ('CMD', 'STOP')"),
               SqlError);
  EXPECT_THROW(application->run("INSERT INTO " + signals +
                                " (signal_input_in, signal_login) VALUES ('me', 'you')"),
               SqlError);
  application->run("BEGIN; INSERT INTO " + signals +
                   " (signal_input_in) VALUES ('till 3'); UPDATE person SET name = 'Anne'; COMMIT");
  replicate(source, target);
  EXPECT_TRUE(mentions(target.text("SELECT ibmsnap_authid, ibmsnap_login FROM person"),
                       {"till 3|" + login}));
}

// At both ends an ordinary role owns public, and has put there what our statements match better
// than the built-in ones. Each only fails, and so shows that it ran.
struct SharedSchema : testing::Test {
  SharedSchema() {
    for (Database* each : {&source, &target}) {
      each->run("CREATE EXTENSION citext; CREATE EXTENSION ltree; ALTER SCHEMA public OWNER TO " +
                owner + "; ALTER DATABASE " + each->name() +
                " SET search_path = public, pg_catalog");
      for (const std::string head :
           {"hashtextextended(text, integer) RETURNS bigint", "unnest(text[]) RETURNS SETOF text",
            "current_setting(text) RETURNS text", "same(varchar, varchar) RETURNS boolean",
            "lower(varchar) RETURNS text"})
        each->run("CREATE FUNCTION public." + head +
                  " LANGUAGE plpgsql AS $$BEGIN RAISE 'it ran'; END$$");
      each->run(
          "CREATE OPERATOR public.= (LEFTARG = varchar, RIGHTARG = varchar, FUNCTION = "
          "public.same)");
    }
  }
  Database source;
  Database target;
  const std::string owner = source.create_user();
};

TEST_F(SharedSchema, IsNotSearchedButItsTypesAndFunctionsAreReplicated) {
  source.run(
      "CREATE FUNCTION twice(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT $1 * 2';"
      "CREATE TABLE page (code varchar(9), path ltree, email citext, n int, body text, "
      "double int GENERATED ALWAYS AS (twice(n)) STORED, PRIMARY KEY (code, path, email));"
      "ALTER TABLE page ALTER body SET STORAGE EXTERNAL;"
      "INSERT INTO page SELECT 'c', 'a.b', 'Ann' || n, n, repeat('x', 9000) FROM "
      "generate_series(1, 4) AS n");
  mirror(source, target);
  source.run(
      "UPDATE page SET n = 7 WHERE n = 1; UPDATE page SET path = 'z' WHERE n = 2; DELETE FROM page "
      "WHERE n = 3");
  replicate(source, target);
  EXPECT_TRUE(same_tables(source, target));
  target.run(
      "DELETE FROM page WHERE n = 7; UPDATE page SET n = 0; INSERT INTO page VALUES ('d', 'e', "
      "'f')");
  refresh_command(target, {"--mode", "differential-log"}).must();
  EXPECT_TRUE(same_tables(source, target));
}

TEST_F(SharedSchema, MustBeNamedByAnExpressionThatMeansIt) {
  source.run(
      "CREATE TABLE person (id int PRIMARY KEY, email citext); INSERT INTO person VALUES (1, "
      "'Ann'), (2, 'Bob')");
  register_tables(source);
  EXPECT_TRUE(exits(subscribe_command(source, target, {"person", "--where", "email = 'ann'"}).run(),
                    2, {"OPERATOR(public.=)"}));
  subscribe(source, target, {"person", "--where", "email OPERATOR(public.=) 'ann' AND id > 0"});
  replicate(source, target);
  EXPECT_EQ(target.text("SELECT id FROM person"), "1");
}

TEST(TriggersAndStatementsOfTheUser, FindTheirTablesInASharedSchema) {
  Database source;
  Database target;
  source.run(kPeople);
  target.run(
      "GRANT CREATE ON SCHEMA public TO PUBLIC; CREATE TABLE seen (what text);"
      "CREATE TABLE person (id int PRIMARY KEY, name text, card text);"
      "CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN INSERT INTO seen VALUES "
      "(NEW.name); RETURN NULL; END$$;"
      "CREATE TRIGGER note AFTER INSERT ON person FOR EACH ROW EXECUTE FUNCTION note()");
  register_tables(source);
  subscribe(source, target, {"person", "--fire-triggers"});
  replicate(source, target);
  target.run(
      "INSERT INTO asn.ibmsnap_subs_stmts (set_name, before_or_after, stmt_number, sql_stmt) "
      "VALUES ('main', 'A', 1, 'INSERT INTO seen VALUES (''cycle'')')");
  source.run("INSERT INTO person VALUES (2, 'Bob')");
  replicate(source, target);
  EXPECT_EQ(target.text("SELECT DISTINCT what FROM seen ORDER BY 1"), "Ann\nBob\ncycle");
}

}  // namespace
}  // namespace harness
