#include "common/control/row_mapper.hpp"

#include <gtest/gtest.h>

namespace synchpoint {
namespace {

enum class Colour : char { Red = 'R', Blue = 'B' };

struct Banner {
  TableName table;
  Colour colour = Colour::Red;
  std::optional<Position> raised;
  bool is_torn = false;
  Strings words;
};

void banner_columns(RowMapper& column, Banner& banner) {
  column("owner", banner.table.schema);
  column("name", banner.table.table);
  column("colour", banner.colour);
  column("raised", banner.raised);
  column("torn", banner.is_torn);
  column(
      "words", banner.words, [](const Strings& words) { return join(words, " "); },
      [](const std::string& text) { return split(text, ' '); });
}

std::string spelt(const ControlTables::Assignments& values) {
  return join(values, ",",
              [](auto& each) { return each.column + "=" + each.value.text.value_or("NULL"); });
}

const Banner kBanner{{"a", "b"}, Colour::Blue, std::nullopt, true, {"x", "y"}};

TEST(RowMappers, ReadWhatTheyWrite) {
  const ControlTables::Assignments values = values_of(banner_columns, kBanner);
  EXPECT_EQ(spelt(values), "owner=a,name=b,colour=B,raised=NULL,torn=Y,words=x y");

  RowBatch rows(values.size());
  add_row(rows, map_to(values, &ControlTables::Assignment::value));
  Banner read{.raised = Position{1}};
  RowMapper mapper(rows[0]);
  banner_columns(mapper, read);
  EXPECT_EQ(spelt(values_of(banner_columns, read)), spelt(values));
}

TEST(RowMappers, WriteOnlyTheColumnsOfChosenFields) {
  EXPECT_EQ(spelt(values_of(banner_columns, kBanner, &Banner::words, &Banner::table)),
            "owner=a,name=b,words=x y");
}

TEST(Utf8, WhatIsNoneIsReplacedEvenAtTheEnd) {
  EXPECT_TRUE(is_utf8("caf\u00e9"));
  EXPECT_FALSE(is_utf8("caf\xe9"));
  EXPECT_EQ(as_utf8("\xff caf\u00e9 \xe2\x82"), "\uFFFD caf\u00e9 \uFFFD");
}

}  // namespace
}  // namespace synchpoint
