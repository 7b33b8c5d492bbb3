// pgbench writes before, during and after the first refresh. Each of its transactions adds the same
// amount to an account, a teller, a branch and the history, so the four sums always agree.

#include <future>
#include <list>
#include <set>

#include "tests/acceptance/shop.hpp"
#include "tests/support/lingering.hpp"

namespace harness {
namespace {

constexpr const char* kBalances =
    "SELECT (SELECT coalesce(sum(abalance), 0) FROM pgbench_accounts),"
    " (SELECT coalesce(sum(tbalance), 0) FROM pgbench_tellers),"
    " (SELECT coalesce(sum(bbalance), 0) FROM pgbench_branches),"
    " (SELECT coalesce(sum(delta), 0) FROM pgbench_history)";

Command pgbench(const Database& source, const Words& flags) {
  return {Words{postgres_program("pgbench")} + flags + Words{source.url()}};
}

// Reads a target until it has shown several states after its first refresh.
Verdict balances_always_agree(const Database& target) {
  constexpr size_t kStates = 12;
  const auto reader = target.connect();
  std::set<Value> states;
  std::string torn;
  const Verdict ended = eventually(
      [&] {
        const Row sums = reader->run(kBalances).front();
        if (std::set(sums.begin(), sums.end()).size() > 1) torn = to_text(sums);
        states.insert(sums.front());
        return Verdict(!torn.empty() || states.size() >= kStates)
               << target.engine() << " showed only " << states.size() << " states";
      },
      3 * kPatience);
  if (torn.empty()) return ended;
  return testing::AssertionFailure() << "a reader of " << target.engine() << " saw sums " << torn;
}

void replicate_under_load(std::string (*address)(const Database&)) {
  Database source;
  pgbench(source, {"--initialize", "--quiet"}).must();
  Process writers = pgbench(source, {"-n", "--client=3", "--rate=150", "--time=280"}).start();
  ASSERT_TRUE(eventually([&] { return source.count("pgbench_history") > 20; }));

  register_tables(address(source));
  const Process capture = capture_command(address(source), {"run"}).start();
  std::list<Database> targets;
  std::list<Process> appliers;
  std::vector<std::future<Verdict>> readers;
  for (const Engine engine : engines_to_try()) {
    const Database& target = targets.emplace_back(engine);
    subscribe(address(source), address(target));
    appliers.emplace_back(apply_command(address(target), {"run"}));
    readers.push_back(std::async(std::launch::async, balances_always_agree, std::cref(target)));
  }
  for (auto& reader : readers) EXPECT_TRUE(reader.get());

  stop_writers(writers, source);
  for (Database& target : targets) {
    catch_up(address(target));
    EXPECT_TRUE(same_tables(source, target));
    EXPECT_EQ(refresh_count(target), 1) << target.engine();
  }
}

SLOW(UnderLoad, ReadersSeeWholeTransactionsAndEveryTargetEndsEqual);
TEST(UnderLoad, ReadersSeeWholeTransactionsAndEveryTargetEndsEqual) {
  replicate_under_load([](const Database& database) { return database.url(); });
}

SLOW(UnderLoad, TheSameHoldsThroughOdbcAddresses);
TEST(UnderLoad, TheSameHoldsThroughOdbcAddresses) {
  replicate_under_load([](const Database& database) { return database.odbc_url(); });
}

TEST(UnderLoad, WritersAreNotHeldUpWhileATableIsCopied) {
  Database source;
  Database target(Engine::Sqlite);
  source.run(kItems);
  register_tables(source);
  subscribe(source, target);
  capture_once(source);
  Process apply =
      apply_command(target, {"run", "--once"}).with_fault("refresh-after-snapshot:stop").start();
  apply.wait_until_frozen();

  EXPECT_NO_THROW(source.run("SET lock_timeout = '2s'; UPDATE item SET stock = stock + 1"));
  EXPECT_TRUE(exits(apply.stop(SIGCONT), 0));
  replicate(source, target);
  EXPECT_TRUE(same_tables(source, target));
}

}  // namespace
}  // namespace harness
