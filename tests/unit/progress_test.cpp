#include "common/base/progress.hpp"

#include <gtest/gtest.h>

namespace synchpoint {
namespace {

using std::chrono::seconds;

TEST(Progress, GivesRowsRateAndTimeLeft) {
  EXPECT_EQ(describe_progress(1200, 5000, seconds(3)),
            "1200 of about 5000 rows, 400 rows/s, 10 s left");
  EXPECT_EQ(describe_progress(100, 1900, seconds(10)),
            "100 of about 1900 rows, 10 rows/s, 3 min left");
  EXPECT_EQ(describe_progress(10, 4510, seconds(10)),
            "10 of about 4510 rows, 1 rows/s, 1 h 15 min left");
}

TEST(Progress, PromisesNoEndBeyondItsEstimate) {
  EXPECT_EQ(describe_progress(600, 500, seconds(2)), "600 rows, 300 rows/s, more than expected");
}

}  // namespace
}  // namespace synchpoint
