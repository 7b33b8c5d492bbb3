// Random transactions leave equal targets, though these have constraints and columns of their own.

#include "tests/property/workload.hpp"
#include "tests/support/harness.hpp"

namespace harness {
namespace {

constexpr int kRounds = 12;
constexpr int kMostTransactionsPerRound = 40;

class Trial {
 public:
  explicit Trial(Engine engine) : target(engine) { workload_.commit_transactions(30); }

  void run(const Url& target_url) {
    for (int round = 0; round < rounds(kRounds); ++round) {
      SCOPED_TRACE("round " + std::to_string(round));
      const long last_born = source.number("SELECT nextval('birth')");
      if (has_local_columns_) {
        target.run("UPDATE team SET local = born; UPDATE player SET local = born");
      }
      workload_.commit_transactions(dice_.between(1, kMostTransactionsPerRound));
      replicate(source, target_url);
      ASSERT_TRUE(same_tables(source, target));
      if (has_local_columns_) expect_local_values_up_to(last_born);
    }
    EXPECT_EQ(refresh_count(target), 1);
  }

  // Each round spoils the target behind changes in flight, and mends it in another way.
  void run_with_drift() {
    const Process capture = capture_command(source, {"run"}).start();
    const Words all_rows = {"--source-where", "1 = 1", "--target-where", "1 = 1"};
    const std::vector<Words> ways = {{"--mode", "differential"},
                                     {"--mode", "differential-log"},
                                     all_rows,
                                     all_rows + Words{"--mode", "differential"}};
    for (const Words& way : ways) {
      SCOPED_TRACE(join(way, " "));
      workload_.commit_transactions(kMostTransactionsPerRound);
      catch_up(target);
      workload_.commit_transactions(dice_.between(1, 8));
      EXPECT_TRUE(exits(validate_command(target).run(), 0));

      const std::string remainder = std::to_string(dice_.between(0, 2));
      target.run("DELETE FROM team WHERE id % 3 = " + remainder +
                 "; UPDATE team SET born = -born WHERE id % 2 = 0;"
                 "UPDATE player SET id = id + 1000 WHERE id % 3 = " +
                 remainder + "; DELETE FROM tally");
      refresh_command(target, Words{"tally", "--later"} + all_rows).must();
      for (const char* table : {"team", "player", "step"})
        refresh_command(target, Words{table, "--later"} + way).must();
      catch_up(target);
      ASSERT_TRUE(same_tables(source, target));
    }
  }

  void create_copies() {
    Workload::create_copies(target);
    has_local_columns_ = true;
  }

  Database source;
  Database target;

 private:
  // A row that was only ever updated keeps what the target's own column held.
  void expect_local_values_up_to(long last_born) {
    for (const std::string table : {"team", "player"}) {
      EXPECT_EQ(target.text("SELECT id, born, local FROM " + table + " WHERE born < " +
                            std::to_string(last_born) + " AND coalesce(local, 0) <> born"),
                "")
          << "these rows of " << table << " (id, born, local) lost their local value";
    }
  }

  Dice dice_;
  Workload workload_{source, dice_};
  bool has_local_columns_ = false;
};

struct RandomTransactions : testing::TestWithParam<Engine> {
  Trial trial{GetParam()};
};
ON_ANY_ENGINE(RandomTransactions);

SLOW(RandomTransactions, LeaveCreatedTablesEqual);
TEST_P(RandomTransactions, LeaveCreatedTablesEqual) {
  mirror(trial.source, trial.target);
  trial.run(trial.target);
}

SLOW(RandomTransactions, InFlightMisleadNeitherValidationNorAnyRefresh);
TEST_P(RandomTransactions, InFlightMisleadNeitherValidationNorAnyRefresh) {
  mirror(trial.source, trial.target);
  trial.run_with_drift();
}

SLOW(RandomTransactions, LeaveTablesWithConstraintsAndLocalColumnsEqual);
TEST_P(RandomTransactions, LeaveTablesWithConstraintsAndLocalColumnsEqual) {
  trial.create_copies();
  mirror(trial.source, trial.target);
  trial.run(trial.target);
}

SLOW(RandomTransactions, LeaveThemEqualWhenACommitCountCutsTheCycles);
TEST_P(RandomTransactions, LeaveThemEqualWhenACommitCountCutsTheCycles) {
  trial.create_copies();
  mirror(trial.source, trial.target);
  trial.target.run("UPDATE " + trial.target.control("subs_set") + " SET commit_count = 3");
  trial.run(trial.target);
}

SLOW(RandomTransactionsWithoutSuperuser, LeaveTablesWithLiveForeignKeysEqual);
// Such a role cannot switch foreign keys off, so they check and cascade as Apply writes.
TEST(RandomTransactionsWithoutSuperuser, LeaveTablesWithLiveForeignKeysEqual) {
  Trial trial(Engine::Postgres);
  Database& target = trial.target;
  const std::string login = target.create_user();
  target.run("ALTER DATABASE " + target.name() + " OWNER TO " + login);
  target.run("GRANT CREATE ON SCHEMA public TO " + login + "; SET ROLE " + login);
  trial.create_copies();
  target.run("RESET ROLE");
  mirror(trial.source, target.url(login));
  trial.run(target.url(login));
}

}  // namespace
}  // namespace harness
