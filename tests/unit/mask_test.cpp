#include "apply/model/mask.hpp"

#include <gtest/gtest.h>

#include <set>

#include "common/db/common_types.hpp"

namespace synchpoint::apply {
namespace {

std::string masked(std::string_view rule, TypeKind kind, std::string_view value) {
  set_mask_key("a key that is long enough");
  return std::string(Masker().apply(Mask::parse(rule), common_type(kind), value).value_or("NULL"));
}

TEST(Mask, AHashOfIntegersKeepsThemApartAndWithinTheirType) {
  set_mask_key("a key that is long enough");
  Masker masker;
  const auto hash = [&masker](int64_t number) {
    return parse_integer(
               masker.apply({Mask::Rule::Hash}, integer_type(8), std::to_string(number)).value())
        .value();
  };
  std::set<int64_t> seen;
  int unmoved = 0;
  for (int64_t number = 0; number <= INT16_MAX; ++number) {
    seen.insert(hash(number));
    unmoved += hash(number) == number ? 1 : 0;
  }
  EXPECT_EQ(seen.size(), INT16_MAX + 1U);
  EXPECT_EQ(*seen.rbegin(), INT16_MAX);
  EXPECT_LT(unmoved, 10);
  for (const int64_t number : {INT16_MAX + 1, INT32_MAX}) {
    EXPECT_GT(hash(number), INT16_MAX);
    EXPECT_LE(hash(number), INT32_MAX);
  }
  EXPECT_GT(hash(INT64_MAX), INT32_MAX);
  EXPECT_LT(hash(INT64_MIN), INT32_MIN);
  EXPECT_GE(hash(-1), INT16_MIN);
}

// Targets have stored these, so they can never change. They are HMAC-SHA-256 of "tann" and "mann".
TEST(Mask, HashesAreThoseThatTheManualSpecifies) {
  EXPECT_EQ(masked("hash", TypeKind::Text, "ann"), "090d1cf89a13f96124128704c8a7b08e");
  EXPECT_EQ(masked("email", TypeKind::Text, "ann"), "0645c845c31d605bf04f4f0a@example.invalid");
}

TEST(Mask, AUuidStaysOneAndJoinsItsText) {
  const std::string uuid = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11";
  const std::string hash = masked("hash", TypeKind::Uuid, uuid);
  EXPECT_EQ(hash, masked("hash", TypeKind::Text, uuid));
  EXPECT_EQ(hash.substr(13, 2), "-4");
  EXPECT_NE(hash, uuid);
}

TEST(Mask, TheLastDigitsAreNeverAllThereIs) {
  EXPECT_EQ(masked("last-digits", TypeKind::Text, "+44 (20) 7946-0018"), "+** (**) ****-0018");
  EXPECT_EQ(masked("last-digits:2", TypeKind::Text, "é1x234y"), "****34*");
  EXPECT_EQ(masked("last-digits", TypeKind::Text, "1234"), "****");
  EXPECT_EQ(masked("last-digits", TypeKind::Integer, "-990012"), "12");
  EXPECT_EQ(masked("last-digits", TypeKind::Integer, "1234"), "0");
}

TEST(Mask, AMonthHasNothingElseOfItsValue) {
  EXPECT_EQ(masked("month", TypeKind::Instant, "2030-01-31 23:59:59.5+00"),
            "2030-01-01 00:00:00+00");
  EXPECT_EQ(masked("month", TypeKind::Date, "0044-03-15 BC"), "0044-03-01 BC");
  EXPECT_EQ(masked("month", TypeKind::Date, "-infinity"), "-infinity");
  EXPECT_EQ(masked("month", TypeKind::Date, "0000-00-00"), "0000-00-00");
  EXPECT_EQ(masked("month", TypeKind::Text, "2030-01-31, Ann's birthday"), "2030-01-01");
  EXPECT_EQ(masked("month", TypeKind::Text, "Ann, to infinity"), "NULL");
}

}  // namespace
}  // namespace synchpoint::apply
