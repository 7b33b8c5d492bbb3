#include "common/control/row_scope.hpp"

#include <gtest/gtest.h>

#include "common/engines/postgresql/partition_bounds.hpp"

namespace synchpoint {
namespace {

RowScope from(int value) { return {{.column_id = 1, .from = std::to_string(value)}}; }

TEST(PartitionBounds, ARangeOfSeveralColumnsIncludesItsUpperEnd) {
  EXPECT_EQ(capture::parse_bounds(2, "FOR VALUES FROM ('-5') TO (MAXVALUE)"),
            (ColumnBounds{.column_id = 2, .from = "-5"}));
  EXPECT_EQ(capture::parse_bounds(2, "FOR VALUES FROM (1, 'a') TO (3, 'b')"),
            (ColumnBounds{.column_id = 2, .from = "1", .to = "3", .includes_to = true}));
}

TEST(PartitionBounds, AListKeepsItsNull) {
  EXPECT_EQ(capture::parse_bounds(1, "FOR VALUES IN ('it''s', NULL, true)"),
            (ColumnBounds{.column_id = 1, .listed = {"it's", "t"}, .includes_null = true}));
}

TEST(PartitionBounds, AHashOrADefaultPartitionHasNone) {
  EXPECT_FALSE(capture::parse_bounds(1, "FOR VALUES WITH (modulus 2, remainder 0)"));
  EXPECT_FALSE(capture::parse_bounds(1, "DEFAULT"));
}

TEST(ReloadScopes, ServeOnlyACopyThatHasHadEveryWholeReload) {
  ReloadScopes scopes;
  scopes.add(Position{7}, {from(1)}, Position{5});
  scopes.add(Position{9}, {from(2)}, Position{7});
  EXPECT_EQ(scopes.after(Position{5}), (std::vector{from(1), from(2)}));
  EXPECT_EQ(scopes.after(Position{7}), std::vector<RowScope>{from(2)});
  EXPECT_TRUE(scopes.after(Position{4}).empty());
  scopes.add(Position{11}, {from(3), RowScope()}, Position{9});
  EXPECT_TRUE(scopes.after(Position{9}).empty());
}

TEST(ReloadScopes, ThoseThatAreForgottenCountAsWhole) {
  ReloadScopes scopes;
  for (int at = 1; at <= 101; ++at) scopes.add(Position{at}, {from(at)}, Position{at - 1});
  EXPECT_TRUE(scopes.after(Position{0}).empty());
  EXPECT_EQ(scopes.after(Position{1}).size(), 100);
}

}  // namespace
}  // namespace synchpoint
