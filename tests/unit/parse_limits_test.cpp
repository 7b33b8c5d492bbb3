// Text of any depth, and results of any shape, give an error and no crash.

#include <gtest/gtest.h>

#include "apply/replica/decimal.hpp"
#include "common/base/error.hpp"
#include "common/base/json.hpp"
#include "common/db/values.hpp"

namespace synchpoint {
namespace {

constexpr size_t kDeep = 300'000;

TEST(ParseLimits, DeepJsonIsRefused) {
  const std::string deep = std::string(kDeep, '[') + std::string(kDeep, ']');
  EXPECT_THROW(parse_json<nlohmann::ordered_json>(R"({"a":)" + deep + R"(,"b":1})"),
               nlohmann::json::exception);
  EXPECT_TRUE(try_parse_json(deep).is_discarded());
  EXPECT_EQ(parse_json(R"(["\")" + deep + R"("])").at(0), '"' + deep);
}

TEST(ParseLimits, ARunOfSignsIsNoNumber) {
  EXPECT_EQ(apply::add_difference(std::string(kDeep, '-') + "1", "1", "1"), std::nullopt);
}

TEST(ParseLimits, AMissingRowOrColumnThrows) {
  RowBatch rows(2);
  EXPECT_THROW(rows[0], Failure);
  EXPECT_THROW(rows[rows.size() - 1], Failure);
  add_row(rows, {"a", std::nullopt, "c", "d"});
  EXPECT_EQ(rows[1][1], "d");
  EXPECT_THROW(rows[2], Failure);
  EXPECT_THROW(rows[0][2], Failure);
  EXPECT_THROW(rows[0].from(3)[0], Failure);
  EXPECT_THROW(rows[0].bytes(3), Failure);
  EXPECT_THROW(RowBatch(3).add_row(rows[0]), Failure);
  EXPECT_THROW(Row()[0], Failure);
  Fields fields(rows[0].from(1));
  EXPECT_EQ(fields.optional(&Fields::text), std::nullopt);
  EXPECT_THROW(fields.text(), Failure);
}

}  // namespace
}  // namespace synchpoint
