// Schemas and servers that are taken as they are, where a scenario cannot show that.

#include "tests/support/stock.hpp"

namespace harness {
namespace {

void follow(Database& source, Database& target, const Words& words = {"--all"}) {
  register_tables(source);
  subscribe_command(source, target, words).must();
  replicate(source, target);
}

TEST(AsItIs, AServerThatInsistsOnKeysGetsOnesThatNobodySees) {
  const Server server(Engine::MariaDb,
                      {on_mysql() ? "sql-require-primary-key=ON" : "innodb-force-primary-key=ON"});
  Database source;
  Database target(server);
  source.run(
      "CREATE TABLE keyless (n int); CREATE TABLE keyed (id int PRIMARY KEY); INSERT INTO keyless "
      "VALUES (1), (1), (2); INSERT INTO keyed VALUES (1)");
  follow(source, target);
  source.run("DELETE FROM keyless WHERE n = 2; ALTER TABLE keyed ADD serial serial");
  replicate(source, target);
  apply_command(target,
                {"refresh", "--set", "main", "keyed", "--mode", "differential-log", "--later"})
      .must();
  replicate(source, target);
  EXPECT_EQ(target.text("SELECT * FROM keyless"), "1\n1");
  EXPECT_EQ(target.text("SELECT * FROM keyed"), "1|1");
}
SLOW(AsItIs, AServerThatInsistsOnKeysGetsOnesThatNobodySees);

TEST(AsItIs, NamesThatTheTargetCannotHaveFollowOneRule) {
  Database source(Engine::Sqlite);
  Database target;
  const std::string name(70, 'n');
  source.run("CREATE TABLE frame (id integer PRIMARY KEY, xmin int, " + name +
             " int); INSERT INTO frame VALUES (1, 2, 3)");
  follow(source, target);
  source.run("ALTER TABLE frame ADD xmax int; UPDATE frame SET xmax = 4");
  replicate(source, target);
  EXPECT_EQ(target.columns("frame"),
            (Words{"id", "xmin_", name.substr(0, 54) + "_3395645d", "xmax_"}));
  EXPECT_EQ(target.text("SELECT * FROM frame"), "1|2|3|4");
}

TEST(AsItIs, TextAndBytesStandForEachOtherFromSqlite) {
  Database source(Engine::Sqlite);
  Database target;
  source.run(
      "CREATE TABLE seal (id integer PRIMARY KEY, a BINARY(16), b BLOB, c TEXT); INSERT INTO seal "
      "VALUES (1, x'00ff', 'abc', x'6869')");
  follow(source, target);
  source.run("INSERT INTO seal SELECT 2, a, b, c FROM seal");
  replicate(source, target);
  EXPECT_EQ(target.text("SELECT DISTINCT encode(a, 'hex'), encode(b, 'hex'), c FROM seal"),
            "00ff|616263|hi");
  EXPECT_TRUE(exits(apply_command(target, {"validate", "--set", "main"}).run(), 0));
}

TEST(AsItIs, AFeedOfInsertsNeedsNoKey) {
  Database source;
  Database target(Engine::Sqlite);
  source.run("CREATE TABLE click (n int); INSERT INTO click VALUES (1)");
  follow(source, target, {"click", "--changes-where", "ibmsnap_operation = 'I'"});
  source.run("INSERT INTO click VALUES (1), (2); DELETE FROM click WHERE n = 2");
  apply_command(target, {"refresh", "--set", "main", "--later"}).must();
  replicate(source, target);
  EXPECT_EQ(target.text("SELECT n FROM click ORDER BY n"), "1\n1\n2");
}

TEST(AsItIs, ATableWithoutColumnsKeepsItsNumberOfRows) {
  Database source;
  Database target;
  source.run("CREATE TABLE bare (); INSERT INTO bare DEFAULT VALUES");
  follow(source, target);
  source.run("INSERT INTO bare DEFAULT VALUES");
  replicate(source, target);
  EXPECT_EQ(target.count("bare"), 2);
}

TEST(AsItIs, AWideTableFitsAMariadbRow) {
  Database source;
  Database target(Engine::MariaDb);
  std::string columns;
  for (int number = 0; number < (on_mysql() ? 150 : 300); ++number)
    columns += ", f" + std::to_string(number) + " varchar(60) DEFAULT repeat('x', 60)";
  source.run("CREATE TABLE contact (id int PRIMARY KEY" + columns +
             "); INSERT INTO contact (id) VALUES (1)");
  follow(source, target);
  EXPECT_EQ(target.text("SELECT * FROM contact"), source.text("SELECT * FROM contact"));
}

TEST(AsItIs, TheLargestLimitsMeanForEver) {
  Database source;
  source.run("CREATE TABLE t (id int PRIMARY KEY)");
  register_tables(source);
  source.run(
      "UPDATE asn.ibmsnap_capparms SET retention_limit = 2147483647, trace_limit = 2147483647, "
      "signal_limit = 2147483647, monitor_limit = 2147483647, conflict_limit = 2147483647");
  EXPECT_TRUE(exits(capture_command(source, {"prune"}).run(), 0));
}

TEST(AsItIs, AnApplicationsOwnSqliteCollationIsNotNeeded) {
  Database source(Engine::Sqlite);
  Database target(Engine::Sqlite);
  source.run(
      "CREATE TABLE word (id integer PRIMARY KEY, spelling text); INSERT INTO word VALUES (1, "
      "'a'); PRAGMA writable_schema = ON; "
      "UPDATE sqlite_schema SET sql = replace(sql, ' text', ' text COLLATE LOCALIZED')");
  source.disconnect();
  follow(source, target);
  EXPECT_EQ(target.text("SELECT * FROM word"), "1|a");
}

TEST(AsItIs, AQuestionMarkIsAnOperatorThroughOdbcToo) {
  Database source;
  Database target(Engine::Sqlite);
  source.run(
      "CREATE TABLE doc (id int PRIMARY KEY, body jsonb, has_a bool GENERATED ALWAYS AS (body ? "
      "'a') STORED); INSERT INTO doc VALUES (1, '{}')");
  register_tables(source);
  subscribe(source.odbc_url(), target);
  replicate(source, target);
  source.run(R"(UPDATE doc SET body = '{"a": 1}')");
  replicate(source, target);
  EXPECT_EQ(target.text("SELECT has_a FROM doc"), "1");
}

TEST(AsItIs, AMaskFollowsItsColumnsNewName) {
  Database source;
  Database target(Engine::Sqlite);
  source.run(
      "CREATE TABLE person (id int PRIMARY KEY, email text); INSERT INTO person VALUES (1, 'a@b')");
  follow(source, target, {"person", "--column", "email=length(email)"});
  source.run("ALTER TABLE person RENAME email TO mail; INSERT INTO person VALUES (2, 'cc@d')");
  EXPECT_TRUE(exits(try_replicate(source, target), 1, {"mail"}));
  subscribe(source, target, {"person", "--column", "mail=length(mail)"});
  replicate(source, target);
  EXPECT_EQ(target.text("SELECT * FROM person ORDER BY id"), "1|3\n2|4");
}

TEST(AsItIs, AProcedureWithATemporaryTableMayTruncateAHistorysSource) {
  Database source(Engine::MariaDb);
  Database target(Engine::Sqlite);
  source.run("CREATE TABLE tray (id int PRIMARY KEY)");
  source.run(
      "CREATE PROCEDURE refill() BEGIN CREATE TEMPORARY TABLE work (id int); INSERT INTO work "
      "VALUES (5); "
      "TRUNCATE tray; INSERT INTO tray SELECT * FROM work; END");
  follow(source, target, {"tray", "--as", "ccd", "--into", "trail"});
  source.run("CALL refill()");
  replicate(source, target);
  EXPECT_EQ(target.text("SELECT ibmsnap_operation FROM trail ORDER BY ibmsnap_commitseq"), "T\nI");
}

}  // namespace
}  // namespace harness
