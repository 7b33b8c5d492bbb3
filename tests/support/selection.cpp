#include "tests/support/selection.hpp"

#include <cstdlib>
#include <map>
#include <set>

namespace harness {
namespace {

std::set<std::pair<std::string, Mark>>& marks() {
  static std::set<std::pair<std::string, Mark>> all;
  return all;
}

// "Suite.Test/parameter"
std::string full_name(const testing::TestInfo& test) {
  return std::string(test.test_suite_name()) + "." + test.name();
}

std::string before(char mark, const std::string& name) { return name.substr(0, name.find(mark)); }

// The choice follows from the test's name, so that the suite as a whole tries every engine. Work at
// a PostgreSQL server costs most, and its code is what most other tests run, so it is chosen least.
size_t choose(const std::string& test, const Words& options) {
  std::vector<size_t> lots;
  for (size_t index = 0; index < options.size(); ++index) {
    const std::string& name = options[index];
    lots.insert(lots.end(),
                name.find("postgresql") != std::string::npos ? 1
                : name.ends_with("sqlite")                   ? 4
                                                             : 2,
                index);
  }
  return lots[std::hash<std::string>()(test) % lots.size()];
}

std::string tier_of(const std::string& variant, bool is_chosen) {
  bool runs = true;
  bool is_slow = false;
  for (const std::string& name : {before('.', variant), before('/', variant), variant}) {
    if (marks().contains({name, Mark::EveryParameter})) runs = true;
    if (marks().contains({name, Mark::OneParameter})) runs = is_chosen;
    if (marks().contains({name, Mark::OnlyFull})) runs = false;
    is_slow = is_slow || marks().contains({name, Mark::Slow});
  }
  return !runs ? "rest" : is_slow ? "slow" : "quick";
}

// Each test's name without its parameter, with all the names that it has with one.
std::map<std::string, Words> variants_by_test() {
  std::map<std::string, Words> variants;
  const testing::UnitTest& program = *testing::UnitTest::GetInstance();
  for (int i = 0; i < program.total_test_suite_count(); ++i) {
    const testing::TestSuite& suite = *program.GetTestSuite(i);
    for (int j = 0; j < suite.total_test_count(); ++j) {
      const std::string name = full_name(*suite.GetTestInfo(j));
      variants[before('/', name)].push_back(name);
    }
  }
  return variants;
}

}  // namespace

bool full_run() { return std::getenv("SYNCHPOINT_TEST_FULL") != nullptr; }

bool distributed_run() { return std::getenv("SYNCHPOINT_TEST_DISTRIBUTION") != nullptr; }

std::vector<Engine> engines_to_try() {
  if (full_run()) return {kEngines.begin(), kEngines.end()};
  const std::string name = full_name(*testing::UnitTest::GetInstance()->current_test_info());
  Words names;
  for (const Engine engine : kEngines) names.push_back(engine_name(engine));
  return {kEngines.at(choose(name, names))};
}

bool mark(const std::string& name, Mark how) { return marks().emplace(name, how).second; }

Words test_names(const std::string& tier) {
  Words names;
  std::set<std::string> known;
  for (const auto& [test, variants] : variants_by_test()) {
    const std::string& chosen = variants[choose(test, variants)];
    for (const std::string& variant : variants) {
      known.insert({before('.', test), test, variant});
      if (tier_of(variant, variant == chosen) == tier) names.push_back(variant);
    }
  }
  for (const auto& [name, how] : marks()) {
    require(Verdict(known.contains(name)) << name << " is marked, but is no test or suite");
  }
  return names;
}

}  // namespace harness
