// The application works beside the programs as it did without them.

#include <unistd.h>

#include "tests/acceptance/shop.hpp"

namespace harness {
namespace {

struct BesideTheApplication : testing::TestWithParam<Engine> {
  BesideTheApplication() { source.run(kItems); }

  // It fails by its time limit unless the reader gives way.
  std::string migration() const {
    return GetParam() == Engine::Postgres
               ? "SET lock_timeout = '5s'; BEGIN; LOCK TABLE item; COMMIT"
               : "SET lock_wait_timeout = 5; LOCK TABLES item WRITE; UNLOCK TABLES";
  }

  Database source{GetParam()};
  Database target;
};
INSTANTIATE_TEST_SUITE_P(, BesideTheApplication, testing::Values(Engine::Postgres, Engine::MariaDb),
                         testing::PrintToStringParamName());

TEST_P(BesideTheApplication, ARefreshGivesWayAndThenGoesOn) {
  mirror(source, target);
  const Process capture = capture_command(source, {"run"}).start();
  target.run(
      "UPDATE item SET stock = 0; CREATE FUNCTION stall() RETURNS boolean LANGUAGE sql AS 'SELECT "
      "pg_advisory_xact_lock(1) IS NOT NULL';"
      "ALTER TABLE item ADD CHECK (stall()) NOT VALID; SELECT pg_advisory_lock(1)");
  Process refresh = refresh_command(target).start();
  require(eventually(
      [&] { return target.count("pg_locks WHERE locktype = 'advisory' AND NOT granted") > 0; }));
  source.run(migration());
  target.run("SELECT pg_advisory_unlock(1)");
  EXPECT_TRUE(exits(refresh.wait(), 0, {"gives way"}));
  EXPECT_TRUE(same_tables(source, target));
}

SLOW(BesideTheApplication, AValidationGivesWayAndBeginsAgain);
TEST_P(BesideTheApplication, AValidationGivesWayAndBeginsAgain) {
  mirror(source, target);
  const Process capture = capture_command(source, {"run"}).start();
  const auto blocker = target.connect();
  blocker->run("BEGIN; LOCK TABLE item");
  Process validation = validate_command(target).start();
  require(eventually([&] {
    return target.count("pg_locks WHERE relation = 'item'::regclass AND NOT granted") > 0;
  }));
  source.run(migration());
  blocker->run("COMMIT");
  EXPECT_TRUE(exits(validation.wait(), 0));
}

// MySQL shares what one session has parsed with all the others.
TEST(MariadbSessions, LeaveBackslashesInGeneratedColumnsAlone) {
  Database source(Engine::MariaDb);
  Database target(Engine::MariaDb);
  source.run(
      "SET sql_mode = 'ANSI_QUOTES'; CREATE TABLE phone (id int PRIMARY KEY, typed varchar(20), "
      R"(digits varchar(20) AS (REGEXP_REPLACE(typed, '\\D', '')) STORED); INSERT INTO phone (id, typed) VALUES (0, '1\\2'); FLUSH TABLES)");
  register_tables(source);
  subscribe(source, target, {"phone", "--column", R"(path=CONCAT(typed, '\'))"});
  replicate(source, target);
  for (int id = 1; id <= 16; ++id)  // each connection has one of 16 caches
    source.connect()->run("SET sql_mode = ''; INSERT INTO phone (id, typed) VALUES (" +
                          std::to_string(id) + ", '1-2')");
  EXPECT_EQ(source.text("SELECT DISTINCT digits FROM phone"), "12");
  source.run(R"(UPDATE phone SET typed = '3\\n''\\' WHERE id = 1)");
  replicate(source, target);
  EXPECT_TRUE(same_tables(source, target));
  EXPECT_EQ(target.text("SELECT path FROM phone WHERE id = 0"), R"(1\2\)");
}

struct Pooler : testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(, Pooler, testing::Values("transaction", "session"),
                         [](const auto& mode) { return mode.param; });

TEST_P(Pooler, IsRefusedOnlyIfItWouldShareOurSession) {
  Database source;
  Database target;
  source.run(kItems);
  register_tables(source);
  const Scratch folder;
  permissions(folder / "", std::filesystem::perms::all);
  write_file(folder / "users", "\"postgres\" \"\"\n");
  write_file(folder / "pool.ini",
             "[databases]\n* = host=127.0.0.1 port=" + std::to_string(target.port()) +
                 "\n[pgbouncer]\nauth_type = trust\nauth_file = " + (folder / "users").string() +
                 "\nunix_socket_dir = " + (folder / "").string() + "\npool_mode = " + GetParam() +
                 (geteuid() == 0 ? "\nuser = postgres\n" : "\n"));
  const Process pooler = Command{{"/usr/sbin/pgbouncer", folder / "pool.ini"}}.start();
  require(eventually([&] { return exists(folder / ".s.PGSQL.6432"); }));
  const std::string url =
      "postgresql://postgres@/" + target.name() + "?port=6432&host=" + (folder / "").string();

  const Result result = subscribe_command(source, url).run();
  EXPECT_TRUE(GetParam() == "session" ? exits(result, 0)
                                      : exits(result, 2, {"transaction pooler"}));
  EXPECT_EQ((Command{{"psql", "-XAtc", "SHOW session_replication_role", url}}.must().out),
            "origin\n");
}

using OwnersDump = OneTarget;

TEST_F(OwnersDump, WorksAfterRegister) {
  const std::string owner = source.create_user();
  source.run("CREATE TABLE item (id int PRIMARY KEY); ALTER TABLE item OWNER TO " + owner);
  const Command dump{{postgres_program("pg_dump"), source.url(owner)}};
  register_tables(source);
  EXPECT_TRUE(exits(dump.run(), 0, {"asn.cd_item"}));
  source.run("CREATE TABLE later (id int PRIMARY KEY); ALTER TABLE later OWNER TO " + owner);
  capture_once(source);
  EXPECT_TRUE(exits(dump.run(), 0, {"asn.cd_later"}));
}

TEST(PublicationOfAllTables, IsNarrowedBeforeWeCreateAny) {
  Database source;
  Database target;
  source.run("CREATE TABLE item (id int PRIMARY KEY)");
  for (Database* each : {&source, &target}) {
    each->run("CREATE PUBLICATION everything FOR ALL TABLES");
    each->run("SELECT pg_create_logical_replication_slot('theirs_" + each->name() +
              "', 'pgoutput')");
  }
  const Result refusal = capture_command(source, {"register", "--all"}).run();
  ASSERT_TRUE(exits(refusal, 2, {"everything", "BEGIN;"}));
  EXPECT_EQ(source.tables(), Words{"item"});
  source.run(refusal.err.substr(refusal.err.find("BEGIN;")));
  register_tables(source);
  EXPECT_EQ(source.text("SELECT tablename FROM pg_publication_tables WHERE pubname = 'everything'"),
            "item");

  EXPECT_TRUE(exits(subscribe_command(source, target).run(), 2, {"everything"}));
  EXPECT_EQ(target.tables(), Words{});
}

}  // namespace
}  // namespace harness
