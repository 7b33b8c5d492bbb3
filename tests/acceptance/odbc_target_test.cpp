// Targets behind a DSN, and those whose dialect the programs do not know.

#include "tests/acceptance/status.hpp"
#include "tests/support/virtuoso.hpp"

namespace harness {
namespace {

std::string dsn_settings(const Database& database) {
  const std::string name = "Database = " + database.name() + "\n";
  if (database.engine() == Engine::Sqlite) return name + "Driver = SQLite3\n";
  return name + "Port = " + std::to_string(database.port()) +
         (database.engine() == Engine::MariaDb
              ? "\nDriver = MariaDB Unicode\nServer = 127.0.0.1\nUser = root\n"
              : "\nDriver = PostgreSQL Unicode\nServername = 127.0.0.1\nUsername = "
                "postgres\nCommLog = 0\n");
}

using Dsn = EveryTarget;
ON_EVERY_ENGINE(Dsn);

SLOW(Dsn, IsServedFromSubscribeToUninstall);
TEST_P(Dsn, IsServedFromSubscribeToUninstall) {
  const Scratch folder;
  write_file(folder / "odbc.ini", "[copy]\n" + dsn_settings(target));
  const std::string dsn = "odbc:DSN=copy";
  const auto must = [&folder](const Command& command) {
    command.with_environment("ODBCINI", folder / "odbc.ini").must();
  };

  source.run(std::string(kItems) + kSuppliers);
  register_tables(source);
  must(subscribe_command(source, dsn));
  for (const char* change :
       {"SELECT 1", "UPDATE item SET id = -id, name = 'é'; TRUNCATE supplier",
        "ALTER TABLE item ADD price numeric(6, 2); UPDATE item SET price = 1.5"}) {
    source.run(change);
    capture_once(source);
    must(apply_command(dsn, {"run", "--once"}));
    EXPECT_TRUE(same_tables(source, target));
  }
  must(validate_command(dsn));
  must(apply_status(dsn));
  must(apply_command(dsn, {"uninstall"}));
  EXPECT_EQ(target.tables(), Words({"item", "supplier"}));
}

// The parameter is an engine that is to pass for unknown, or "virtuoso".
struct StandardSql : testing::TestWithParam<std::string> {
  StandardSql() {
    if (GetParam() == "virtuoso") {
      url = foreign.emplace().url();
    } else {
      known.emplace(GetParam() == "sqlite" ? Engine::Sqlite : Engine::Postgres);
      url = known->odbc_url() + ";Dialect=standard";
    }
    for (const char* table :
         {"CREATE TABLE maker (id INTEGER PRIMARY KEY, town VARCHAR(20) NOT NULL UNIQUE)",
          "CREATE TABLE part (id BIGINT PRIMARY KEY, maker INTEGER REFERENCES maker (id), name "
          "VARCHAR(40), weight DOUBLE PRECISION, made DATE)"}) {
      source.run(table);
      at_target(table);
    }
    source.run(
        "INSERT INTO maker VALUES (1, 'Leeds'), (2, 'Hull'); INSERT INTO part SELECT g, 1 + g % 2, "
        "'part ' || g, g + 0.5, DATE '2030-01-01' + g FROM generate_series(1, 40) g");
    register_tables(source);
  }

  Rows at_target(const std::string& sql) { return foreign ? foreign->run(sql) : known->run(sql); }

  Verdict is_equal() {
    for (const char* query :
         {"SELECT * FROM maker ORDER BY id", "SELECT * FROM part ORDER BY id"}) {
      const std::string copy = to_text(at_target(query));
      if (copy != source.text(query)) return Verdict(false) << "the target has\n" << copy;
    }
    return Verdict(true);
  }

  void begin() {
    subscribe(source, url);
    replicate(source, url);
    require(is_equal());
  }

