// Apply and another writer at the target, each waiting for the other.

#include "tests/faults/ledger.hpp"

namespace harness {
namespace {

// `advantage` opens the writer's transaction and makes the server spare it. `waiters` is what
// follows FROM in a query for the sessions that wait for a lock.
void expect_apply_to_outlive_a_deadlock(Database& target, const std::string& advantage,
                                        const std::string& waiters) {
  Database source;
  create_ledger(source);
  mirror(source, target);
  post(source);
  capture_once(source);

  const auto writer = target.connect();
  writer->run("BEGIN;" + advantage + "; UPDATE account SET balance = balance");
  Process apply = apply_command(target, {"run"}).start();
  ASSERT_TRUE(eventually([&] { return target.count(waiters) > 0; }));
  writer->run("UPDATE " + target.control("subs_set") + " SET activate = 1; ROLLBACK");

  EXPECT_TRUE(eventually([&] { return equal_without_reload(source, target); }));
  EXPECT_TRUE(exits(apply.stop(), 0, {"eadlock"}));
}

SLOW_SUITE(Deadlock);

// The victim is whoever looks for the deadlock first.
TEST(Deadlock, ApplyTriesAgainAsItsVictimOnPostgres) {
  const Server server(Engine::Postgres, {"deadlock_timeout=2s"});
  Database target(server);
  expect_apply_to_outlive_a_deadlock(target, "SET deadlock_timeout = '1min'",
                                     "pg_locks WHERE NOT granted");
}

// The victim is whoever has written less.
TEST(Deadlock, ApplyTriesAgainAsItsVictimOnMariaDb) {
  Database target(Engine::MariaDb);
  target.run("CREATE TABLE ballast (n int)");
  expect_apply_to_outlive_a_deadlock(
      target, "INSERT INTO ballast SELECT 1 FROM information_schema.collations",
      "information_schema.innodb_trx JOIN information_schema.processlist"
      " ON id = trx_mysql_thread_id WHERE db = database() AND trx_state = 'LOCK WAIT'");
}

}  // namespace
}  // namespace harness
