// A copy of a source or a target has the original's id, and is known by its place.

#include <filesystem>

#include "tests/support/harness.hpp"
#include "tests/support/replicas.hpp"
#include "tests/support/stock.hpp"

namespace harness {
namespace {

struct Identity : testing::TestWithParam<Engine> {
  Database original{GetParam()};
  Database copy{GetParam()};
  Database other{Engine::Sqlite};
};
ON_ANY_ENGINE(Identity);

TEST_P(Identity, ACopiedTargetIsRefusedBeforeItMovesAPrunePoint) {
  Database& source = other;
  create_stock(source);
  subscribe(source, original, {"stock", "--as", "ccd"});
  replicate(source, original);
  copy.copy_from(original);
  source.run("DELETE FROM stock WHERE id = 1");

  for (const Words& words : std::vector<Words>{{"run", "--once"}, {"refresh", "--set", "main"}})
    EXPECT_TRUE(exits(apply_command(copy, words).run(), 2, {"moved", "new-id"}));
  EXPECT_TRUE(exits(apply_command(copy, {"status"}).run(), 1, {"new-id"}));
  apply_command(copy, {"new-id"}).must();
  for (Database* target : {&copy, &original}) {
    replicate(source, *target);
    EXPECT_EQ(history_of(*target, "id"), "D|1");
  }
}

TEST_P(Identity, AMovedTargetGoesOnAfterOneCommandAndARestoredOneAfterNone) {
  Database& source = other;
  create_stock(source);
  mirror(source, original);
  original.back_up();
  original.restore();
  replicate(source, original);

  copy.copy_from(original);
  apply_command(copy, {"moved"}).must();
  source.run("DELETE FROM stock WHERE id = 1");
  replicate(source, copy);
  EXPECT_TRUE(same_tables(source, copy));
  EXPECT_EQ(refresh_count(copy), 1);
}

TEST_P(Identity, ACopiedSourceIsCapturedAfterOneCommand) {
  create_stock(original);
  register_tables(original);
  copy.copy_from(original);
  capture_command(copy, {"new-id"}).must();
  subscribe(copy, other);
  replicate(copy, other);
  copy.run("INSERT INTO stock VALUES (3, 'c', 30)");
  replicate(copy, other);
  EXPECT_TRUE(same_tables(copy, other));
}

PARAMETER_MATTERS(Identity, ACopiedSourceFeedsNoneOfTheOriginalsSets, mariadb);
TEST_P(Identity, ACopiedSourceFeedsNoneOfTheOriginalsSets) {
  Database& target = other;
  create_stock(original);
  mirror(original, target);
  copy.copy_from(original);
  copy.run("DELETE FROM stock");
  original.run("INSERT INTO stock VALUES (3, 'c', 30)");
  const Command run = apply_command(target, {"run", "--once"});
  const Command in_ambience = run.with_environment("SYNCHPOINT_SOURCE", copy.url());

  EXPECT_TRUE(exits(capture_command(copy, {"run", "--once"}).run(), 2, {"moved", "new-id"}));
  EXPECT_TRUE(exits(capture_command(copy, {"prune"}).run(), 2, {"new-id"}));
  EXPECT_TRUE(exits(subscribe_command(copy, target).run(), 2, {"new-id"}));
  EXPECT_TRUE(
      exits(apply_command(target, {"run", "--once", "--source", copy.url()}).run(), 2, {"new-id"}));
  capture_once(original);
  in_ambience.must();
  EXPECT_TRUE(same_tables(original, target));

  capture_command(copy, {"run", "--once", "--cold"}).must();
  in_ambience.must();
  EXPECT_TRUE(same_tables(original, target));
  EXPECT_EQ(refresh_count(target), 1);
}

struct Places : testing::Test {
  Places() { create_stock(source); }

  Database source{Engine::Sqlite};
  Database target{Engine::Sqlite};
  Database copy{Engine::Sqlite};
};

TEST_F(Places, ACopiedSourceCanBecomeOneOfItsOwnOrTakeTheOriginalsPlace) {
  mirror(source, target);
  Database heir(Engine::Sqlite);
  for (Database* each : {&copy, &heir}) each->copy_from(source);
  EXPECT_TRUE(exits(capture_command(source, {"new-id"}).run(), 2, {"cut off its sets"}));
  capture_command(copy, {"new-id"}).must();
  EXPECT_EQ(copy.count("ibmsnap_prune_set"), 0);
  subscribe(copy, target, {"stock", "--into", "second"}, "second");

  capture_command(heir, {"moved"}).must();
  heir.run("DELETE FROM stock WHERE id = 1");
  apply_command(target, {"run", "--once"}).with_environment("SYNCHPOINT_SOURCE", heir.url()).must();
  EXPECT_TRUE(same_rows(heir, target, "stock"));
  EXPECT_TRUE(same_rows(copy, target, "stock", {"second"}));
}

TEST_F(Places, ARenamedFileIsStillItself) {
  mirror(source, target);
  target.disconnect();
  std::filesystem::rename(target.name(), copy.name());
  replicate(source, copy);
  EXPECT_TRUE(same_tables(source, copy));
}

TEST_F(Places, ACopiedReplicaUploadsNothing) {
  capture_command(source, {"uninstall"}).must();
  make_replica(source, target);
  copy.copy_from(target);
  copy.run("DELETE FROM stock");
  EXPECT_TRUE(exits(try_exchange(source, copy), 2, {"moved"}));
  EXPECT_EQ(source.count("stock"), 2);

  apply_command(copy, {"moved"}).must();
  capture_once(copy);
  exchange(source, copy);
  EXPECT_EQ(source.count("stock"), 0);
}

TEST_F(Places, AnAddressFromTheEnvironmentServesOnlyTheSetsOfThatSource) {
  Database& west = copy;
  create_stock(west);
  west.run("DELETE FROM stock WHERE id = 1");
  subscribe(source, target, {"stock", "--into", "east"}, "east");
  subscribe(west, target, {"stock", "--into", "west"}, "west");
  subscribe(west, target, {"stock", "--into", "whole", "--refresh-only"}, "whole");

  apply_command(target, {"run", "--once"})
      .with_environment("SYNCHPOINT_SOURCE", source.url())
      .must();
  EXPECT_TRUE(same_rows(source, target, "stock", {"east"}));
  for (const char* table : {"west", "whole"})
    EXPECT_TRUE(same_rows(west, target, "stock", {table}));
  EXPECT_TRUE(exits(apply_command(target, {"run", "--once", "--source", source.url()}).run(), 2,
                    {"several sources"}));
}

}  // namespace
}  // namespace harness
