#include "apply/model/value_rule.hpp"

#include <gtest/gtest.h>

namespace synchpoint::apply {
namespace {

using Form = ValueRule::Form;

const ColumnType kText{TypeKind::Text};
const ColumnType kNumeric{TypeKind::Decimal};
const ColumnType kBigint{TypeKind::Integer, 8};
const ColumnType kDouble{TypeKind::Float, 8};

ValueRule rule(const ColumnType& source, const ColumnType& target) {
  return rule_by_kind(source, target).value();
}

void expect_verdicts(const ValueRule& judge, const Strings& held, const Strings& refused) {
  for (const std::string& value : held) EXPECT_EQ(judge.objection(value), std::nullopt) << value;
  for (const std::string& value : refused) EXPECT_NE(judge.objection(value), std::nullopt) << value;
}

std::optional<std::string> converted(Form form, Field value) {
  RowBatch batch(1);
  ValueRule{.form = form}.convert(value, batch);
  return std::optional<std::string>(batch[0][0]);
}

TEST(ValueRules, ATypeAtLeastAsWideNeedsNoCheck) {
  EXPECT_TRUE(rule({TypeKind::Integer, 4}, kBigint).takes_all_as_is());
  EXPECT_TRUE(rule(kBigint, {TypeKind::Decimal, 19, 0}).takes_all_as_is());
  EXPECT_TRUE(rule({TypeKind::Text, 5}, {TypeKind::Text, 5}).takes_all_as_is());
  EXPECT_TRUE(rule({TypeKind::Uuid}, {TypeKind::Text, 36}).takes_all_as_is());
  EXPECT_TRUE(rule(kBigint, {TypeKind::Decimal, 18, 0}).narrows());
}

TEST(ValueRules, ATypeOfAnotherKindHasNone) {
  EXPECT_FALSE(rule_by_kind(kText, kBigint));
  EXPECT_FALSE(rule_by_kind(kDouble, kNumeric));
  EXPECT_FALSE(rule_by_kind({TypeKind::Binary}, kText));
  EXPECT_FALSE(rule_by_kind({TypeKind::DateTime}, {TypeKind::Date}));
}

TEST(ValueRules, AnIntegerHoldsItsRangeAndNoFraction) {
  expect_verdicts(rule(kNumeric, {TypeKind::Integer, 2}), {"-32768", "0", "32767"},
                  {"-32769", "32768", "1.5", "NaN", "99999999999999999999"});
  EXPECT_EQ(integer_range(3, true).most, 16777215);
  EXPECT_EQ(integer_range(8).least, INT64_MIN);
}

TEST(ValueRules, ADecimalCountsOnlyTheDigitsThatMeanSomething) {
  expect_verdicts(rule(kNumeric, {TypeKind::Decimal, 4, 2}), {"-99.99", "0.5000", "10"},
                  {"100", "-100.0", "0.001"});
}

TEST(ValueRules, AFloatTakesNothingThatItWouldRound) {
  expect_verdicts(rule(kDouble, {TypeKind::Float, 4}), {"0.1", "16777216", "1e+38"},
                  {"16777217", "0.123456789", "1e+39", "1e-60"});
  expect_verdicts(rule(kNumeric, kDouble), {"123456789012345", "0.000100", "0"},
                  {"9007199254740993", "1" + std::string(400, '0')});
}

TEST(ValueRules, TextIsMeasuredInCharactersAndBinaryInBytes) {
  expect_verdicts(rule(kText, {TypeKind::Text, 2}), {"", "😀😀"}, {"abc", "ab "});
  expect_verdicts({.form = Form::Bytes, .max_bytes = 2}, {"\\x", "\\x0102"}, {"\\x010203"});
}

TEST(ValueRules, APaddedColumnTakesNoTrailingBlankThatMeansSomething) {
  const ColumnType padded{.kind = TypeKind::Text, .size = 3, .blank_padded = true};
  expect_verdicts(rule(kText, padded), {" a"}, {"a "});
  expect_verdicts(rule(padded, padded), {"a  "}, {});
}

TEST(ValueRules, ATimeKeepsEveryDigitOfItsFraction) {
  expect_verdicts(rule({TypeKind::Instant, {}, 6}, {TypeKind::DateTime, {}, 3}),
                  {"2031-05-06 07:08:09+00", "2031-05-06 07:08:09.123+00"},
                  {"2031-05-06 07:08:09.1234+00"});
}

TEST(ValueRules, CommonYearsExcludeInfinityAndOtherEras) {
  expect_verdicts({.finite = true, .common_years = true}, {"0001-01-01", "9999-12-31"},
                  {"10000-01-01", "0044-03-15 BC", "infinity", "-infinity"});
}

TEST(ValueRules, TextThatAColumnWouldTurnIntoANumberIsRefused) {
  expect_verdicts({.no_number = true}, {"", "1a", "nan", "2031-05-06"},
                  {"007", " 1.10 ", "+1e3", "1e999"});
}

TEST(ValueRules, NullIsRefusedOnlyByNotNull) {
  EXPECT_EQ(rule(kText, {TypeKind::Text, 1}).objection(std::nullopt), std::nullopt);
  EXPECT_NE(ValueRule{.not_null = true}.objection(std::nullopt), std::nullopt);
}

TEST(ValueRules, ConversionGivesTheTargetsSpelling) {
  EXPECT_EQ(converted(Form::Digit, "t"), "1");
  EXPECT_EQ(converted(Form::Digit, "f"), "0");
  EXPECT_EQ(converted(Form::Digit, std::nullopt), std::nullopt);
  EXPECT_EQ(converted(Form::Bytes, "\\x00ff5c"), std::string("\0\xff\\", 3));
  EXPECT_EQ(converted(Form::Bytes, "\\x"), "");
  EXPECT_EQ(converted(Form::WithoutZone, "2031-05-06 07:08:09+00"), "2031-05-06 07:08:09");
  EXPECT_EQ(converted(Form::FullZone, "2031-05-06 07:08:09+00"), "2031-05-06 07:08:09+00:00");
  EXPECT_EQ(converted(Form::FullZone, "infinity"), "infinity");
}

}  // namespace
}  // namespace synchpoint::apply
