#include "apply/replica/unit_finder.hpp"

#include <gtest/gtest.h>

#include <set>

namespace synchpoint::apply {
namespace {

using namespace std::chrono_literals;

struct Units : testing::Test {
  int64_t after(std::chrono::microseconds pause, int64_t span = 1) {
    now += pause;
    return finder.unit_of(++number, span, now);
  }
  UnitFinder finder;
  Timestamp now = Timestamp() + 24h;
  int64_t number = 0;
};

TEST_F(Units, EndAtARealPauseOrABoundary) {
  EXPECT_EQ(after(0ms), 1);
  EXPECT_EQ(after(900ms), 1);
  EXPECT_EQ(after(1100ms), 3);
  EXPECT_EQ(after(0ms, 4), 4);
  EXPECT_EQ(after(-1h, 4), 5) << "the clock was set back";
}

TEST_F(Units, OutlastALongStatement) {
  for (int row = 0; row < 200'000; ++row) after(0ms);
  EXPECT_EQ(after(4s), 1);
}

TEST_F(Units, StayShortForAWriterThatNeverRests) {
  std::set<int64_t> units;
  for (int tenth = 0; tenth < 36'000; ++tenth) units.insert(after(100ms));
  EXPECT_GE(units.size(), 110);
}

TEST_F(Units, AreNotCutWithinABulkLoad) {
  for (int row = 0; row < 100'000; ++row) ASSERT_EQ(after(1ms), 1);
}

}  // namespace
}  // namespace synchpoint::apply
