// An interrupted refresh is never taken for a finished one, nor a finished one done again.

#include "tests/faults/ledger.hpp"

namespace harness {
namespace {

const Words kUncommittedPoints = {"refresh-after-snapshot", "refresh-batch",
                                  "refresh-before-commit"};

struct InterruptedRefresh : LedgerOnEveryTarget {
  // The copy will hold postings that Capture has read, and some that it has not.
  void order_refresh(const Words& tables = {}) {
    post(source);
    apply_command(target, Words{"refresh", "--set", "main", "--later"} + tables).must();
    capture_once(source);
    post(source);
  }

  void expect_kills_to_change_nothing(const Words& points) {
    const std::string before = contents(target);
    for (const std::string& point : points) {
      kill_at(point, once);
      if (!has_transactions() && point.ends_with("-before-commit") &&
          contents(target) == contents(source))
        continue;
      EXPECT_EQ(contents(target), before) << point;
    }
  }

  void expect_one_refresh_in_the_end() {
    await_no_sessions(target.control_store());
    post(source);
    replicate(source, target);
    EXPECT_TRUE(equal_after(2, source, target));
    EXPECT_EQ(target.tables(), tables_before);
  }

  const Command once = apply_command(target, {"run", "--once"});
  const Words tables_before = target.tables();
};
ON_ANY_ENGINE(InterruptedRefresh);

TEST_P(InterruptedRefresh, OfASetKeepsTheOldRowsUntilItsCommit) {
  order_refresh();
  expect_kills_to_change_nothing(kUncommittedPoints);
  kill_at("refresh-after-commit", once);
  EXPECT_TRUE(same_tables(source, target));
  expect_one_refresh_in_the_end();
}

TEST_P(InterruptedRefresh, OfOneTableShowsNothingUntilItsSiblingHasCaughtUp) {
  order_refresh({"entry"});
  expect_kills_to_change_nothing(kUncommittedPoints + Words{"refresh-after-commit"});
  capture_once(source);
  expect_kills_to_change_nothing({"apply-after-read", "apply-before-commit"});
  kill_at("apply-after-commit", once);
  EXPECT_TRUE(balanced(target));
  expect_one_refresh_in_the_end();
}

SLOW(InterruptedRefresh, ByALostReplyIsFinishedOnceByTheDaemon);
TEST_P(InterruptedRefresh, ByALostReplyIsFinishedOnceByTheDaemon) {
  const Process capture = capture_command(source, {"run"}).start();
  long refreshes = 1;
  for (const std::string& point : kUncommittedPoints + Words{"refresh-after-commit"}) {
    SCOPED_TRACE(point);
    apply_command(target, {"refresh", "--set", "main", "--later"}).must();
    post(source);
    Process apply = apply_command(target, {"run"}).with_fault(point + ":lose").start();
    ASSERT_TRUE(has_lost_its_connection(apply, point));
    ASSERT_TRUE(a_posting_arrives(source, target));
    ASSERT_TRUE(exits(apply.stop(), 0));
    ASSERT_TRUE(equal_after(++refreshes, source, target));
  }
}

}  // namespace
}  // namespace harness
