#include <gtest/gtest.h>

#include "apply/engines/clickhouse/dialect.hpp"
#include "apply/engines/clickhouse/row_binary.hpp"
#include "apply/model/array_text.hpp"
#include "common/db/common_types.hpp"

namespace synchpoint::apply::clickhouse {
namespace {

std::string encoded(Field value, std::string_view type) {
  std::string bytes;
  append_field(value, Type(type), bytes);
  std::string digits;
  append_hex(bytes, digits);
  return digits;
}

bool fits(const ColumnType& source, std::string_view type, std::string_view value) {
  return !rule_between(source, Type(type)).value().objection(value);
}

TEST(RowBinary, HasEachTypesOwnBytes) {
  EXPECT_EQ(encoded("-2", "Nullable(Int16)"), "00feff");
  EXPECT_EQ(encoded(std::nullopt, "Nullable(Int16)"), "01");
  EXPECT_EQ(encoded("-1.5", "Decimal(9, 2)"), "6affffff");
  EXPECT_EQ(encoded("-1", "Decimal(38, 0)"), std::string(32, 'f'));
  EXPECT_EQ(encoded("1969-12-31", "Date32"), "ffffffff");
  EXPECT_EQ(encoded("1969-12-31 23:59:59.5+00", "DateTime64(3, 'UTC')"), "0cfeffffffffffff");
  EXPECT_EQ(encoded("00112233-4455-6677-8899-aabbccddeeff", "UUID"),
            "7766554433221100ffeeddccbbaa9988");
  EXPECT_EQ(encoded("{1,NULL}", "Variant(Array(Nullable(Int8)))"), "0002000101");
  EXPECT_EQ(encoded(std::nullopt, "Variant(Array(Nullable(Int8)))"), "ff");
  EXPECT_EQ(encoded(std::string(128, 'a'), "LowCardinality(String)").substr(0, 6), "800161");
}

TEST(ColumnarRules, RefuseWhatTheServerWouldAlter) {
  const ColumnType date = common_type(TypeKind::Date);
  EXPECT_TRUE(fits(date, "Date32", "2299-12-31"));
  for (const char* day : {"1899-12-31", "2300-01-01", "infinity", "2000-01-01 BC"})
    EXPECT_FALSE(fits(date, "Date32", day)) << day;
  EXPECT_FALSE(fits(integer_type(8), "Int32", "4294967297"));
  EXPECT_FALSE(fits(integer_type(2), "UInt64", "-1"));
  EXPECT_FALSE(fits(decimal_type(9, 3), "Decimal(9, 2)", "1.239"));
  EXPECT_FALSE(fits(decimal_type(9, 2), "Decimal(9, 2)", "NaN"));
  EXPECT_FALSE(fits(common_type(TypeKind::DateTime), "DateTime", "2030-01-01 00:00:00.5"));
  const ColumnType numbers = other_type("integer[]", "_int4");
  EXPECT_TRUE(fits(numbers, "Array(Int8)", "{1,2}"));
  for (const char* array : {"{1,NULL}", "{300}", "{{1},{2}}", "[0:1]={1,2}"})
    EXPECT_FALSE(fits(numbers, "Array(Int8)", array)) << array;
}

TEST(ArrayText, TellsNullFromItsName) {
  EXPECT_EQ(array_elements("{}"), ArrayElements());
  EXPECT_EQ(array_elements(R"({NULL,"NULL","","a\"b,\\}",c})"),
            (ArrayElements{std::nullopt, "NULL", "", "a\"b,\\}", "c"}));
}

TEST(SortingKey, IsCutOnlyAtItsOwnCommas) {
  EXPECT_EQ(sorted_columns("f(a, b), `c, (d`, Id"), (Strings{"f(a,b)", "c, (d", "Id"}));
  EXPECT_EQ(standard_names(R"(`a\`"b`, 'it\'s')"), R"("a`""b", 'it''s')");
}

}  // namespace
}  // namespace synchpoint::apply::clickhouse
