// The programs as daemons: stopping, locks, standbys and --catch-up.

#include "tests/acceptance/shop.hpp"

namespace harness {
namespace {

// Succeeds once a new row has gone through whichever daemons are running.
Verdict a_change_arrives(Database& source, Database& target) {
  source.run("INSERT INTO item SELECT max(id) + 1 FROM item");
  return eventually([&] { return same_tables(source, target); });
}

struct Daemons : OneTarget {
  Daemons() {
    source.run(kItems);
    mirror(source, target);
  }

  const Command capture_daemon = capture_command(source, {"run"});
  const Command apply_daemon = apply_command(target, {"run"});
};

TEST_F(Daemons, StopCleanlyOnSigtermAndSigintAndResumeWhereTheyWere) {
  for (const int signal : {SIGTERM, SIGINT}) {
    Process capture = capture_daemon.start();
    Process apply = apply_daemon.start();
    ASSERT_TRUE(a_change_arrives(source, target));
    EXPECT_TRUE(exits(capture.stop(signal), 0));
    EXPECT_TRUE(exits(apply.stop(signal), 0));
    source.run("UPDATE item SET stock = stock + 1");
  }
  EXPECT_EQ(refresh_count(target), 1);
  EXPECT_EQ(target.number("SELECT status FROM ibmsnap_subs_set"), 0);
}

TEST_F(Daemons, PickUpLaterRegistrationsMembersAndSets) {
  subscribe(source, target, {"--all", "--fixed-list"});
  const Process capture = capture_daemon.start();
  const Process apply = apply_daemon.start();
  ASSERT_TRUE(a_change_arrives(source, target));

  source.run(std::string(kSuppliers) + "CREATE TABLE till (id int PRIMARY KEY)");
  register_tables(source);
  subscribe(source, target, {"supplier"});
  subscribe(source, target, {"till"}, "tills");
  ASSERT_TRUE(eventually([&] { return same_tables(source, target); }));
  source.run("UPDATE supplier SET town = 'York'; INSERT INTO till VALUES (1)");
  EXPECT_TRUE(eventually([&] { return same_tables(source, target); }));
}

TEST_F(Daemons, OneOffCommandsWorkBesideThem) {
  const Process capture = capture_daemon.start();
  const Process apply = apply_daemon.start();
  ASSERT_TRUE(a_change_arrives(source, target));
  target.run("DELETE FROM item");
  apply_command(target, {"refresh", "--set", "main"}).must();
  EXPECT_TRUE(same_tables(source, target));
  EXPECT_TRUE(a_change_arrives(source, target));
}

TEST_F(Daemons, ASecondCaptureOnceSaysTryLaterAtOnce) {
  const Process capture = capture_daemon.start();
  catch_up(target);
  EXPECT_TRUE(exits(capture_command(source, {"run", "--once"}).run(5s), kTryLater));
}

TEST_F(Daemons, AStandbyCaptureTakesOverWhenTheFirstDies) {
  const Process apply = apply_daemon.start();
  Process first = capture_daemon.start();
  ASSERT_TRUE(a_change_arrives(source, target));
  Process standby = capture_daemon.start();
  ASSERT_TRUE(eventually([&] { return mentions(standby.log(), {"standby"}); }));

  first.stop(SIGKILL);
  EXPECT_TRUE(a_change_arrives(source, target));
  EXPECT_EQ(refresh_count(target), 1);
}

TEST_F(Daemons, AStandbyStopsCleanlyToo) {
  const Process capture = capture_daemon.start();
  const Process apply = apply_daemon.start();
  ASSERT_TRUE(a_change_arrives(source, target));
  for (const Command& daemon : {capture_daemon, apply_daemon}) {
    Process standby = daemon.start();
    ASSERT_TRUE(eventually([&] { return mentions(standby.log(), {"standby"}); }));
    EXPECT_TRUE(exits(standby.stop(), 0));
  }
  EXPECT_TRUE(a_change_arrives(source, target));
}

TEST_F(Daemons, CatchUpReturnsOnlyWithAllThatWasCommittedBefore) {
  const Process capture = capture_daemon.start();
  for (int round = 0; round < 5; ++round) {
    source.run("INSERT INTO item SELECT (SELECT max(id) FROM item) + generate_series(1, 1000)");
    catch_up(target);
    ASSERT_TRUE(same_tables(source, target));
  }
}

TEST_F(Daemons, CatchUpWithoutCaptureSaysTryLater) {
  source.run("DELETE FROM item");
  EXPECT_TRUE(exits(apply_command(target, {"run", "--once", "--catch-up", "--wait", "1"}).run(10s),
                    kTryLater, {"synchpoint-capture run"}));
}

TEST_F(Daemons, CatchUpFailsWhenTheRunningApplyCannotGetThere) {
  const Process capture = capture_daemon.start();
  const Process apply = apply_daemon.start();
  ASSERT_TRUE(a_change_arrives(source, target));
  target.run("DROP TABLE item");
  source.run("DELETE FROM item");
  EXPECT_TRUE(exits(apply_command(target, {"run", "--once", "--catch-up"}).run(), 1, {"item"}));
}

struct ApplyLock : EveryTarget {
  ApplyLock() {
    source.run(kItems);
    mirror(source, target);
  }
};
ON_ANY_ENGINE(ApplyLock);

TEST_P(ApplyLock, TurnsAwayASecondRunButNotCatchUpOrAnotherQualifier) {
  const Process capture = capture_command(source, {"run"}).start();
  const Process apply = apply_command(target, {"run"}).start();
  ASSERT_TRUE(a_change_arrives(source, target));
  EXPECT_TRUE(exits(apply_command(target, {"run", "--once"}).run(5s), kTryLater));

  source.run("UPDATE item SET stock = 0");
  catch_up(target);
  EXPECT_TRUE(same_tables(source, target));

  subscribe(source, target, {"item", "--into", "spare", "--qualifier", "night"}, "spares");
  apply_command(target, {"run", "--once", "--qualifier", "night"}).must();
  EXPECT_TRUE(same_rows(source, target, "item", {.target = "spare"}));
}

TEST_P(ApplyLock, PassesToAStandbyWhenTheFirstDies) {
  const Process capture = capture_command(source, {"run"}).start();
  Process first = apply_command(target, {"run"}).start();
  ASSERT_TRUE(a_change_arrives(source, target));
  Process standby = apply_command(target, {"run"}).start();
  ASSERT_TRUE(eventually([&] { return mentions(standby.log(), {"standby"}); }));

  first.stop(SIGKILL);
  EXPECT_TRUE(a_change_arrives(source, target));
  EXPECT_EQ(refresh_count(target), 1);
}

TEST_P(ApplyLock, CoversOneTargetDatabaseAndNotItsServer) {
  const Process capture = capture_command(source, {"run"}).start();
  const Process apply = apply_command(target, {"run"}).start();
  ASSERT_TRUE(a_change_arrives(source, target));
  Database neighbour(GetParam());
  subscribe(source, neighbour);
  apply_command(neighbour, {"run", "--once"}).must();
  EXPECT_TRUE(same_tables(source, neighbour));
}

}  // namespace
}  // namespace harness
