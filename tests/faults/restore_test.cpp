// Either end goes back to a backup. A target ahead of its source may hold the only copy of the
// lost transactions, so it is left alone until the DBA asks for a refresh.

#include "tests/faults/ledger.hpp"

namespace harness {
namespace {

void expect_a_stop_until_refresh(Database& source, Database& target) {
  const std::string only_copy = contents(target);
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_TRUE(exits(try_replicate(source, target), 1, {"synchpoint-apply refresh"}));
    ASSERT_EQ(contents(target), only_copy);
  }
  apply_command(target, {"refresh", "--set", "main"}).must();
  post(source);
  replicate(source, target);
  EXPECT_TRUE(equal_after(2, source, target));
}

struct SourceFromFiles : testing::Test {
  SourceFromFiles() {
    create_ledger(source);
    mirror(source, target);
    server.back_up();
    source.disconnect();
    post(source, 5);
    replicate(source, target);
    server.restore();
    source.disconnect();
  }

  // Each in a commit of Capture's own, and unlike any that was lost.
  void write_another_history(int transactions) {
    for (int i = 0; i < transactions; ++i) {
      source.run("INSERT INTO entry VALUES (9, 0)");
      capture_once(source);
    }
  }

  Server server;
  Database source{server};
  Database target{Engine::Sqlite};
};

SLOW_SUITE(SourceFromFiles);

TEST_F(SourceFromFiles, StopsASetThatIsAheadOfIt) { expect_a_stop_until_refresh(source, target); }

TEST_F(SourceFromFiles, StopsTheSetThoughItHasReissuedItsPositions) {
  write_another_history(8);
  ASSERT_GT(source.number("SELECT max_commitseq FROM asn.ibmsnap_restart"),
            target.number("SELECT synchpoint FROM ibmsnap_subs_set"));
  expect_a_stop_until_refresh(source, target);
}

TEST_F(SourceFromFiles, StopsTheSetThoughAColdStartFollowed) {
  write_another_history(8);
  capture_command(source, {"run", "--once", "--cold"}).must();
  expect_a_stop_until_refresh(source, target);
}

struct SourceFromDump : MirroredLedger {
  void restore_and_start_cold() {
    source.restore();
    post(source, 1);
    require(exits(capture_command(source, {"run", "--once"}).run(), 1, {"run --cold"}));
    capture_command(source, {"run", "--once", "--cold"}).must();
  }
};

SLOW(SourceFromDump, StopsASetThatIsAheadOfIt);
TEST_F(SourceFromDump, StopsASetThatIsAheadOfIt) {
  source.back_up();
  post(source, 5);
  replicate(source, target);
  restore_and_start_cold();
  expect_a_stop_until_refresh(source, target);
}

TEST_F(SourceFromDump, RefreshesASetThatHasNothingToLose) {
  post(source);
  source.back_up();
  restore_and_start_cold();
  replicate(source, target);
  post(source);
  replicate(source, target);
  EXPECT_TRUE(equal_after(2, source, target));
}

struct RestoredTarget : LedgerOnEveryTarget {};
ON_ANY_ENGINE(RestoredTarget);

TEST_P(RestoredTarget, CatchesUpWithoutAReloadWhileItsChangesAreKept) {
  target.back_up();
  post(source);
  replicate(source, target);
  target.restore();
  post(source);
  replicate(source, target);
  EXPECT_TRUE(equal_without_reload(source, target));
}

}  // namespace
}  // namespace harness
