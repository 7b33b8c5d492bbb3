// After random transactions, a history gives back each earlier state and takes back each one.

#include "tests/property/workload.hpp"
#include "tests/support/questions.hpp"

namespace harness {
namespace {

const Words kWorkloadTables{"team", "player", "step", "tally"};

struct RandomQuestions : testing::TestWithParam<Engine> {
  Database source;
  Database target{or_clickhouse(GetParam())};
  Dice dice;
};
ON_EVERY_ENGINE(RandomQuestions);

TEST_P(RandomQuestions, AsOfGivesEachEarlierState) {
  Workload workload(source, dice);
  workload.commit_transactions(30);
  keep_histories(source, target);
  Words times;
  for (int round = 0; round < rounds(15); ++round) {
    workload.commit_transactions(dice.between(5, 30));
    if (round == 1) source.run("TRUNCATE tally; INSERT INTO tally VALUES (1, 1), (1, 1)");
    for (const std::string& table : kWorkloadTables)
      source.run("CREATE TABLE at" + std::to_string(round) + "_" + table + " AS TABLE " + table);
    times.push_back(moment(source));
    if (round % 4 == 2) refresh_command(target, {"--later"}).must();
    if (round % 2 == 0) replicate(source, target);
  }
  workload.commit_transactions(10);
  replicate(source, target);
  for (size_t round = 0; round < times.size(); ++round) {
    const std::string prefix = "at" + std::to_string(round);
    question(target, "as-of", {"--at", times[round], "--into", prefix}).must();
    for (const std::string& table : kWorkloadTables)
      EXPECT_TRUE(same_rows(source, target, prefix + "_" + table));
  }
}

TEST_P(RandomQuestions, UndoTakesBackOneTransactionAfterAnother) {
  Workload workload(source, dice);
  workload.commit_transactions(60);
  keep_histories(source, target);
  std::vector<std::pair<std::string, std::string>> steps;  // a position, and the rows before it
  for (int round = 0; round < rounds(45); ++round) {
    const std::string before = all_rows(source);
    workload.commit_transactions(1);
    if (all_rows(source) == before) continue;
    replicate(source, target);
    steps.emplace_back(last_position(target), before);
  }
  ASSERT_GT(steps.size(), 3U);
  for (; !steps.empty(); steps.pop_back()) {
    const std::string script =
        question(target, "undo", {"--position", steps.back().first}).must().out;
    ASSERT_TRUE(exits(run_script(source, script), 0)) << script;
    ASSERT_EQ(all_rows(source), steps.back().second) << script;
  }
}

SLOW(RandomQuestions, UndoPutsBackValuesOfEveryType);
TEST_P(RandomQuestions, UndoPutsBackValuesOfEveryType) {
  if (clickhouse_shards() > 0) GTEST_SKIP() << "it does not hold them all";
  source.run(read_file(source_folder() / "tests/property/values.sql"));
  source.run("SELECT setseed(" + std::to_string(dice.seed()) + " / 4294967296.0)");
  if (GetParam() != Engine::Postgres) source.run("DROP VIEW draw.extremes");
  std::string accident;
  for (const Row& view : source.run("SELECT viewname FROM pg_views WHERE schemaname = 'draw'")) {
    const std::string table = to_text(view);
    const std::string list = "(" + join(source.columns("draw." + table), ", ") + ")";
    source.run("CREATE TABLE " + table + " (id serial PRIMARY KEY, LIKE draw." + table + ")");
    const std::string insert = "INSERT INTO " + table + list + " SELECT * FROM draw." + table + ";";
    for (int row = 0; row < 20; ++row) source.run(insert);
    accident += insert + "DELETE FROM " + table + " WHERE id < 10; UPDATE " + table + " SET " +
                list + " = (SELECT * FROM draw." + table + " WHERE id > 0) WHERE id < 20;";
  }
  keep_histories(source, target);
  const std::string before = all_rows(source);
  source.run(accident);
  replicate(source, target);
  const std::string script =
      question(target, "undo", {"--position", last_position(target)}).must().out;
  ASSERT_TRUE(exits(run_script(source, script), 0));
  EXPECT_EQ(all_rows(source), before);
}

}  // namespace
}  // namespace harness
