// A kill, a lost reply or a severed session at each named point around a commit.

#include "tests/faults/ledger.hpp"

namespace harness {
namespace {

const Words kCapturePoints = {"capture-row", "capture-before-commit", "capture-after-commit",
                              "capture-after-confirm"};
const Words kPrunePoints = {"prune-before-commit", "prune-after-commit"};
const Words kApplyPoints = {"apply-after-read", "apply-rows", "apply-before-commit",
                            "apply-after-commit", "apply-after-prune-point"};

// Capture reads the log in one way through libpq, and in another through ODBC.
struct CaptureCommit : MirroredLedger, testing::WithParamInterface<const char*> {
  Command capture(const Words& words) const {
    Url url(source);
    if (GetParam() == std::string("odbc")) url.text = source.odbc_url();
    return capture_command(url, words);
  }
};
ONE_PARAMETER_WILL_DO(CaptureCommit);
INSTANTIATE_TEST_SUITE_P(, CaptureCommit, testing::Values("libpq", "odbc"),
                         [](const auto& named) { return named.param; });

SLOW(CaptureCommit, AKillAtAnyPointLosesAndRepeatsNothing);
TEST_P(CaptureCommit, AKillAtAnyPointLosesAndRepeatsNothing) {
  for (const std::string& point : kCapturePoints + kPrunePoints) {
    SCOPED_TRACE(point);
    post(source);
    kill_at(point, capture({"run", "--once"}));
    apply_command(target, {"run", "--once"}).must();
    ASSERT_TRUE(balanced(target));

    post(source);
    ASSERT_TRUE(exits(run_when_free(capture({"run", "--once", "--no-prune"})), 0));
    apply_command(target, {"run", "--once"}).must();
    ASSERT_TRUE(equal_without_reload(source, target));
  }
}

SLOW(CaptureCommit, ADaemonThatLosesAReplyLosesAndRepeatsNothing);
TEST_P(CaptureCommit, ADaemonThatLosesAReplyLosesAndRepeatsNothing) {
  source.store().run("UPDATE asn.ibmsnap_capparms SET prune_interval = 1");
  const Process apply = apply_command(target, {"run"}).start();
  for (const std::string& point : kCapturePoints + kPrunePoints) {
    SCOPED_TRACE(point);
    post(source);
    Process daemon = capture({"run"}).with_fault(point + ":lose").start();
    ASSERT_TRUE(has_lost_its_connection(daemon, point));
    ASSERT_TRUE(a_posting_arrives(source, target));
    ASSERT_TRUE(exits(daemon.stop(), 0));
  }
  EXPECT_TRUE(equal_without_reload(source, target));
}

TEST_P(CaptureCommit, ACaptureThatLostItsLockUnnoticedCannotCommitOverItsSuccessor) {
  post(source);
  Process sleeper = capture({"run"}).with_fault("capture-before-commit:stop").start();
  sleeper.wait_until_frozen();
  source.drop_connections();
  source.store().drop_connections();
  ASSERT_TRUE(exits(run_when_free(capture({"run", "--once"})), 0));

  sleeper.signal(SIGCONT);
  post(source);
  catch_up(target);
  EXPECT_TRUE(equal_without_reload(source, target));
}

struct ApplyCommit : LedgerOnEveryTarget {
  const Command once = apply_command(target, {"run", "--once"});
  const Command daemon = apply_command(target, {"run"});
};
ON_ANY_ENGINE(ApplyCommit);

SLOW(ApplyCommit, AKillAtAnyPointLeavesAllOfACycleOrNone);
TEST_P(ApplyCommit, AKillAtAnyPointLeavesAllOfACycleOrNone) {
  for (const std::string& point : kApplyPoints) {
    SCOPED_TRACE(point);
    const std::string before = contents(target);
    post(source);
    capture_once(source);
    kill_at(point, once);
    const bool committed = point == "apply-after-commit" || point == "apply-after-prune-point";
    if (committed || has_transactions() || point == "apply-after-read") {
      ASSERT_EQ(contents(target), committed ? contents(source) : before);
    }

    // Pruning must leave whatever the killed run had not committed.
    capture_command(source, {"prune"}).must();
    ASSERT_TRUE(exits(run_when_free(once), 0));
    ASSERT_TRUE(equal_without_reload(source, target));
  }
}

SLOW(ApplyCommit, ADaemonThatLosesAReplyLosesAndRepeatsNothing);
TEST_P(ApplyCommit, ADaemonThatLosesAReplyLosesAndRepeatsNothing) {
  const Process capture = capture_command(source, {"run"}).start();
  for (const std::string& point : kApplyPoints) {
    SCOPED_TRACE(point);
    post(source);
    Process apply = daemon.with_fault(point + ":lose").start();
    ASSERT_TRUE(has_lost_its_connection(apply, point));
    ASSERT_TRUE(a_posting_arrives(source, target));
    ASSERT_TRUE(exits(apply.stop(), 0));
  }
  EXPECT_TRUE(equal_without_reload(source, target));
}

TEST_P(ApplyCommit, ASourceLostAfterTheCommitRepeatsNothing) {
  post(source);
  capture_once(source);
  Process apply = daemon.with_fault("apply-after-commit:stop").start();
  apply.wait_until_frozen();
  source.drop_connections();
  apply.signal(SIGCONT);

  const Process capture = capture_command(source, {"run"}).start();
  ASSERT_TRUE(a_posting_arrives(source, target));
  EXPECT_TRUE(equal_without_reload(source, target));
}

TEST_P(ApplyCommit, AKillAfterFollowingASchemaChangeDoesNotRepeatIt) {
  source.run("ALTER TABLE entry ADD memo text; ALTER TABLE account ADD owner text");
  post(source);
  capture_once(source);
  kill_at("apply-after-ddl", once);
  ASSERT_TRUE(exits(run_when_free(once), 0));
  EXPECT_TRUE(equal_without_reload(source, target));
}

struct Fencing : LedgerOnEveryTarget {};
ONE_PARAMETER_WILL_DO(Fencing);
INSTANTIATE_TEST_SUITE_P(, Fencing, testing::Values(Engine::Postgres, Engine::MariaDb),
                         testing::PrintToStringParamName());

SLOW(Fencing, AnApplyThatLostItsLockUnnoticedCannotCommitOverItsSuccessor);
TEST_P(Fencing, AnApplyThatLostItsLockUnnoticedCannotCommitOverItsSuccessor) {
  for (const std::string& point : kApplyPoints) {
    SCOPED_TRACE(point);
    post(source);
    capture_once(source);
    Process sleeper = apply_command(target, {"run"}).with_fault(point + ":stop").start();
    sleeper.wait_until_frozen();
    target.control_store().drop_connections();
    ASSERT_TRUE(exits(run_when_free(apply_command(target, {"run", "--once"})), 0));

    sleeper.signal(SIGCONT);
    post(source);
    capture_once(source);
    ASSERT_TRUE(eventually([&] { return same_tables(source, target); }));
    ASSERT_TRUE(exits(sleeper.stop(), 0));
  }
  EXPECT_TRUE(equal_without_reload(source, target));
}

}  // namespace
}  // namespace harness
