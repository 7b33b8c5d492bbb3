// A source whose commits wait for a synchronous standby. None is there, so the test decides when a
// commit that is already in the log becomes visible.

#include <future>

#include "tests/faults/ledger.hpp"

namespace harness {
namespace {

struct SynchronousStandby : testing::Test {
  SynchronousStandby() {
    create_ledger(source);
    mirror(source, target);
  }

  void name_standbys(const std::string& names) {
    source.run("ALTER SYSTEM SET synchronous_standby_names = '" + names + "'");
    source.run("SELECT pg_reload_conf()");
    EXPECT_TRUE(eventually([&] { return source.text("SHOW synchronous_standby_names") == names; }));
  }

  Server server{Engine::Postgres, {"synchronous_commit=local"}};
  Database source{server};
  Database target{Engine::Sqlite};
};

SLOW_SUITE(SynchronousStandby);

TEST_F(SynchronousStandby, CaptureIsNeverTakenForOne) {
  const Process capture = capture_command(source, {"run"}).start();
  catch_up(target);
  name_standbys("*");
  post(source);
  catch_up(target);
  EXPECT_TRUE(eventually([&] { return source.count("pg_stat_replication") == 0; }));
  EXPECT_TRUE(equal_without_reload(source, target));
}

TEST_F(SynchronousStandby, AColumnAddedByACommitThatIsNotYetVisibleKeepsItsValues) {
  source.run("CREATE TABLE crate (id int PRIMARY KEY); INSERT INTO crate VALUES (1)");
  mirror(source, target);
  name_standbys("absent");
  const Process capture = capture_command(source, {"run"}).start();
  catch_up(target);

  auto commit = std::async(std::launch::async, [writer = source.connect()] {
    writer->run("SET synchronous_commit = on");
    writer->run("BEGIN; ALTER TABLE crate ADD kg int; UPDATE crate SET kg = 7; COMMIT");
  });
  EXPECT_TRUE(eventually([&] {
    return source.count("pg_stat_activity WHERE query LIKE 'SELECT pg_visible_in_snapshot%'") > 0;
  }));
  name_standbys("");
  commit.get();
  catch_up(target);
  EXPECT_TRUE(same_tables(source, target));
}

}  // namespace
}  // namespace harness
