// One broken registration or set does not stop the others.

#include "tests/faults/ledger.hpp"

namespace harness {
namespace {

// Sets run in the order of their names, so the sound one lies between two that may break.
struct Isolation : testing::Test {
  explicit Isolation(Engine engine = Engine::Postgres) : source(engine) {
    create_ledger(source);
    register_tables(source);
    subscribe(source, target, {"entry"}, "a_entries");
    subscribe(source, target, {"account"}, "b_accounts");
    subscribe(source, target, {"entry", "--into", "spare"}, "c_spares");
    replicate(source, target);
  }

  void expect_only_entries_to_stop() {
    const std::string entries = "SELECT * FROM entry ORDER BY 1, 2";
    const std::string before = target.text(entries);
    for (int round = 0; round < 2; ++round) {
      post(source);
      capture_command(source, {"run", "--once"}).must();
      EXPECT_TRUE(exits(apply_command(target, {"run", "--once"}).run(), 1, {"entry", "register"}));
      EXPECT_TRUE(same_rows(source, target, "account"));
      EXPECT_EQ(target.text(entries), before);
    }
    EXPECT_EQ(source.text("SELECT state FROM " + source.control("register") +
                          " WHERE source_table = 'entry'"),
              "S");
  }

  void expect_register_to_mend_it() {
    register_tables(source, {"entry"});
    replicate(source, target);
    post(source);
    replicate(source, target);
    EXPECT_TRUE(same_tables(source, target));
    EXPECT_TRUE(same_rows(source, target, "entry", {.target = "spare"}));
  }

  Database source;
  Database target{Engine::Sqlite};
};

// Where a CD table is a table, and no view.
struct IsolationOnMariadb : Isolation {
  IsolationOnMariadb() : Isolation(Engine::MariaDb) {}
};

SLOW(Isolation, ADroppedCdTableStopsOnlyItsOwnSets);
TEST_F(Isolation, ADroppedCdTableStopsOnlyItsOwnSets) {
  source.run("DROP VIEW " + cd_table(source, "entry"));
  expect_only_entries_to_stop();
  expect_register_to_mend_it();
}

SLOW(IsolationOnMariadb, ACdTableThatRefusesRowsStopsOnlyItsOwnSets);
TEST_F(IsolationOnMariadb, ACdTableThatRefusesRowsStopsOnlyItsOwnSets) {
  const std::string alter = "ALTER TABLE " + cd_table(source, "entry");
  source.run("DELETE FROM " + cd_table(source, "entry"));
  source.run(alter + " ADD CONSTRAINT never CHECK (ibmsnap_commitseq < 0)");
  expect_only_entries_to_stop();
  source.run(alter + " DROP CONSTRAINT never");
  expect_register_to_mend_it();
}

TEST_F(Isolation, ADaemonServesTheOtherSetsAndTakesUpOneThatIsMended) {
  target.run("ALTER TABLE spare RENAME TO mislaid");
  const Process capture = capture_command(source, {"run"}).start();
  const Process apply = apply_command(target, {"run"}).start();
  for (int round = 0; round < 3; ++round) ASSERT_TRUE(a_posting_arrives(source, target));
  ASSERT_TRUE(eventually([&] { return target.count("ibmsnap_subs_set WHERE status = -1") == 1; }));

  target.run("ALTER TABLE mislaid RENAME TO spare");
  EXPECT_TRUE(eventually([&] { return same_rows(source, target, "entry", {.target = "spare"}); }));
}

TEST_F(Isolation, ASourceThatIsDownStopsOnlyItsOwnSets) {
  Server server;
  Database other(server);
  other.run("CREATE TABLE till (id int PRIMARY KEY)");
  register_tables(other);
  subscribe(other, target, {"till"}, "a_tills");
  replicate(other, target);
  server.crash();

  post(source);
  capture_once(source);
  EXPECT_TRUE(exits(apply_command(target, {"run", "--once"}).run(), kTryLater, {other.name()}));
  EXPECT_TRUE(same_tables(source, target));
}

}  // namespace
}  // namespace harness
