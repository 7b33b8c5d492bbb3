#include "common/base/table_finder.hpp"
#include "tests/unit/refusal.hpp"

namespace synchpoint {
namespace {

using testing::HasSubstr;

const TableFinder kFinder({{"public", "orders"},
                           {"public", "Orders"},
                           {"public", "Order Lines"},
                           {"sales", "orders"},
                           {"sales", "leads"},
                           {"Old.Sales", "leads"}},
                          {"public"});

std::string found(std::string_view typed) { return to_string(kFinder.require(typed, "table", "")); }

std::string selected(const TableSelection& selection) {
  return join(kFinder.select(selection, "table", ""), " ",
              [](const TableName& name) { return to_string(name); });
}

TEST(Names, WhatIsSpeltIsReadBackTheSame) {
  for (const char* name :
       {"plain_1", "Mixed", "1st", "a.b", "a,b", " a ", "\"", "a\"\"b", "größe"}) {
    const auto parts = parse_names(to_string(TableName{name, name}), '.');
    ASSERT_EQ(parts.size(), 2U) << name;
    EXPECT_EQ(parts[0].folded(), name);
    EXPECT_EQ(parts[1].folded(), name);
  }
}

TEST(Names, MalformedOnesAreRefused) {
  for (const char* text : {"", " ", "a.", ".a", "a..b", "\"a", "\"a\"b", "\"\"", "\"a\"\""}) {
    EXPECT_THROW(parse_names(text, '.'), UsageError) << text;
  }
}

TEST(Names, AreFoundAsSqlWouldFindThem) {
  EXPECT_EQ(found("Orders"), "public.orders");
  EXPECT_EQ(found("\"Orders\""), "public.\"Orders\"");
  EXPECT_EQ(found("SALES . orders"), "sales.orders");
  EXPECT_EQ(found("\"Old.Sales\".leads"), "\"Old.Sales\".leads");
}

TEST(Names, AreFoundThoughTheShellAteTheirQuotes) {
  EXPECT_EQ(found("Order Lines"), "public.\"Order Lines\"");
}

TEST(Names, ADoubtfulOneIsRefusedWithTheChoices) {
  EXPECT_THAT(refusal([] { found("leads"); }), HasSubstr("sales.leads or \"Old.Sales\".leads"));
  EXPECT_THAT(refusal([] { found("sales.laeds"); }), HasSubstr("Did you mean sales.leads?"));
  EXPECT_THAT(refusal([] { found("a.b.c"); }), HasSubstr("SCHEMA.TABLE"));
}

TEST(Names, AnUnusedOneFitsItsLimitInWholeCharacters) {
  EXPECT_EQ(unused_name("orders", 63, {"other"}), "orders");
  EXPECT_EQ(unused_name("orders", 6, {"orders", "orde_2"}), "orde_3");
  EXPECT_EQ(unused_name("ééé", 5, {}), "éé");
  EXPECT_EQ(unused_name("ééé", 5, {"éé"}), "é_2");
}

TEST(Patterns, LetterCaseCountsOnlyWithinQuotes) {
  EXPECT_TRUE(matches_pattern({"Sales", "TMP_1"}, "sales.tmp_?"));
  EXPECT_FALSE(matches_pattern({"Sales", "TMP_1"}, "\"tmp_*\""));
  EXPECT_FALSE(matches_pattern({"public", "tmp_1"}, "sales.*"));
  EXPECT_TRUE(matches_pattern({"public", "a[1]"}, "a[1]"));
}

TEST(Patterns, ASelectionHasEachTableOnceAndNoneThatIsExcluded) {
  EXPECT_EQ(selected({.tables = {"sales.leads"}, .match = {"sales.*"}}),
            "sales.leads sales.orders");
  EXPECT_EQ(selected({.all = true, .exclude = {"order*", "sales.*"}}), "\"Old.Sales\".leads");
}

TEST(Patterns, SelectingNothingIsRefused) {
  EXPECT_THAT(refusal([] { selected({.match = {"tmp_*"}}); }), HasSubstr("tmp_*"));
  EXPECT_THROW(selected({.all = true, .exclude = {"*"}}), UsageError);
}

}  // namespace
}  // namespace synchpoint
