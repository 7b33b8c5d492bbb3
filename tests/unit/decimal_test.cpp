#include "apply/replica/decimal.hpp"

#include <gtest/gtest.h>

namespace synchpoint::apply {
namespace {

TEST(Decimals, AddADifferenceExactly) {
  EXPECT_EQ(add_difference("10", "7", "10"), "7");
  EXPECT_EQ(add_difference("0.1", "0.2", "0"), "0.3");
  EXPECT_EQ(add_difference("1", "0.25", "2"), "-0.75");
  EXPECT_EQ(add_difference("-1.50", "-1", "-2.5"), "0.00");
  EXPECT_EQ(add_difference("99999999999999999999", "99999999999999999999", "-99999999999999999999"),
            "299999999999999999997");
  EXPECT_EQ(add_difference("-9", "-9", "9"), "-27");
}

TEST(Decimals, AreOnlyDigits) {
  for (const char* other : {"NaN", "1e5", "", "-", "1.2.3"})
    EXPECT_EQ(add_difference("1", other, "1"), std::nullopt) << other;
}

}  // namespace
}  // namespace synchpoint::apply
