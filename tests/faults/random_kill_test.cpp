// Daemons are killed at random instants while the application writes.

#include <list>

#include "tests/faults/ledger.hpp"
#include "tests/faults/writer.hpp"
#include "tests/support/dice.hpp"

namespace harness {
namespace {

constexpr int kKills = 60;

struct Daemon {
  explicit Daemon(Command to_run) : command(std::move(to_run)), process(command) {}

  void kill_and_restart() {
    require(exits(process->stop(SIGKILL), kKilled));
    process.emplace(command);
  }

  Command command;
  std::optional<Process> process;
};

Process start_writers(const Database& source, const Path& script, uint32_t seed) {
  write_file(script, "SELECT post();\n");
  return Command{{postgres_program("pgbench"), "-n", "--client=2", "--rate=300", "--time=280",
                  "--random-seed=" + std::to_string(seed), "--file", script, source.url()}}
      .start();
}

void await_postings(Database& source, int count) {
  const std::string last = "SELECT last_value FROM posting";
  const long goal = source.number(last) + count;
  require(eventually([&] { return source.number(last) >= goal; }));
}

SLOW(RandomKills, LeaveWholeTransactionsAndEqualTargetsWithoutAReload);
TEST(RandomKills, LeaveWholeTransactionsAndEqualTargetsWithoutAReload) {
  Dice dice;
  Database source;
  create_ledger(source);
  std::list<Database> targets;
  for (const Engine engine : kEngines) mirror(source, targets.emplace_back(engine));

  std::list<Daemon> daemons;
  daemons.emplace_back(capture_command(source, {"run", "--prune-interval", "1"}));
  for (const Database& target : targets) daemons.emplace_back(apply_command(target, {"run"}));
  const Scratch folder;
  Process writers = start_writers(source, folder / "post.sql", dice.seed());
  for (int kill = 0; kill < kKills; ++kill) {
    await_postings(source, dice.between(1, 50));
    dice.pick(daemons).kill_and_restart();
    for (Database& target : targets) ASSERT_TRUE(balanced(target));
  }

  stop_writers(writers, source);
  for (Database& target : targets) {
    catch_up(target);
    EXPECT_TRUE(equal_without_reload(source, target));
  }
}

struct ThirdServer : testing::TestWithParam<Engine> {};
INSTANTIATE_TEST_SUITE_P(, ThirdServer, testing::Values(Engine::Postgres, Engine::MariaDb),
                         [](const auto& each) { return engine_name(each.param); });
SLOW_SUITE(ThirdServer);

TEST_P(ThirdServer, KillsOfItAndOfTheProgramsLoseNothing) {
  Dice dice;
  Server server(GetParam());
  Database distribution(server);
  Database source(GetParam());
  Database target(Engine::Sqlite);
  source.distribute_to(distribution);
  create_ledger(source);
  mirror(source, target);

  std::list<Daemon> daemons;
  daemons.emplace_back(capture_command(source, {"run", "--prune-interval", "1"}));
  daemons.emplace_back(apply_command(target, {"run"}));
  Writer writer(source);
  for (int kill = 1; kill <= rounds(kKills); ++kill) {
    writer.await_postings(dice.between(1, 30));
    dice.pick(daemons).kill_and_restart();
    ASSERT_TRUE(balanced(target));
    if (kill % 10 != 0) continue;
    writer.await_postings(dice.between(10, 30));
    server.crash();
    server.start();
  }
  writer.stop();
  catch_up(target);
  EXPECT_TRUE(equal_without_reload(source, target));
}

}  // namespace
}  // namespace harness
