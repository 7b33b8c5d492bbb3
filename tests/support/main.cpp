// The main function of every test program. It adds two values of --gtest_filter, by which CMake
// sorts the tests: "quick", and "rest" for those that only the full run has.

#include "tests/support/selection.hpp"

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  const std::string filter = GTEST_FLAG_GET(filter);
  if (filter == "quick" || filter == "rest") {
    GTEST_FLAG_SET(filter, harness::join(harness::test_names(filter == "quick"), ":"));
  }
  return RUN_ALL_TESTS();
}
