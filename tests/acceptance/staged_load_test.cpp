// Subsets where a member has no rows yet, or shares its table.

#include "tests/support/stock.hpp"

namespace harness {
namespace {

struct Stages : EveryTarget {
  void refresh(const std::string& set, const Words& words) {
    apply_command(target, Words{"refresh", "--set", set, "--later"} + words).must();
  }
};
ON_ANY_ENGINE(Stages);

TEST_P(Stages, AFirstLoadGoesSubsetBySubsetAndIsUnhealthyUntilValidated) {
  source.run(
      "CREATE TABLE big (id int PRIMARY KEY, v int); INSERT INTO big SELECT i, 0 FROM "
      "generate_series(1, 9) i");
  register_tables(source);
  subscribe_command(source, target, {"big"}).must();
  refresh("main", {"big", "--source-where", "id < 4", "--target-where", "id < 4"});
  replicate(source, target);
  EXPECT_TRUE(exits(apply_command(target, {"status"}).run(), 1, {"only subsets are loaded"}));
  EXPECT_EQ(target.count("big"), 3);
  source.run("UPDATE big SET v = 1 WHERE id IN (1, 8); DELETE FROM big WHERE id IN (2, 9)");
  refresh("main", {"big", "--source-where", "id >= 4", "--target-where", "id >= 4"});
  replicate(source, target);
  EXPECT_EQ(target.text("SELECT * FROM big ORDER BY id"),
            source.text("SELECT * FROM big ORDER BY id"));
  const Process capture = capture_command(source, {"run"}).start();
  apply_command(target, {"validate", "--set", "main"}).must();
  apply_command(target, {"run", "--once", "--catch-up"}).must();
}

TEST_P(Stages, ARepairOfASharedTableLeavesTheOthersRowsAlone) {
  source.run(
      "CREATE TABLE east (id int PRIMARY KEY, v int); CREATE TABLE west (LIKE east INCLUDING ALL);"
      "INSERT INTO east VALUES (1, 1), (2, 2), (3, 3); INSERT INTO west VALUES (11, 1), (12, 2)");
  register_tables(source);
  subscribe_command(source, target, {"east", "--into", "both_ends", "--target-where", "id < 10"})
      .must();
  apply_command(target, {"subscribe", "--source", source.url(), "--set", "other", "west", "--into",
                         "both_ends", "--target-where", "id > 10"})
      .must();
  replicate(source, target);
  ASSERT_EQ(target.count("both_ends"), 5);
  target.run("UPDATE both_ends SET v = 0; INSERT INTO both_ends VALUES (4, 0)");
  refresh("main", {"both_ends", "--source-where", "id > 2", "--target-where", "id > 2"});
  replicate(source, target);
  EXPECT_EQ(target.text("SELECT * FROM both_ends ORDER BY id"), "1|0\n2|0\n3|3\n11|0\n12|0");
  refresh("main", {"--mode", "differential"});
  replicate(source, target);
  EXPECT_EQ(target.text("SELECT * FROM both_ends ORDER BY id"), "1|1\n2|2\n3|3\n11|0\n12|0");
}

TEST(ExpiredSets, AreForgottenAfterAsLongAgain) {
  Database source;
  Database target(Engine::Sqlite);
  source.run("CREATE TABLE t (id int PRIMARY KEY)");
  register_tables(source);
  subscribe_command(source, target, {"t"}).must();
  replicate(source, target);
  for (const int days : {13, 15}) {
    source.run("UPDATE asn.ibmsnap_prune_set SET expire_time = now() - interval '" +
               std::to_string(days) + " days'");
    capture_command(source, {"prune"}).must();
    EXPECT_EQ(source.count("asn.ibmsnap_prune_set") + source.count("asn.ibmsnap_pruncntl"),
              days == 13 ? 2 : 0);
  }
}

}  // namespace
}  // namespace harness
