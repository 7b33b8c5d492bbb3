// Makes a test of each run of each variant of each scenario file, from each source that it is for.

#include <algorithm>
#include <set>

#include "tests/scenario/runner.hpp"
#include "tests/support/selection.hpp"

namespace harness::scenario {
namespace {

struct Performance {
  Path file;
  Engine source;
  std::string variant;
  std::string run;
};

void PrintTo(const Performance& performance, std::ostream* stream) { *stream << performance.run; }

Path scenario_folder() { return source_folder() / "tests/scenario"; }

// The file's first folder says which.
std::vector<Engine> sources_of(const Path& file) {
  const Path folder = *file.lexically_relative(scenario_folder()).begin();
  if (folder == "portable") return {Engine::MariaDb, Engine::Sqlite};
  if (folder == "mariadb") return {Engine::MariaDb};
  return {folder == "sqlite" ? Engine::Sqlite : Engine::Postgres};
}

// Such as cases_key_swap__one_cycle: a test's name takes only letters, digits and underscores.
std::string name_of(const Performance& performance) {
  const auto& [file, source, variant, run] = performance;
  std::string name = file.lexically_relative(scenario_folder()).replace_extension().string() + "__";
  if (sources_of(file).size() > 1) name += "from_" + engine_name(source) + "__";
  name += (variant.empty() ? "" : variant + "__") + run;
  std::replace_if(
      name.begin(), name.end(), [](char c) { return c == '-' || c == '/'; }, '_');
  return name;
}

std::vector<Performance> all_performances() {
  std::set<Path> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(scenario_folder())) {
    if (entry.path().extension() == ".sql") files.insert(entry.path());
  }
  std::vector<Performance> performances;
  for (const Path& file : files) {
    for (const Engine source : sources_of(file)) {
      for (const std::string& variant :
           Words{""} + read_script(file, engine_name(source)).variants) {
        const Script script = read_script(file, engine_name(source), variant);
        for (const std::string& run : script.runs()) {
          performances.push_back({file, source, variant, run});
          const std::string name = "Scenario.Holds/" + name_of(performances.back());
          if (!script.is_usual(run)) mark(name, Mark::OnlyFull);
          if (script.is_slow(run)) mark(name, Mark::Slow);
        }
      }
    }
  }
  return performances;
}

using Scenario = testing::TestWithParam<Performance>;
INSTANTIATE_TEST_SUITE_P(, Scenario, testing::ValuesIn(all_performances()),
                         [](const auto& each) { return name_of(each.param); });

TEST_P(Scenario, Holds) {
  // The list of tests is the same whichever server stands for MariaDB.
  const auto& [file, source, variant, run] = GetParam();
  const bool mysql = source == Engine::MariaDb && on_mysql();
  const Script script = read_script(file, mysql ? "mysql" : engine_name(source), variant);
  if (!script.suits_its_source()) GTEST_SKIP() << "not for " << script.flavour;
  if (clickhouse_shards() > 0 && !script.suits_clickhouse()) GTEST_SKIP() << "not for ClickHouse";
  play(script, run);
}

}  // namespace
}  // namespace harness::scenario
