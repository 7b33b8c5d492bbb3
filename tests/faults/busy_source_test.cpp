// A refresh from MariaDB or SQLite meets the stream exactly, while the application writes. The
// ledger's entries have no key, so a posting that was both copied and applied would show.

#include "tests/faults/ledger.hpp"
#include "tests/faults/writer.hpp"

namespace harness {
namespace {

// On MariaDB the programs have only their least rights, which include no global lock.
struct BusySource : testing::TestWithParam<Engine> {
  BusySource() {
    if (GetParam() == Engine::Sqlite) {
      source.run("PRAGMA journal_mode = WAL");
    } else {
      logins.emplace(source);
    }
    create_ledger(source);
  }

  std::string capture_url() const { return source.url(logins ? logins->capture : ""); }

  void define() {
    register_tables(capture_url());
    if (logins) logins->grant_control_tables(source);
    subscribe(source.url(logins ? logins->apply : ""), target);
  }

  Database source{GetParam()};
  Database target{Engine::Postgres};
  std::optional<SourceLogins> logins;
};
FROM_MARIADB_AND_SQLITE(BusySource);

SLOW_SUITE(BusySource);

TEST_P(BusySource, HasEachPostingInTheCopyOrAfterItNeverBoth) {
  Writer writer(source);
  writer.await_postings(5);
  define();
  const Process capture = capture_command(capture_url(), {"run"}).start();
  catch_up(target);
  const std::vector<Words> ways = {
      {}, {"entry"}, {"account"}, {"account", "--mode", "differential"}, {}, {"entry"}};
  for (const Words& way : ways) {
    SCOPED_TRACE(join(way, " "));
    writer.await_postings(10);
    refresh_command(target, way).must();
    ASSERT_TRUE(balanced(target));
    catch_up(target);
    ASSERT_TRUE(balanced(target));
    ASSERT_TRUE(exits(validate_command(target).run(), 0));
  }
  writer.stop();
  catch_up(target);
  EXPECT_TRUE(same_tables(source, target));
}

TEST_P(BusySource, IsNotHeldUpByACopyOrACycleThatStalls) {
  define();
  replicate(capture_url(), target);
  for (const std::string point : {"refresh-after-snapshot", "refresh-batch", "apply-rows"}) {
    SCOPED_TRACE(point);
    if (point.starts_with("refresh")) refresh_command(target, {"--later"}).must();
    post(source);
    capture_once(capture_url());
    Process apply = apply_command(target, {"run", "--once"}).with_fault(point + ":stop").start();
    apply.wait_until_frozen();
    post(source);
    const Process capture = capture_command(capture_url(), {"run"}).start();
    ASSERT_TRUE(exits(apply.stop(SIGCONT), 0));
    catch_up(target);
    ASSERT_TRUE(same_tables(source, target));
  }
}

TEST(OpenTransactionOnMariaDb, ThatBeganBeforeRegistrationArrivesOnce) {
  Database source(Engine::MariaDb);
  Database target(Engine::Sqlite);
  create_ledger(source);
  const auto application = source.connect();
  application->run(
      "BEGIN; INSERT INTO entry VALUES (1, 7); UPDATE account SET balance = balance + 7 WHERE id = "
      "1");
  register_tables(source);
  subscribe(source, target);
  const Process capture = capture_command(source, {"run"}).start();

  // The copy may pass the transaction by, or wait for it.
  Process apply = apply_command(target, {"run", "--once"}).start();
  ASSERT_TRUE(eventually([&] {
    return !apply.running() || source.count(
                                   "information_schema.processlist WHERE db = database()"
                                   " AND state LIKE 'Waiting for%lock'") > 0;
  }));
  application->run("COMMIT");
  apply.wait();
  catch_up(target);
  EXPECT_TRUE(equal_without_reload(source, target));
}

}  // namespace
}  // namespace harness
