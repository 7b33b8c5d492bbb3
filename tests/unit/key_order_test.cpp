#include "apply/write/net_effect.hpp"

#include <gtest/gtest.h>

#include "common/base/ranges.hpp"

namespace synchpoint::apply {
namespace {

Strings sorted(const std::vector<TypeKind>& kinds, const Strings& keys) {
  RowBatch batch(kinds.size());
  for (const std::string& key : keys) {
    for (const auto& part : split(key, '|')) batch.add(part);
  }
  const auto key = map_to(kinds, [](TypeKind kind) { return WrittenColumn{{.type = {kind}}}; });
  std::vector<Row> rows = map_to(batch, std::identity());
  sort_by_key(rows, key);
  return map_to(rows, [&](Row row) { return std::string(row.bytes(kinds.size())); });
}

TEST(KeyOrder, IntegersGoByTheirValue) {
  EXPECT_EQ(sorted({TypeKind::Integer}, {"10", "-2", "9", "-9223372036854775808", "0"}),
            (Strings{"-9223372036854775808", "-2", "0", "9", "10"}));
}

TEST(KeyOrder, LaterColumnsBreakTies) {
  EXPECT_EQ(
      sorted({TypeKind::Integer, TypeKind::Text}, {"2|a", "1|warehouse-b", "1|é", "1|warehouse-a"}),
      (Strings{"1warehouse-a", "1warehouse-b", "1é", "2a"}));
}

}  // namespace
}  // namespace synchpoint::apply
