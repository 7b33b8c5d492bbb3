// Values whose meaning depends on a PostgreSQL server's settings, catalogue or version.

#include <cstdlib>

#include "tests/support/harness.hpp"
#include "tests/support/stock.hpp"

namespace harness {
namespace {

struct PostgresqlValues : testing::Test {
  bool is_at_least(int major) {
    return source.number("SELECT current_setting('server_version_num')") >= major * 10000L;
  }

  void change(const std::string& sql) {
    source.run(sql);
    replicate(source, target);
  }

  Database source;
  Database target;
};

TEST_F(PostgresqlValues, AGeneratedValueIsTheRowsOwnAfterItsFunctionWasRedefined) {
  const std::string vat = "FUNCTION vat(int) RETURNS int IMMUTABLE LANGUAGE sql AS ";
  source.run("CREATE " + vat + "'SELECT $1 * 19 / 100'");
  source.run(
      "CREATE TABLE bill (id int PRIMARY KEY, net int, paid int, tax int GENERATED ALWAYS AS "
      "(vat(net)) STORED); INSERT INTO bill VALUES (1, 100, 0)");
  source.run("CREATE OR REPLACE " + vat + "'SELECT $1 * 21 / 100'");
  mirror(source, target);
  change("UPDATE bill SET paid = 1; INSERT INTO bill VALUES (2, 100, 0)");
  EXPECT_EQ(target.text("SELECT tax FROM bill ORDER BY id"), "19\n21");
  EXPECT_EQ(refresh_count(target), 1);
}

TEST_F(PostgresqlValues, AHistoryStopsIfItsWaitingChangesCanNoLongerBeGenerated) {
  if (is_at_least(18)) GTEST_SKIP() << "the log has the values";
  source.run(
      "CREATE TABLE bill (id int PRIMARY KEY, twice int GENERATED ALWAYS AS (2 * id) STORED)");
  register_tables(source);
  subscribe(source, target, {"bill", "--as", "ccd"});
  change("INSERT INTO bill VALUES (1)");
  source.run("INSERT INTO bill VALUES (2)");
  capture_once(source);
  source.run("ALTER TABLE bill ALTER twice DROP EXPRESSION");
  EXPECT_TRUE(exits(try_replicate(source, target), 1, {"there is a gap", "generated column"}));
}

TEST_F(PostgresqlValues, AColumnThatIsGeneratedFromTableoidIsRefused) {
  if (is_at_least(18)) GTEST_SKIP() << "the log has the values";
  source.run(
      "CREATE TABLE bill (id int PRIMARY KEY, home oid GENERATED ALWAYS AS (tableoid) STORED)");
  EXPECT_TRUE(exits(capture_command(source, {"register", "bill"}).run(), 2, {"home", "--columns"}));
}

TEST_F(PostgresqlValues, APartitionGeneratesByItsOwnExpression) {
  source.run(std::string("CREATE TABLE sale (yr int, net int, gross int") +
             (is_at_least(16) ? " GENERATED ALWAYS AS (net + 19) STORED" : "") +
             ") PARTITION BY LIST (yr);"
             "CREATE TABLE old (yr int, net int, gross int GENERATED ALWAYS AS (net + 16) STORED);"
             "ALTER TABLE sale ATTACH PARTITION old FOR VALUES IN (2020)");
  if (!is_at_least(16)) {
    EXPECT_TRUE(
        exits(capture_command(source, {"register", "sale"}).run(), 2, {"gross", "generated"}));
    return;
  }
  source.run("CREATE TABLE rest PARTITION OF sale DEFAULT");
  mirror(source, target);
  change("INSERT INTO sale VALUES (2020, 100), (2021, 100)");
  EXPECT_EQ(target.text("SELECT gross FROM sale ORDER BY yr"), "116\n119");
}

TEST_F(PostgresqlValues, AColumnThatIsNotNullButNotValidIsNoKey) {
  if (!is_at_least(18)) GTEST_SKIP() << "NOT NULL can be NOT VALID from 18 on";
  source.run(
      "CREATE TABLE tag (code int UNIQUE, n int); INSERT INTO tag VALUES (NULL, 1), (NULL, 2);"
      "ALTER TABLE tag ADD CONSTRAINT given NOT NULL code NOT VALID");
  mirror(source, target);
  change("DELETE FROM tag WHERE n = 1");
  EXPECT_EQ(target.text("SELECT n FROM tag"), "2");
}

TEST_F(PostgresqlValues, AColumnKeepsItsCollation) {
  source.run(
      "CREATE COLLATION nocase (provider = icu, locale = 'und-u-ks-level2', deterministic = false);"
      "CREATE TABLE login (mail text COLLATE nocase PRIMARY KEY, name text COLLATE \"en-x-icu\");"
      "INSERT INTO login VALUES ('Ann', 'a'), ('bob', 'B')");
  mirror(source, target);
  change("UPDATE login SET mail = 'ANN' WHERE mail = 'ann'");
  const std::string query = "SELECT mail FROM login WHERE mail IN ('ann', 'BOB') ORDER BY name";
  EXPECT_EQ(target.text(query), "ANN\nbob");
}

TEST_F(PostgresqlValues, TextSortsByTheSourcesDefaultAndARefreshBringsAnOldTableToThat) {
  if (!is_at_least(15)) GTEST_SKIP() << "a database can have an ICU locale from 15 on";
  Database numeric{Engine::Postgres, "LOCALE_PROVIDER icu ICU_LOCALE 'en-u-kn'"};
  numeric.run("CREATE TABLE room (name text PRIMARY KEY); INSERT INTO room VALUES ('a10'), ('a9')");
  mirror(numeric, target);
  EXPECT_EQ(target.text("SELECT min(name) FROM room"), "a9");

  target.run("ALTER TABLE room ALTER name TYPE text COLLATE \"default\"");
  refresh_command(target, {"--later"}).must();
  replicate(numeric, target);
  EXPECT_EQ(target.text("SELECT min(name) FROM room"), "a9");
}

TEST_F(PostgresqlValues, ACollationThatTheTargetLacksNeedsAStandIn) {
  source.run(
      "CREATE COLLATION pg_catalog.rare FROM \"C\"; CREATE TABLE room (name text COLLATE rare "
      "PRIMARY KEY)");
  register_tables(source);
  EXPECT_TRUE(exits(subscribe_command(source, target).run(), 2, {"name", "CREATE COLLATION rare"}));
  target.run("CREATE COLLATION rare FROM \"C\"");
  subscribe(source, target);
  change("INSERT INTO room VALUES ('a')");
  EXPECT_TRUE(same_tables(source, target));
}

SLOW(PostgresqlValues, TypesMayBeRenamedMovedAndSwapTheirNames);
TEST_F(PostgresqlValues, TypesMayBeRenamedMovedAndSwapTheirNames) {
  source.run(
      "CREATE TYPE mood AS ENUM ('sad', 'ok'); CREATE TYPE size AS ENUM ('ok', 'big');"
      "CREATE DOMAIN small AS int CHECK (VALUE < 9); CREATE DOMAIN word AS text CHECK (VALUE <> "
      "'');"
      "CREATE TABLE stock (id small PRIMARY KEY, w word, m mood, s size[])");
  mirror(source, target);
  subscribe(source, target, {"stock", "--as", "ccd", "--into", "trail"}, "audit");
  change("INSERT INTO stock VALUES (1, 'a', 'sad', '{big}')");
  change(
      "ALTER TYPE mood RENAME TO x; ALTER TYPE size RENAME TO mood; ALTER TYPE x RENAME TO size;"
      "ALTER DOMAIN small RENAME TO x; ALTER DOMAIN word RENAME TO small; ALTER DOMAIN x RENAME TO "
      "word;"
      "INSERT INTO stock VALUES (2, 'b', 'ok', '{ok}')");
  change(
      "CREATE SCHEMA kinds; ALTER TYPE size SET SCHEMA kinds; INSERT INTO stock VALUES (3, 'c', "
      "'sad', NULL)");
  const std::string query = "SELECT *, pg_typeof(id), enum_range(m) FROM stock ORDER BY id";
  EXPECT_EQ(target.text(query), source.text(query));
  EXPECT_EQ(history_of(target, "m, s", "trail"), "I|sad|{big}\nI|ok|{ok}\nI|sad|NULL");
}

TEST_F(PostgresqlValues, AWarningAboutAWriteStopsTheSet) {
  source.run("CREATE TABLE crate (id int PRIMARY KEY)");
  mirror(source, target);
  target.run(
      "CREATE FUNCTION grumble() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RAISE WARNING 'not "
      "quite'; RETURN NEW; END$$; CREATE TRIGGER grumble BEFORE INSERT ON crate FOR EACH ROW "
      "EXECUTE "
      "FUNCTION grumble(); ALTER TABLE crate ENABLE ALWAYS TRIGGER grumble");
  source.run("INSERT INTO crate VALUES (1)");
  for (const std::string& address : {target.url(), target.odbc_url()})
    EXPECT_TRUE(exits(try_replicate(source, address), 1, {"not quite"}));
  EXPECT_EQ(target.count("crate"), 0);
}

TEST_F(PostgresqlValues, ANoticeOrAFarewellThroughOdbcIsNoWarningAboutTheRows) {
  source.run("CREATE TABLE item (id int PRIMARY KEY)");
  mirror(source, target);
  target.run(
      "CREATE FUNCTION chat() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE 'hello'; "
      "RAISE WARNING 'goodbye' USING errcode = 'admin_shutdown'; RETURN NEW; END $$;"
      "CREATE TRIGGER chat BEFORE INSERT ON item FOR EACH ROW EXECUTE FUNCTION chat();"
      "ALTER TABLE item ENABLE ALWAYS TRIGGER chat");
  source.run("INSERT INTO item VALUES (1)");
  replicate(source, target.odbc_url());
  EXPECT_TRUE(same_tables(source, target));
}

SLOW_SUITE(PostgresqlMoney);

TEST(PostgresqlMoney, KeepsTheDecimalPlacesOfItsLocale) {
  const Scratch locales;
  if (Command{{"localedef", "-i", "ja_JP", "-f", "UTF-8", locales / "ja_JP.UTF-8"}}.run().code != 0)
    GTEST_SKIP() << "it needs the package locales";
  Command{{"chmod", "-R", "a+rX", locales.path()}}.must();
  setenv("LOCPATH", (locales.path().string() + ":/usr/lib/locale").c_str(), 1);
  const Server server;
  unsetenv("LOCPATH");
  Database source{server};
  Database yen{server};
  Database dollars{server};
  for (Database* database : {&source, &yen})
    database->run("ALTER DATABASE " + database->name() + " SET lc_monetary = 'ja_JP.UTF-8'");
  source.run(
      "SET lc_monetary = 'ja_JP.UTF-8'; CREATE TABLE ware (id int PRIMARY KEY, price money, past "
      "money[]); INSERT INTO ware VALUES (1, 1500, '{1400}')");
  register_tables(source);
  subscribe(source, yen, {"ware", "--column", "amount=price::numeric"});
  replicate(source, yen);
  source.run("INSERT INTO ware VALUES (2, -7, '{8}')");
  replicate(source, yen);
  yen.run("SET lc_monetary = 'ja_JP.UTF-8'");
  EXPECT_EQ(yen.text("SELECT price::numeric, past[1]::numeric, amount FROM ware ORDER BY id"),
            "1500|1400|1500\n-7|8|-7");
  subscribe(source, dollars);
  EXPECT_TRUE(exits(try_replicate(source, dollars), 1, {"lc_monetary"}));
}

}  // namespace
}  // namespace harness
