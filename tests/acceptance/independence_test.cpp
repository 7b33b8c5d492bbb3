// One set's trouble is no other's, and a table that waits to join holds up no sibling.

#include "tests/support/stock.hpp"

namespace harness {
namespace {

struct Independence : EveryTarget {
  void join(Database& from, const std::string& table) {
    from.run("CREATE TABLE " + table + " (id int PRIMARY KEY)");
    register_tables(from);
    apply_command(target, {"subscribe", "--source", from.url(), "--set", table, table}).must();
  }
};
ON_ANY_ENGINE(Independence);
SLOW(Independence, ASourceThatHangsDelaysNeitherAnotherSetNorAStop);

TEST_P(Independence, ASourceThatHangsDelaysNeitherAnotherSetNorAStop) {
  Server server(Engine::MariaDb);
  Database other(server);
  join(other, "hung");
  join(source, "well");
  const Process capture = capture_command(source, {"run"}).start();
  const Process other_capture = capture_command(other, {"run"}).start();
  apply_command(target, {"run", "--once", "--catch-up"}).must();
  Process daemon = apply_command(target, {"run"}).start();
  other.run("INSERT INTO hung VALUES (1)");
  require(eventually([&] { return target.count("hung") == 1; }));

  server.freeze(true);
  for (int id = 1; id <= 3; ++id) {
    source.run("INSERT INTO well VALUES (" + std::to_string(id) + ")");
    EXPECT_TRUE(eventually([&] { return target.count("well") == id; }));
  }
  EXPECT_TRUE(exits(daemon.stop(), 0));
  server.freeze(false);
}

TEST_P(Independence, ATableThatWaitsToJoinHoldsUpNoSibling) {
  source.run("CREATE TABLE old (id int PRIMARY KEY); CREATE TABLE newcomer (id int PRIMARY KEY)");
  register_tables(source, {"old"});
  subscribe_command(source, target, {"old"}).must();
  replicate(source, target);
  const auto writer = source.connect();
  writer->run("BEGIN; INSERT INTO newcomer VALUES (1)");
  register_tables(source, {"newcomer"});
  subscribe_command(source, target, {"newcomer"}).must();
  source.run("INSERT INTO old VALUES (1)");
  capture_command(source, {"run", "--once"}).must();
  EXPECT_TRUE(exits(apply_command(target, {"run", "--once", "--wait", "0"}).run(), kTryLater,
                    {"newcomer"}));
  EXPECT_EQ(target.count("old"), 1);
  writer->run("COMMIT");
  replicate(source, target);
  EXPECT_EQ(target.count("newcomer"), 1);
}

TEST_P(Independence, AnUnexpectedExceptionFailsItsSetAndNotTheDaemon) {
  join(source, "first");
  replicate(source, target);
  const Process capture = capture_command(source, {"run"}).start();
  Process daemon = apply_command(target, {"run"}).with_fault("apply-before-commit:throw").start();
  source.run("INSERT INTO first VALUES (1)");
  EXPECT_TRUE(eventually([&] {
    return target.count(target.control("applytrail") +
                        " WHERE apperrm LIKE '%unexpected error%'") == 1;
  }));
  join(source, "second");
  source.run("INSERT INTO second VALUES (1)");
  EXPECT_TRUE(eventually([&] { return target.count("second") == 1; }));
  EXPECT_TRUE(exits(daemon.stop(), 0));
}

}  // namespace
}  // namespace harness
