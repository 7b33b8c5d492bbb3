// Members that are copied whole in each due cycle, without Capture.

#include "tests/acceptance/shop.hpp"

namespace harness {
namespace {

struct RefreshOnly : EveryTarget {
  RefreshOnly() {
    source.run(std::string(kItems) +
               "CREATE VIEW scarce AS SELECT name, stock FROM item WHERE stock < 15");
  }

  void expect_copies() {
    EXPECT_TRUE(same_rows(source, target, "item"));
    const std::string rows = "SELECT * FROM scarce ORDER BY name";
    EXPECT_EQ(target.text(rows), source.text(rows));
  }

  const Command once = apply_command(target, {"run", "--once"});
};
ON_ANY_ENGINE(RefreshOnly);

TEST_P(RefreshOnly, NeedsNothingButSelect) {
  const std::string user = source.create_user();
  source.run(
      "CREATE MATERIALIZED VIEW total AS SELECT sum(stock) FROM item; GRANT SELECT ON item, "
      "scarce, total TO " +
      user + "; REVOKE TEMPORARY ON DATABASE " + source.name() + " FROM public");
  subscribe(source.url(user), target, {"--all", "--refresh-only"});
  EXPECT_EQ(once.must().err, "");
  expect_copies();
  EXPECT_EQ(target.text("SELECT * FROM total"), "30");

  source.run("UPDATE item SET stock = 1");
  EXPECT_TRUE(exits(validate_command(target).run(), 3));
  catch_up(target);
  expect_copies();
  target.run("DELETE FROM item WHERE id = 1");
  EXPECT_TRUE(exits(refresh_command(target, {"item", "--mode", "differential-log"}).run(), 0,
                    {"1 inserted, 0 updated"}));
  EXPECT_TRUE(exits(validate_command(target).run(), 0));
  apply_command(target, {"unsubscribe", "--set", "main"}).must();
  EXPECT_TRUE(untouched(source));
}

SLOW(RefreshOnly, SharesASetWithMembersThatMirror);
TEST_P(RefreshOnly, SharesASetWithMembersThatMirror) {
  subscribe(source, target, {"scarce", "--refresh-only"});
  register_tables(source);
  EXPECT_TRUE(exits(subscribe_command(source, target, {"scarce"}).run(), 2, {"--refresh-only"}));
  mirror(source, target);
  source.run("UPDATE item SET stock = 2");
  replicate(source, target);
  expect_copies();
  EXPECT_EQ(source.text("SELECT source_table FROM asn.ibmsnap_pruncntl"), "item");
  EXPECT_TRUE(exits(validate_command(target).run(), 0, {"scarce: skipped"}));
  EXPECT_TRUE(exits(subscribe_command(source, target, {"item", "--refresh-only"}).run(), 2,
                    {"Unsubscribe"}));

  apply_command(target, {"unsubscribe", "--set", "main", "item"}).must();
  EXPECT_EQ(source.count("asn.ibmsnap_prune_set"), 0);
  subscribe(source, target, {"item", "--replace"});
  source.run("UPDATE item SET stock = 3");
  replicate(source, target);
  expect_copies();
}

TEST_P(RefreshOnly, FollowsItsSourcesColumnsAndStopsWithoutIt) {
  subscribe(source, target, {"--all", "--refresh-only"});
  once.must();
  source.run("DROP VIEW scarce");
  EXPECT_TRUE(exits(once.run(), 1, {"scarce", "unsubscribe"}));
  source.run("CREATE VIEW scarce AS SELECT id, stock * 1.5 AS stock FROM item");
  EXPECT_TRUE(exits(validate_command(target).run(), kTryLater, {"scarce", "schema change"}));
  for (int round = 0; round < 3; ++round) once.must();
  EXPECT_EQ(target.text("SELECT * FROM scarce ORDER BY id"), "15.0|1\n30.0|2");
  EXPECT_EQ(target.count(target.control("applytrail") + " WHERE apperrm LIKE '%was dropped%'"), 1);
}

TEST_P(RefreshOnly, IsCopiedByADaemonAtItsIntervalUnlessParked) {
  subscribe(source, target, {"--all", "--refresh-only"});
  const Process apply = apply_command(target, {"run"}).start();
  ASSERT_TRUE(eventually([&] { return target.count("scarce") == 1; }));
  apply_command(target, {"park", "--set", "main", "item"}).must();
  source.run("UPDATE item SET stock = 1");
  EXPECT_TRUE(throughout(500ms, [&] { return target.count("scarce") == 1; }));
  target.run("UPDATE " + target.control("subs_set") + " SET recopy_seconds = 1");
  EXPECT_TRUE(eventually([&] { return target.count("scarce") == 2; }));
  EXPECT_EQ(target.number("SELECT sum(stock) FROM item"), 30);
  apply_command(target, {"resume", "--set", "main"}).must();
  EXPECT_TRUE(eventually([&] { return same_rows(source, target, "item"); }));
}

TEST_P(RefreshOnly, DoesNotMoveToAnotherSourceUnasked) {
  Database other;
  other.run(kSuppliers);
  subscribe(source, target, {"item", "--refresh-only"});
  EXPECT_TRUE(
      exits(subscribe_command(other, target, {"supplier", "--refresh-only"}).run(), 2, {"--set"}));
}

}  // namespace
}  // namespace harness
