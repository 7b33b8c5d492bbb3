#include "capture/run/commit_pace.hpp"

#include <gtest/gtest.h>

namespace synchpoint::capture {
namespace {

struct Pacing : testing::Test {
  // The interval after five seconds of such a load.
  Duration under(int64_t transactions_a_second, Duration check_time = {}) {
    for (int commit = 0; commit < 250; ++commit)
      pace.note_commit(now += Duration(20), transactions_a_second / 50, check_time);
    return pace.interval();
  }

  CommitPace pace{Duration(10)};
  Clock::time_point now;
};

TEST_F(Pacing, SlowsWithTheLoadAndRecovers) {
  EXPECT_EQ(under(500), Duration(10));
  EXPECT_EQ(under(5000), Duration(50));
  EXPECT_EQ(under(100'000), Duration(100));
  EXPECT_EQ(under(0), Duration(10));
}

TEST_F(Pacing, SlowsForACostlyCatalogueButNotForOneSlowLook) {
  under(50);
  pace.note_commit(now, 1, Duration(500));
  EXPECT_EQ(pace.interval(), Duration(10));
  EXPECT_EQ(under(50, Duration(8)), Duration(80));
  EXPECT_EQ(under(50, Duration(500)), CommitPace::kLongest);
}

TEST_F(Pacing, IsNeverQuickerThanAskedFor) {
  pace = CommitPace(Duration(2000));
  EXPECT_EQ(under(100'000), Duration(2000));
}

}  // namespace
}  // namespace synchpoint::capture
