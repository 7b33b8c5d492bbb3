#include "apply/model/spelling.hpp"

#include <gtest/gtest.h>

namespace synchpoint::apply {
namespace {

bool same(Spelling spelling, std::string_view a, std::string_view b) {
  std::string first;
  std::string second;
  append_respelt(spelling, a, first);
  append_respelt(spelling, b, second);
  return first == second;
}

TEST(Spelling, OfNumbersDropsOnlyZerosThatMeanNothing) {
  EXPECT_TRUE(same(Spelling::Number, "5", "005.000"));
  EXPECT_TRUE(same(Spelling::Number, "0", "-0.0"));
  EXPECT_TRUE(same(Spelling::Number, "0.5", "00.50"));
  EXPECT_FALSE(same(Spelling::Number, "10", "1"));
  EXPECT_FALSE(same(Spelling::Number, "100.0", "10.00"));
  EXPECT_FALSE(same(Spelling::Number, "1.5e10", "1.5e1"));
}

TEST(Spelling, OfFloatsKeepsEveryBitOfTheirPrecision) {
  EXPECT_TRUE(same(Spelling::Double, "0.1", "1.00000000000000005551e-01"));
  EXPECT_TRUE(same(Spelling::Double, "-Infinity", "-Inf"));
  EXPECT_FALSE(same(Spelling::Double, "0.1", "0.10000000000000002"));
  EXPECT_FALSE(same(Spelling::Double, "1", "1x"));
  EXPECT_TRUE(same(Spelling::Single, "0.1", "0.10000000149011612"));
  EXPECT_FALSE(same(Spelling::Single, "0.1", "0.10000001"));
  EXPECT_TRUE(same(Spelling::Rounded, "1.10", "1.10000000000000008882e+00"));
  EXPECT_FALSE(same(Spelling::Rounded, "1.1", "1.10000000000001"));
}

TEST(Spelling, OfMomentsKeepsEveryMicrosecondAndTheEra) {
  EXPECT_TRUE(same(Spelling::Moment, "2030-01-10", "2030-01-10 00:00:00.000000"));
  EXPECT_TRUE(same(Spelling::Moment, "2030-01-10 10:20:30.5+00", "2030-01-10 10:20:30.500+00:00"));
  EXPECT_TRUE(same(Spelling::Moment, "0044-03-15 00:00:00+00 BC", "0044-03-15 BC"));
  EXPECT_FALSE(same(Spelling::Moment, "0044-03-15 BC", "0044-03-15"));
  EXPECT_FALSE(same(Spelling::Moment, "10:20:30", "10:20:03"));
  EXPECT_FALSE(same(Spelling::Moment, "2030-01-10 10:20:30+00", "2030-01-10 10:20:30+01"));
}

TEST(Spelling, OfTextAndTruthIsOtherwiseExact) {
  EXPECT_TRUE(same(Spelling::Padded, "a  ", "a"));
  EXPECT_FALSE(same(Spelling::Padded, " a", "a"));
  EXPECT_FALSE(same(Spelling::Exact, "a ", "a"));
  EXPECT_TRUE(same(Spelling::Truth, "t", "1"));
  EXPECT_FALSE(same(Spelling::Truth, "t", "2"));
}

}  // namespace
}  // namespace synchpoint::apply
