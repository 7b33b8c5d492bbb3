#include "tests/support/selection.hpp"

#include <cstdlib>
#include <map>
#include <set>

namespace harness {
namespace {

std::map<std::string, Quick>& choices() {
  static std::map<std::string, Quick> by_name;
  return by_name;
}

// "Suite.Test/parameter"
std::string full_name(const testing::TestInfo& test) {
  return std::string(test.test_suite_name()) + "." + test.name();
}

std::string before(char mark, const std::string& name) { return name.substr(0, name.find(mark)); }

size_t turn_of(const std::string& name, size_t count) {
  return std::hash<std::string>()(name) % count;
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

std::vector<Engine> engines_to_try() {
  if (full_run()) return {kEngines.begin(), kEngines.end()};
  const std::string name = full_name(*testing::UnitTest::GetInstance()->current_test_info());
  return {kEngines.at(turn_of(name, kEngines.size()))};
}

bool in_quick_run(const std::string& name, Quick choice) {
  return choices().emplace(name, choice).second;
}

Words test_names(bool quick) {
  Words names;
  std::set<std::string> known;
  for (const auto& [test, variants] : variants_by_test()) {
    for (const std::string& variant : variants) {
      Quick choice = Quick::EveryParameter;
      for (const std::string& name : {before('.', test), test, variant}) {
        known.insert(name);
        if (choices().contains(name)) choice = choices().at(name);
      }
      const bool its_turn = variant == variants[turn_of(test, variants.size())];
      const bool chosen =
          choice == Quick::EveryParameter || (choice == Quick::OneParameter && its_turn);
      if (chosen == quick) names.push_back(variant);
    }
  }
  for (const auto& [name, choice] : choices()) {
    require(Verdict(known.contains(name)) << name << " is marked, but is no test or suite");
  }
  return names;
}

}  // namespace harness
