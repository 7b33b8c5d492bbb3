// Servers that stop, drop their connections or fall silent under running daemons.

#include "tests/faults/ledger.hpp"
#include "tests/faults/proxy.hpp"

namespace harness {
namespace {

struct SourceServer : testing::Test {
  SourceServer() {
    create_ledger(source);
    mirror(source, target);
  }

  void restart_after_crash() {
    server.crash();
    server.start();
    source.disconnect();
  }

  Server server;
  Database source{server};
  Database target{Engine::Sqlite};
  const Command capture_daemon = capture_command(source, {"run"});
  const Command apply_daemon = apply_command(target, {"run"});
};

SLOW_SUITE(SourceServer);

// A crash takes the slot back to its last checkpoint, so the server offers old changes again.
TEST_F(SourceServer, AnImmediateStopAroundCapturesCommitLosesAndRepeatsNothing) {
  Process apply = apply_daemon.start();
  for (const std::string point :
       {"capture-before-commit", "capture-after-commit", "capture-after-confirm"}) {
    SCOPED_TRACE(point);
    post(source);
    Process capture = capture_daemon.with_fault(point + ":stop").start();
    capture.wait_until_frozen();
    restart_after_crash();
    capture.signal(SIGCONT);
    ASSERT_TRUE(a_posting_arrives(source, target));
    ASSERT_TRUE(exits(capture.stop(), 0));
  }
  EXPECT_TRUE(exits(apply.stop(), 0));
  EXPECT_TRUE(equal_without_reload(source, target));
}

TEST_F(SourceServer, CommitsAreDurableThoughTheDatabaseCommitsLazily) {
  source.run("ALTER SYSTEM SET wal_writer_delay = '10s'");
  source.run("SELECT pg_reload_conf()");
  source.run("ALTER DATABASE " + source.name() + " SET synchronous_commit = off");
  post(source);  // in a session from before that
  Process capture = capture_daemon.with_fault("capture-after-confirm:stop").start();
  capture.wait_until_frozen();
  apply_command(target, {"run", "--once"}).must();
  restart_after_crash();
  capture.signal(SIGCONT);
  catch_up(target);
  EXPECT_TRUE(equal_without_reload(source, target));
}

TEST_F(SourceServer, AFastShutdownDoesNotWaitForCaptureAndTheDaemonsOutliveIt) {
  Process capture = capture_daemon.start();
  Process apply = apply_daemon.start();
  ASSERT_TRUE(a_posting_arrives(source, target));
  post(source, 50);
  ASSERT_NO_THROW(server.stop());
  ASSERT_TRUE(eventually([&] { return mentions(capture.log(), {"cannot connect"}); }));

  server.start();
  source.disconnect();
  ASSERT_TRUE(a_posting_arrives(source, target));
  EXPECT_TRUE(equal_without_reload(source, target));
}

TEST_F(SourceServer, DaemonsStartedWhileItIsDownWaitForIt) {
  server.crash();
  Process capture = capture_daemon.start();
  Process apply = apply_daemon.start();
  for (const Process* daemon : {&capture, &apply}) {
    ASSERT_TRUE(eventually([&] { return mentions(daemon->log(), {"cannot connect"}); }));
  }
  server.start();
  source.disconnect();
  ASSERT_TRUE(a_posting_arrives(source, target));
  EXPECT_TRUE(equal_without_reload(source, target));
}

struct TargetServer : testing::TestWithParam<Engine> {};
ONE_PARAMETER_WILL_DO(TargetServer);
INSTANTIATE_TEST_SUITE_P(, TargetServer, testing::Values(Engine::Postgres, Engine::MariaDb),
                         testing::PrintToStringParamName());

SLOW_SUITE(TargetServer);

TEST_P(TargetServer, AnImmediateStopAroundApplysCommitLosesAndRepeatsNothing) {
  Server server(GetParam());
  Database source;
  Database target(server);
  create_ledger(source);
  mirror(source, target);
  const Process capture = capture_command(source, {"run"}).start();
  for (const std::string point : {"apply-before-commit", "apply-after-commit"}) {
    SCOPED_TRACE(point);
    post(source);
    Process apply = apply_command(target, {"run"}).with_fault(point + ":stop").start();
    apply.wait_until_frozen();
    server.crash();
    apply.signal(SIGCONT);
    server.start();
    target.disconnect();
    ASSERT_TRUE(a_posting_arrives(source, target));
    ASSERT_TRUE(exits(apply.stop(), 0));
  }
  EXPECT_TRUE(equal_without_reload(source, target));
}

struct DroppedConnections : LedgerOnEveryTarget {
  void drop_again_and_again(const Url& source_url, const Url& target_url) {
    Process capture = capture_command(source_url, {"run"}).start();
    Process apply = apply_command(target_url, {"run", "--source", source_url.text}).start();
    for (Database* end : {&source, &target, &source}) {
      ASSERT_TRUE(a_posting_arrives(source, target));
      post(source);
      if (end->engine() != Engine::Sqlite) end->drop_connections();
    }
    ASSERT_TRUE(a_posting_arrives(source, target));
    EXPECT_TRUE(equal_without_reload(source, target));
  }
};
ON_ANY_ENGINE(DroppedConnections);

TEST_P(DroppedConnections, AreMadeAgain) { drop_again_and_again(source, target); }

SLOW(DroppedConnections, AreMadeAgainThroughOdbc);
TEST_P(DroppedConnections, AreMadeAgainThroughOdbc) {
  drop_again_and_again(source.odbc_url(), target.odbc_url());
}

SLOW(SilentPeer, IsNoticedByBothDaemonsWhichConnectAgain);
// One test for every kind of link, since each takes the programs' whole limit of silence.
TEST(SilentPeer, IsNoticedByBothDaemonsWhichConnectAgain) {
  Database source;
  Database postgres;
  Database mariadb(Engine::MariaDb);
  Database sqlite(Engine::Sqlite);
  create_ledger(source);
  for (Database* target : {&postgres, &mariadb, &sqlite}) mirror(source, *target);

  Proxy to_source(source);
  Proxy to_postgres(postgres);
  Proxy to_mariadb(mariadb);
  const std::string far_source = to_source.reroute(source.url());
  const Process capture = capture_command(far_source, {"run"}).start();
  const Process first = apply_command(sqlite, {"run", "--source", far_source}).start();
  const Process second = apply_command(to_postgres.reroute(postgres.url()), {"run"}).start();
  const Process third =
      apply_command(to_mariadb.reroute(mariadb.url()) + "?read_timeout=5", {"run"}).start();
  for (Database* target : {&postgres, &mariadb, &sqlite}) {
    ASSERT_TRUE(a_posting_arrives(source, *target));
  }

  for (Proxy* proxy : {&to_source, &to_postgres, &to_mariadb}) proxy->go_silent();
  for (Database* target : {&postgres, &mariadb, &sqlite}) {
    ASSERT_TRUE(a_posting_arrives(source, *target, 2 * kPatience));
    EXPECT_TRUE(equal_without_reload(source, *target));
  }
  EXPECT_TRUE(mentions(capture.log(), {"silent"}));
}

}  // namespace
}  // namespace harness
