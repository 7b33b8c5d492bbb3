#include "apply/model/syntax.hpp"

#include <gtest/gtest.h>

#include "apply/model/json_text.hpp"
#include "apply/model/spelling.hpp"

namespace synchpoint::apply {
namespace {

void expect_verdicts(const Syntax& syntax, const Strings& taken, const Strings& refused) {
  for (const std::string& text : taken) EXPECT_EQ(syntax.objection(text), std::nullopt) << text;
  for (const std::string& text : refused) EXPECT_TRUE(syntax.objection(text)) << text;
}

TEST(Syntax, TakesOnlyWhatTheServerWouldKeep) {
  using Form = Syntax::Kind;
  const std::string digits = "0123456789abcdef0123456789abcdef";
  expect_verdicts({Form::Truth}, {"0", "1"}, {"2", "-1", "t", ""});
  expect_verdicts({Form::Whole}, {"0", "18446744073709551615"},
                  {"-1", "18446744073709551616", "1.0"});
  expect_verdicts({Form::Year}, {"0", "1901", "2155"}, {"69", "1900", "2156"});
  expect_verdicts({Form::Clock}, {"-838:59:59", "01:02:03.5"}, {"1 day", "01:60:00", "01:02"});
  expect_verdicts({Form::Uuid, 32}, {digits},
                  {to_upper(digits), digits + "0", "01234567-89ab-cdef-0123-456789abcdef"});
  expect_verdicts({Form::Bits, 3}, {"1", "101"}, {"", "1010", "2"});
  expect_verdicts({Form::Label, 0, {"a", "b"}}, {"a"}, {"A", "a ", "1", ""});
  expect_verdicts({Form::LabelSet, 0, {"a", "b"}}, {"", "b,a"}, {"a,a", "c"});
  expect_verdicts({Form::AsciiCapitals}, {"Ann", "é"}, {"É"});
  expect_verdicts({Form::CommonCapitals}, {"É", "Ж"}, {"İ"});
}

TEST(JsonText, IsSpeltAsJsonbPrintsIt) {
  EXPECT_EQ(as_jsonb(R"({"bb":1.50,"c":[ 1e2,"\u00e9\n" ],"a":null})", JsonNumbers::Exact),
            R"({"a": null, "c": [100, "é\n"], "bb": 1.50})");
  EXPECT_EQ(as_jsonb("[1.50, 2.0]", JsonNumbers::Shortest), "[1.5, 2]");
}

TEST(JsonText, IsRefusedIfAValueWouldBeLost) {
  for (const char* text : {R"({"a": 1, "a": 2})", R"("\u0000")", "{", ""})
    EXPECT_EQ(as_jsonb(text, JsonNumbers::Exact), std::nullopt) << text;
  EXPECT_TRUE(as_jsonb("0.12345678901234567890123", JsonNumbers::Exact));
  EXPECT_FALSE(as_jsonb("0.12345678901234567890123", JsonNumbers::Doubles));
  EXPECT_TRUE(is_json(R"({"a": 1, "a": 2})"));
}

TEST(Spelling, CanDoWithoutAnExponent) {
  EXPECT_EQ(without_exponent("1.5e-3"), "0.0015");
  EXPECT_EQ(without_exponent("-1.25E+3"), "-1250");
  EXPECT_EQ(without_exponent("eleven"), "eleven");
}

}  // namespace
}  // namespace synchpoint::apply