  Database source;
  std::optional<Database> known;
  std::optional<Virtuoso> foreign;
  std::string url;
};
ONE_PARAMETER_WILL_DO(StandardSql);
INSTANTIATE_TEST_SUITE_P(, StandardSql, testing::Values("postgresql", "sqlite", "virtuoso"),
                         [](const auto& each) { return each.param; });

SLOW(StandardSql, KeepsExistingTablesEqualThroughKillsAndRepairs);
TEST_P(StandardSql, KeepsExistingTablesEqualThroughKillsAndRepairs) {
  begin();
  for (const char* change :
       {"UPDATE part SET name = 'it''s \"é\" ?', weight = NULL, made = NULL WHERE id % 7 = 0",
        "UPDATE part SET id = id + 5000000000 WHERE id < 20; UPDATE part SET name = '' WHERE id = "
        "30",
        "INSERT INTO maker VALUES (3, 'York'); UPDATE part SET maker = 3 WHERE maker = 1; DELETE "
        "FROM "
        "maker WHERE id = 1",
        "UPDATE maker SET town = '-' WHERE id = 2; UPDATE maker SET town = 'Hull' WHERE id = 3; "
        "UPDATE maker SET town = 'York' WHERE id = 2",
        "TRUNCATE part; INSERT INTO part VALUES (1, 2, 'a', -0.25, '1999-12-31'), (2, 2, 'b', 1.5, "
        "NULL)"}) {
    const std::string before = to_text(at_target("SELECT * FROM part ORDER BY id"));
    source.run(change);
    capture_once(source);
    const Command run = apply_command(url, {"run", "--once"});
    EXPECT_EQ(run.with_fault("apply-before-commit:kill").run().code, kKilled);
    EXPECT_EQ(to_text(at_target("SELECT * FROM part ORDER BY id")), before);
    run.must();
    EXPECT_TRUE(is_equal()) << change;
  }
  EXPECT_EQ(to_text(at_target("SELECT sum(set_reworked) FROM ibmsnap_applytrail")), "0");

  const Process capture = capture_command(source, {"run"}).start();
  at_target("UPDATE part SET name = 'x' WHERE id = 1");
  at_target("DELETE FROM part WHERE id = 2");
  EXPECT_TRUE(exits(validate_command(url).run(), 3, {"1 missing", "1 differing"}));
  validate_command(url, {"--repair"}).must();
  EXPECT_TRUE(is_equal());
  refresh_command(url, {"part"}).must();
  EXPECT_TRUE(is_equal());

  Process apply = apply_command(url, {"run"}).start();
  source.run("DELETE FROM part WHERE id = 1");
  catch_up(url);
  EXPECT_TRUE(exits(apply_status(url, {"--format", "html"}).run(), 0, {"Healthy"}));
  EXPECT_TRUE(exits(apply.stop(), 0));
  EXPECT_TRUE(
      mentions(apply_command(url, {"export", "--set", "main"}).must().out, {"public.part"}));
  apply_command(url, {"uninstall"}).must();
  EXPECT_THROW(at_target("SELECT * FROM ibmsnap_subs_set"), SqlError);
  EXPECT_TRUE(is_equal());
}

PARAMETER_MATTERS(StandardSql, RepairsATableNamedLikeAnAliasWithAKeyOfTwoColumns, postgresql);
PARAMETER_MATTERS(StandardSql, RepairsATableNamedLikeAnAliasWithAKeyOfTwoColumns, virtuoso);
TEST_P(StandardSql, RepairsATableNamedLikeAnAliasWithAKeyOfTwoColumns) {
  const std::string table =
      "CREATE TABLE t (a INTEGER, b VARCHAR(10), v INTEGER, PRIMARY KEY (a, b))";
  source.run(table + "; INSERT INTO t VALUES (1, 'ax', 1), (1, 'bx', 2), (2, 'a', 3), (3, 'a', 9)");
  at_target(table);
  register_tables(source);
  begin();
  const Process capture = capture_command(source, {"run"}).start();
  at_target("UPDATE t SET v = 9");
  at_target("INSERT INTO t VALUES (4, 'a', 4)");
  validate_command(url, {"t", "--repair"}).must();
  EXPECT_EQ(to_text(at_target("SELECT * FROM t ORDER BY a, b")),
            source.text("SELECT * FROM t ORDER BY a, b"));
}

SLOW(StandardSql, SaysWhatItCannotDoAndGoesOnOnceThatIsDone);
TEST_P(StandardSql, SaysWhatItCannotDoAndGoesOnOnceThatIsDone) {
  source.run("CREATE TABLE extra (id int PRIMARY KEY); CREATE TABLE keyless (id int)");
  at_target("CREATE TABLE keyless (id INTEGER)");
  register_tables(source);
  EXPECT_TRUE(exits(subscribe_command(source, url, {"extra"}).run(), 2, {"CREATE TABLE"}));
  EXPECT_TRUE(exits(subscribe_command(source, url, {"keyless"}).run(), 2, {"primary key"}));
  EXPECT_TRUE(
      exits(subscribe_command(source, url, {"maker", "--as", "ccd"}).run(), 2, {"--as copy"}));
  EXPECT_TRUE(exits(capture_command(url, {"check"}).run(), 2, {"no source"}));
  if (foreign) {
    at_target("CREATE TABLE wide (id INTEGER PRIMARY KEY, town NVARCHAR(20))");
    EXPECT_TRUE(
        exits(subscribe_command(source, url, {"maker", "--into", "wide"}).run(), 2, {"NVARCHAR"}));
  }
  subscribe(source, url, {"maker", "part"});
  replicate(source, url);

  source.run("ALTER TABLE maker ADD code INTEGER; UPDATE maker SET code = id");
  EXPECT_TRUE(exits(try_replicate(source, url), 1, {"code"}));
  at_target("ALTER TABLE maker ADD code INTEGER");
  replicate(source, url);
  EXPECT_TRUE(is_equal());

  at_target("INSERT INTO maker VALUES (9, 'Bath', 9)");
  source.run("INSERT INTO maker VALUES (3, 'Bath', 3)");
  source.run("DELETE FROM part WHERE id = 1");
  EXPECT_TRUE(exits(try_replicate(source, url), 1, {") = (3)"}));
  EXPECT_TRUE(exits(apply_command(url, {"skip", "--set", "main"}).run(), 0, {"Bath"}));
  replicate(source, url);
  source.run("UPDATE maker SET id = 9, code = 9 WHERE id = 3");
  EXPECT_TRUE(is_equal());
}

}  // namespace
}  // namespace harness
