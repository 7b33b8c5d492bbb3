#include "common/base/timestamp.hpp"

#include "tests/unit/refusal.hpp"

namespace synchpoint {
namespace {

int64_t microseconds(std::string_view text) {
  return parse_timestamp(text).time_since_epoch().count();
}

TEST(Timestamps, CountFromTheUnixEpochInUtc) {
  EXPECT_EQ(microseconds("2001-09-09 01:46:40.000001"), 1'000'000'000'000'001);
  EXPECT_EQ(microseconds("1969-12-31 23:59:59.999999"), -1);
}

TEST(Timestamps, MakeTheRoundTrip) {
  for (const char* text : {"0001-01-01 00:00:00.000000", "1969-12-31 23:59:59.999999",
                           "2032-02-29 07:08:09.000100", "9999-12-31 23:59:59.999999"}) {
    EXPECT_EQ(to_string(parse_timestamp(text)), text);
  }
}

TEST(Timestamps, AreReadAsEachEngineSpellsThem) {
  EXPECT_EQ(microseconds("1970-01-01 00:00:01"), 1'000'000);
  EXPECT_EQ(microseconds("1970-01-01 00:00:01+00"), 1'000'000);
  EXPECT_EQ(microseconds("1970-01-01 00:00:01.25+00"), 1'250'000);
  EXPECT_EQ(microseconds("1970-01-01 00:00:01.250000000"), 1'250'000);
}

TEST(Timestamps, OtherTextIsRefused) {
  for (const char* text : {"", "infinity", "2031-05-06", "2031-05-06 07:08"}) {
    EXPECT_THROW(parse_timestamp(text), Failure) << text;
  }
}

TEST(Timestamp, ATypedOneIsInUtcUnlessItHasAnOffset) {
  const Timestamp noon = parse_timestamp("2030-01-31 12:00:00");
  for (const char* typed :
       {"2030-01-31 12:00", " 2030-01-31t12:00:00.000z ", "2030-01-31 12:00:00 UTC",
        "2030-01-31 17:45+05:45", "2030-01-31T07:00:00-05", "2030-01-31 13:00 +0100"})
    EXPECT_EQ(parse_typed_time(typed), noon) << typed;
  EXPECT_EQ(parse_typed_time("2030-01-31"), noon - std::chrono::hours(12));
  for (const char* typed : {"", "noon", "2030-02-30", "2030-13-01", "2030-01-31 24:00",
                            "31.01.2030", "2030-01-31 12:00 CET"})
    EXPECT_EQ(parse_typed_time(typed), std::nullopt) << typed;
}

}  // namespace
}  // namespace synchpoint
