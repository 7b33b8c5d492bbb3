// Makes a test of each run of each variant of each scenario file.

#include <algorithm>
#include <set>

#include "tests/scenario/runner.hpp"

namespace harness::scenario {
namespace {

struct Performance {
  Path file;
  std::string variant;
  std::string run;
};

void PrintTo(const Performance& performance, std::ostream* stream) { *stream << performance.run; }

std::vector<Performance> all_performances() {
  std::set<Path> files;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(source_folder() / "tests/scenario")) {
    if (entry.path().extension() == ".sql") files.insert(entry.path());
  }
  std::vector<Performance> performances;
  for (const Path& file : files) {
    for (const std::string& variant : Words{""} + read_script(file).variants) {
      for (const std::string& run : read_script(file, variant).runs()) {
        performances.push_back({file, variant, run});
      }
    }
  }
  return performances;
}

// Such as cases_key_swap__one_cycle: a test's name takes only letters, digits and underscores.
std::string test_name(const testing::TestParamInfo<Performance>& info) {
  const auto& [file, variant, run] = info.param;
  std::string name = file.parent_path().filename().string() + "_" + file.stem().string() + "__" +
                     (variant.empty() ? "" : variant + "__") + run;
  std::replace(name.begin(), name.end(), '-', '_');
  return name;
}

using Scenario = testing::TestWithParam<Performance>;
INSTANTIATE_TEST_SUITE_P(, Scenario, testing::ValuesIn(all_performances()), test_name);

TEST_P(Scenario, Holds) { play(read_script(GetParam().file, GetParam().variant), GetParam().run); }

}  // namespace
}  // namespace harness::scenario
