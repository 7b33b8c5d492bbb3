// The main function of every test program. It adds the values "quick", "slow" and "rest" to
// --gtest_filter, by which CMake sorts the tests.

#include "tests/support/selection.hpp"

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  const std::string filter = GTEST_FLAG_GET(filter);
  if (filter == "quick" || filter == "slow" || filter == "rest") {
    GTEST_FLAG_SET(filter, harness::join(harness::test_names(filter), ":"));
  }
  return RUN_ALL_TESTS();
}
