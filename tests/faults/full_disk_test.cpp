// A full disk fails the work at hand, and nothing else: with room again it is done, once.

#include "tests/faults/ledger.hpp"

namespace harness {
namespace {

// Writes beyond this size fail. A full disk sends no signal, so the one for the limit is ignored.
Command with_file_limit(Command command, int megabytes) {
  const Words limit = {"env", "--ignore-signal=XFSZ", "prlimit",
                       "--fsize=" + std::to_string(megabytes << 20)};
  command.words = limit + command.words;
  return command;
}

// Makes each insert into `table` fail with the server's own code for a full disk.
void fill_disk(Database& database, const std::string& table) {
  if (database.engine() == Engine::MariaDb) {
    database.run("CREATE TRIGGER no_room BEFORE INSERT ON " + table +
                 " FOR EACH ROW SIGNAL SQLSTATE 'HY000'"
                 " SET MYSQL_ERRNO = 1114, MESSAGE_TEXT = 'No space left on device'");
    return;
  }
  database.run(
      "CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS"
      " $$ BEGIN RAISE disk_full USING MESSAGE = 'No space left on device'; END $$;"
      "CREATE TRIGGER no_room BEFORE INSERT ON " +
      table + " FOR EACH ROW EXECUTE FUNCTION no_room(); ALTER TABLE " + table +
      " ENABLE ALWAYS TRIGGER no_room");
}

void make_room(Database& database) {
  database.run(database.engine() == Engine::MariaDb ? "DROP TRIGGER no_room"
                                                    : "DROP FUNCTION no_room CASCADE");
}

Verdict finds_no_room(const Process& daemon) {
  return eventually([&] { return mentions(daemon.log(), {"No space left on device"}); });
}

struct FullTargetServer : LedgerOnEveryTarget {};
INSTANTIATE_TEST_SUITE_P(, FullTargetServer, testing::Values(Engine::Postgres, Engine::MariaDb),
                         testing::PrintToStringParamName());

SLOW_SUITE(FullTargetServer);

TEST_P(FullTargetServer, HoldsApplyUpUntilThereIsRoom) {
  const std::string before = contents(target);
  fill_disk(target, "entry");
  if (GetParam() == Engine::MariaDb) target.run("UPDATE ibmsnap_subs_set SET fire_triggers = 'Y'");
  post(source);
  capture_once(source);
  const Process apply = apply_command(target, {"run"}).start();
  ASSERT_TRUE(finds_no_room(apply));
  EXPECT_EQ(contents(target), before);

  make_room(target);
  EXPECT_TRUE(eventually([&] { return equal_without_reload(source, target); }));
}

using FullDisk = MirroredLedger;

SLOW_SUITE(FullDisk);

TEST_F(FullDisk, AtTheSourceHoldsCaptureUpAndStopsNoRegistration) {
  fill_disk(source, source.control("packs"));
  post(source);
  const Process capture = capture_command(source, {"run"}).start();
  ASSERT_TRUE(finds_no_room(capture));

  make_room(source);
  catch_up(target);
  EXPECT_TRUE(equal_without_reload(source, target));
}

TEST_F(FullDisk, UnderASqliteFileFailsTheCycleWhole) {
  const std::string before = contents(target);
  source.run("SELECT post(); INSERT INTO entry SELECT g, 0 FROM generate_series(1, 100000) g");
  capture_once(source);
  EXPECT_TRUE(exits(with_file_limit(apply_command(target, {"run", "--once"}), 1).run(), 1));
  EXPECT_EQ(contents(target), before);
  EXPECT_EQ(target.text("PRAGMA integrity_check"), "ok");

  replicate(source, target);
  EXPECT_TRUE(equal_without_reload(source, target));
}

TEST_F(FullDisk, UnderASqliteFileFailsARefreshWhole) {
  const std::string before = contents(target);
  source.run("SELECT post(); INSERT INTO entry SELECT g, 0 FROM generate_series(1, 100000) g");
  const Command refresh = apply_command(target, {"refresh", "--set", "main"});
  EXPECT_TRUE(exits(with_file_limit(refresh, 1).run(), 1));
  EXPECT_EQ(contents(target), before);

  replicate(source, target);
  EXPECT_TRUE(same_tables(source, target));
}

SLOW_SUITE(FullSpool);

// The target is a server, so the only file that Apply writes is its spool.
TEST(FullSpool, FailsTheCycleWholeAndNamesItsFolder) {
  const Server server;
  Database source(server);
  Database target(server);
  const Scratch spool;
  source.run("CREATE TABLE bale (id int PRIMARY KEY, straw text)");
  mirror(source, target);
  source.run("INSERT INTO bale SELECT g, repeat('s', 100000) FROM generate_series(1, 800) g");
  capture_once(source);

  const Command apply =
      apply_command(target, {"run", "--once"}).with_environment("TMPDIR", spool.path());
  EXPECT_TRUE(exits(with_file_limit(apply, 1).run(), 1, {spool.path()}));
  EXPECT_EQ(target.count("bale"), 0);

  apply.must();
  EXPECT_TRUE(equal_without_reload(source, target));
  EXPECT_TRUE(std::filesystem::is_empty(spool.path()));
}

}  // namespace
}  // namespace harness
