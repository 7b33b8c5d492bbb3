// The first load of a large table goes on after a kill, though its rows have moved meanwhile.

#include "tests/support/harness.hpp"
#include "tests/support/lingering.hpp"

namespace harness {
namespace {

// Few rows on many pages, in four parts.
constexpr long kRows = 13000;

struct ResumedLoad : EveryTarget {
  void create(const std::string& key) {
    source.run(
        "CREATE TABLE dock (id int PRIMARY KEY, crates int); INSERT INTO dock VALUES (1, 13000);"
        "CREATE TABLE crate (id int " +
        key +
        ", label char(200), weight int) WITH (fillfactor = 10, autovacuum_enabled = off);"
        "INSERT INTO crate SELECT g, md5(g::text), 0 FROM generate_series(1, 13000) g");
    register_tables(source);
    subscribe(source, target);
    capture_once(source);
  }

  void interrupt_after_a_part() {
    const Command once = apply_command(target, {"run", "--once", "--jobs", "1"});
    ASSERT_TRUE(exits(run_when_free(once.with_fault("refresh-after-part:kill")), kKilled));
    EXPECT_EQ(target.count("crate") + target.count("dock"), 0);
  }

  // Rows leave their pages for earlier and later ones, and some change their keys.
  void stir(int salt) {
    const std::string some = " WHERE id % 50 = " + std::to_string(salt);
    source.run("DELETE FROM crate WHERE id % 900 < 12");
    source.run("VACUUM crate");
    source.run("WITH moved AS (DELETE FROM crate" + some +
               " RETURNING *) INSERT INTO crate SELECT id, label, weight + 1 FROM moved;"
               "UPDATE crate SET id = -id WHERE id % 1000 = 20 + " +
               std::to_string(salt) +
               ";"
               "INSERT INTO crate VALUES (20000 + " +
               std::to_string(salt) +
               ", 'late', 0); UPDATE dock SET crates = (SELECT count(*) FROM crate)");
  }

  // Marks the rows that the stage holds now. A row that is copied again loses its mark.
  long mark_staged_rows() {
    for (const std::string& table : target.tables()) {
      if (table.find("ibmsnap_stage") == std::string::npos || target.columns(table).size() != 3)
        continue;
      target.run("UPDATE " + table + " SET weight = -1");
      return target.count(table);
    }
    return 0;
  }

  Result finish() {
    const Result first =
        run_when_free(apply_command(target, {"run", "--once", "--log-level", "info"}));
    replicate(source, target);
    EXPECT_EQ(refresh_count(target), 1);
    EXPECT_EQ(target.count(target.control("load_parts")), 0);
    EXPECT_FALSE(mentions(join(target.tables(), " "), {"ibmsnap_stage"}));
    return first;
  }
};
ON_ANY_ENGINE(ResumedLoad);

SLOW_SUITE(ResumedLoad);

TEST_P(ResumedLoad, DoesNotCopyAFinishedPartAgain) {
  create("PRIMARY KEY");
  interrupt_after_a_part();
  const long finished = mark_staged_rows();
  EXPECT_EQ(finished,
            target.number("SELECT sum(rows_copied) FROM " + target.control("load_parts")));
  EXPECT_GT(finished, 1000);
  EXPECT_TRUE(exits(finish(), 0, {"resuming the copy"}));
  EXPECT_EQ(target.count("crate WHERE weight = -1"), finished);
  EXPECT_EQ(target.count("crate"), kRows);
}

TEST_P(ResumedLoad, EndsExactAfterSeveralInterruptionsAmidChanges) {
  create("PRIMARY KEY");
  for (int salt = 1; salt <= 2; ++salt) {
    interrupt_after_a_part();
    stir(salt);
    capture_command(source, {"run", "--once"}).must();
  }
  Process apply =
      apply_command(target, {"run", "--once"}).with_fault("refresh-after-snapshot:stop").start();
  apply.wait_until_frozen();
  stir(3);
  EXPECT_TRUE(exits(apply.stop(SIGCONT), kTryLater));
  EXPECT_EQ(target.count("crate") + target.count("dock"), 0);
  replicate(source, target);
  EXPECT_TRUE(same_tables(source, target));
  EXPECT_EQ(target.number("SELECT sum(set_reworked) FROM " + target.control("applytrail")), 0);
}

TEST_P(ResumedLoad, StartsOverIfTheTableWasRewritten) {
  create("PRIMARY KEY");
  interrupt_after_a_part();
  source.run("CREATE INDEX shuffled ON crate (label); CLUSTER crate USING shuffled");
  EXPECT_TRUE(mentions(finish().err, {"starts over"}));
  EXPECT_TRUE(same_tables(source, target));
}

TEST_P(ResumedLoad, StartsOverIfTheSourceHasForgottenIt) {
  create("PRIMARY KEY");
  interrupt_after_a_part();
  mark_staged_rows();
  source.run(
      "DELETE FROM asn.ibmsnap_signal WHERE signal_subtype = 'TRACER'");  // as a restore would
  EXPECT_TRUE(mentions(finish().err, {"starts over"}));
  EXPECT_TRUE(same_tables(source, target));
}

TEST_P(ResumedLoad, WithoutAKeyGoesOnIfNothingHasChanged) {
  create("");
  interrupt_after_a_part();
  EXPECT_TRUE(exits(finish(), 0, {"resuming the copy"}));
  EXPECT_TRUE(same_tables(source, target));
}

TEST_P(ResumedLoad, WithoutAKeyStartsOverIfAChangeTurnsUpLater) {
  create("");
  interrupt_after_a_part();
  stir(1);
  const Command once = apply_command(target, {"run", "--once", "--log-level", "info"});
  ASSERT_TRUE(eventually([&] { return exits(once.run(), kTryLater, {"resuming the copy"}); }));
  replicate(source, target);
  EXPECT_TRUE(same_tables(source, target));
}

}  // namespace
}  // namespace harness
