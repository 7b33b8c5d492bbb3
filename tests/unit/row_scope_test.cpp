#include "common/control/row_scope.hpp"

#include <gtest/gtest.h>

#include "common/engines/mariadb/partitions.hpp"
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

capture::PartitionBounds ranges_by(const std::string& expression, TypeKind kind,
                                   const Strings& limits) {
  Registration table;
  table.columns.push_back({.id = 4, .name = "At", .type = {kind}});
  std::vector<capture::PartitionText> partitions;
  for (const std::string& limit : limits)
    partitions.push_back({fmt::format("P{}", partitions.size()), "RANGE", expression, limit});
  return capture::parse_partitions(partitions, table);
}

TEST(MariadbPartitions, AFunctionOfATimeIsTurnedRound) {
  EXPECT_EQ(ranges_by("to_days(`at`)", TypeKind::Date, {"741443"}).at("p0").to, "2030-01-01");
  EXPECT_EQ(ranges_by("year(`at`)", TypeKind::DateTime, {"2030"}).at("p0").to,
            "2030-01-01 00:00:00");
  EXPECT_EQ(ranges_by("unix_timestamp(`at`)", TypeKind::Instant, {"61"}).at("p0").to,
            "1970-01-01 00:01:01+00");
  EXPECT_TRUE(ranges_by("month(`at`)", TypeKind::Date, {"6"}).empty());
  EXPECT_TRUE(ranges_by("`at` DIV 10", TypeKind::Integer, {"6"}).empty());
}

TEST(MariadbPartitions, TheNextRangeTakesOverFromOneThatIsDropped) {
  using Edit = capture::PartitionEdit;
  capture::PartitionBounds known =
      ranges_by("`at`", TypeKind::Integer, {"-5", "5", "9", "MAXVALUE"});
  EXPECT_EQ((Edit{Edit::Kind::Drop, {"p1"}}.apply_to(known)),
            (std::vector<RowScope>{{{.column_id = 4, .from = "-5", .to = "5"}}}));
  EXPECT_EQ(known.at("p2").from, "-5");
  Edit{Edit::Kind::Drop, {"p3"}}.apply_to(known);
  EXPECT_EQ(known.at("p0").from, "");
  // Its successor could be any of the others.
  EXPECT_TRUE((Edit{Edit::Kind::Drop, {"new"}}.apply_to(known).empty()));
  EXPECT_TRUE(known.empty());
}

}  // namespace
}  // namespace synchpoint
