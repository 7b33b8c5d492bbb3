// Snapshots as files, and targets that are loaded by hand.

#include <filesystem>
#include <nlohmann/json.hpp>
#include "tests/acceptance/shop.hpp"
#include "tests/support/lingering.hpp"

namespace harness {
namespace {

struct Snapshots : EveryTarget {
  Snapshots() {
    source.run(std::string(kItems) +
               "CREATE TYPE mood AS ENUM ('glad', 'sad'); CREATE TABLE sale (item int, note text, "
               "mood mood);"
               "INSERT INTO sale VALUES (1, E'two\\nlines\\t\\\\N', 'glad'), (1, NULL, NULL)");
    register_tables(source);
  }

  // As under cron: the first try only asks Capture to keep the changes.
  void write_snapshot() {
    ASSERT_TRUE(exits(snapshot.run(), kTryLater, {"synchpoint-capture run", "repeat"}));
    capture_once(source);
    snapshot.must();
  }

  void change() {
    source.run("UPDATE item SET stock = stock + 1; INSERT INTO sale VALUES (2, 'again', 'sad')");
  }

  void expect_to_mirror() {
    change();
    replicate(source, target);
    EXPECT_TRUE(same_tables(source, target));
    EXPECT_EQ(refresh_count(target), 1);
  }

  Scratch scratch;
  const Path folder = scratch / "snapshot";
  const Command snapshot = apply_program({"snapshot", "--source", source.url(), "--set", "main",
                                          "--all", "--to", folder, "--wait", "0"});
  const Command load = apply_command(target, {"load", "--from", folder});
};
ON_ANY_ENGINE(Snapshots);

TEST_P(Snapshots, AreLoadedBetweenTheSetsStatementsAtTheSource) {
  write_snapshot();
  EXPECT_TRUE(exits(load.with_fault("load-before-commit:kill").run(), kKilled));
  source.run("CREATE SEQUENCE calls");
  target.run("INSERT INTO " + target.control("subs_stmts") +
             " (set_name, before_or_after, stmt_number, sql_stmt) VALUES "
             "('main', 'S', 1, 'SELECT nextval(''calls'')'), ('main', 'F', 1, 'SELECT "
             "nextval(''calls'')')");
  EXPECT_TRUE(exits(run_when_free(load), 0));
  EXPECT_EQ(source.number("SELECT last_value FROM calls"), 2);
}

TEST_P(Snapshots, LoadAndThenMirrorFromTheirPosition) {
  write_snapshot();
  change();
  capture_command(source, {"run", "--once"}).must();
  EXPECT_TRUE(exits(load.run(), 0, {"item: loaded 2 rows"}));
  EXPECT_EQ(target.number("SELECT sum(stock) FROM item"), 30);

  apply_program({"release", "--from", folder}).must();
  EXPECT_EQ(source.count("asn.ibmsnap_prune_set"), 1);
  capture_command(source, {"run", "--once"}).must();
  expect_to_mirror();
  EXPECT_TRUE(exits(load.run(), 2, {"main"}));
}

TEST_P(Snapshots, TakeEachTransactionOnceWhileWritersGoOn) {
  ASSERT_TRUE(exits(snapshot.run(), kTryLater));
  capture_once(source);
  change();  // seen by the snapshot, and not yet by Capture
  Process writing = snapshot.with_fault("snapshot-after-snapshot:stop").start();
  writing.wait_until_frozen();
  source.run("SET lock_timeout = '2s'");
  change();
  ASSERT_TRUE(exits(writing.stop(SIGCONT), 0));
  load.must();
  EXPECT_EQ(target.count("sale"), 3);
  expect_to_mirror();
}

TEST_P(Snapshots, ThatAreCutOrAlteredAreRefusedBeforeTheTargetChanges) {
  write_snapshot();
  for (const char* name :
       {"data/0002_sale.tsv", "manifest.json", "schema/sqlite.sql", "manifest.sha256"}) {
    const std::string whole = read_file(folder / name);
    for (const std::string& spoilt : {whole.substr(0, whole.size() / 2), "#" + whole.substr(1)}) {
      write_file(folder / name, spoilt);
      EXPECT_TRUE(exits(load.run(), 2, {Path(name).filename()}));
    }
    std::filesystem::remove(folder / name);
    EXPECT_TRUE(exits(load.run(), 2, {Path(name).filename()}));
    write_file(folder / name, whole);
  }
  EXPECT_EQ(target.tables(), Words());
}

TEST_P(Snapshots, AreRefusedOnceTheirChangesAreGone) {
  write_snapshot();
  change();
  capture_command(source, {"run", "--once", "--retention-limit", "0"}).must();
  EXPECT_TRUE(exits(load.run(), 2, {"retention_limit", "new one"}));
  EXPECT_EQ(target.tables(), Words());
}

SLOW(Snapshots, LoadAgainAfterAKillAndAreNotOvertakenByARun);
TEST_P(Snapshots, LoadAgainAfterAKillAndAreNotOvertakenByARun) {
  write_snapshot();
  ASSERT_TRUE(exits(load.with_fault("load-before-commit:kill").run(), kKilled));
  capture_once(source);
  EXPECT_TRUE(eventually([&] {
    return exits(apply_command(target, {"run", "--once", "--wait", "0"}).run(), kTryLater,
                 {"loaded by you"});
  }));
  EXPECT_EQ(target.count("item"), 0);
  load.must();
  expect_to_mirror();
}

TEST_P(Snapshots, HaveScriptsThatMakeTheTablesAndKeepRowsThatAreNotOurs) {
  write_snapshot();
  std::string script = read_file(folder / "schema" / (engine_name(GetParam()) + ".sql"));
  // As the manual says to.
  for (size_t at = 0; on_mysql() && (at = script.find("nopad_bin")) != std::string::npos;)
    script.replace(at, 5, "0900");
  target.run(script);
  target.run("INSERT INTO item VALUES (9, 'theirs', 0)");
  EXPECT_TRUE(exits(load.run(), 2, {"item", "--replace"}));
  EXPECT_TRUE(
      exits(apply_command(target, {"load", "--from", folder, "--replace"}).run(), 0, {"existing"}));
  expect_to_mirror();
}

TEST_P(Snapshots, OfASetCarryItsNamesAndColumns) {
  Database model(Engine::Sqlite);
  const Process capture = capture_command(source, {"run"}).start();
  subscribe(
      source, model,
      {"item", "--into", "goods", "--exclude-column", "item.stock", "--column", "loud=upper(name)"},
      "shop");
  apply_command(model, {"snapshot", "--set", "shop", "--to", folder}).must();
  apply_command(target, {"load", "--from", folder, "--set", "main", "--target-prefix", "our_"})
      .must();
  source.run("INSERT INTO item VALUES (3, 'sieve', 1)");
  catch_up(target);
  EXPECT_EQ(target.text("SELECT * FROM our_goods ORDER BY id"),
            "1|kettle|KETTLE\n2|whisk|WHISK\n3|sieve|SIEVE");
}

struct SnapshotFiles : Snapshots {};
INSTANTIATE_TEST_SUITE_P(, SnapshotFiles, testing::Values(Engine::Sqlite),
                         testing::PrintToStringParamName());

TEST_P(SnapshotFiles, HaveTheDocumentedFormat) {
  write_snapshot();
  EXPECT_EQ(read_file(folder / "data/0002_sale.tsv"),
            "1\ttwo\\nlines\\t\\\\N\tglad\n1\t\\N\t\\N\n");
  const auto manifest = nlohmann::json::parse(read_file(folder / "manifest.json"));
  EXPECT_EQ(manifest["format"], 2);
  EXPECT_EQ(manifest["position"], source.number("SELECT synchpoint FROM asn.ibmsnap_prune_set"));
  EXPECT_EQ(manifest["tables"][1]["rows"], 2);
  const Command sum{{"sha256sum", folder / "data/0002_sale.tsv"}};
  EXPECT_EQ(manifest["tables"][1]["file"]["sha256"], sum.must().out.substr(0, 64));
  EXPECT_TRUE(
      exits(Command{{"sha256sum", "--check", "manifest.sha256"}}.in_folder(folder).run(), 0));
  EXPECT_TRUE(exits(snapshot.run(), 2, {"not empty"}));
}

TEST_P(SnapshotFiles, ThatAreUnfinishedCanBeReleased) {
  ASSERT_TRUE(exits(snapshot.run(), kTryLater, {"release --from"}));
  EXPECT_TRUE(exits(apply_program({"release", "--from", folder}).run(), 2, {"--source"}));
  apply_program({"release", "--from", folder, "--source", source.url()}).must();
  EXPECT_EQ(source.count("asn.ibmsnap_prune_set") + source.count("asn.ibmsnap_pruncntl"), 0);
}

SLOW(SnapshotFiles, NeverLookWholeAfterAKillOrAFullDisk);
TEST_P(SnapshotFiles, NeverLookWholeAfterAKillOrAFullDisk) {
  source.run("INSERT INTO sale SELECT g, repeat('x', 500) FROM generate_series(1, 5000) g");
  ASSERT_TRUE(exits(snapshot.run(), kTryLater));
  capture_once(source);
  ASSERT_TRUE(exits(snapshot.with_fault("snapshot-before-manifest:kill").run(), kKilled));
  EXPECT_TRUE(exits(load.run(), 2, {"no whole snapshot"}));

  const Command cramped{Words{"prlimit", "--fsize=1000000"} + snapshot.words};
  EXPECT_TRUE(exits(cramped.run(), 1, {"0002_sale.tsv", "Make room"}));
  EXPECT_TRUE(std::filesystem::is_empty(folder));
  EXPECT_EQ(source.count("asn.ibmsnap_prune_set"), 0);

  write_snapshot();
  load.must();
  expect_to_mirror();
}

SLOW(LoadByHand, TakesEachTransactionOnce);
// The steps in docs/refresh.md.
TEST(LoadByHand, TakesEachTransactionOnce) {
  Database source;
  Database target;
  const Scratch scratch;
  source.run(std::string(kItems) +
             "CREATE TABLE sale (item int) PARTITION BY LIST (item); CREATE TABLE sale_1 PARTITION "
             "OF sale DEFAULT");
  const auto sell = [&source] {
    source.run("INSERT INTO sale VALUES (1); UPDATE item SET stock = stock - 1");
  };
  const auto loaded_as_of = [&](const std::string& snapshot) {
    return subscribe_command(source, target, {"--all", "--already-loaded", "--as-of", snapshot})
        .run();
  };
  register_tables(source);
  const std::string too_early = source.text("SELECT pg_current_snapshot()");
  EXPECT_TRUE(exits(loaded_as_of(too_early), 2, {"--await-load"}));
  const Command begin = subscribe_command(source, target, {"--all", "--await-load", "--wait", "0"});
  EXPECT_TRUE(exits(begin.run(), kTryLater, {"repeat"}));
  capture_once(source);
  EXPECT_TRUE(exits(begin.run(), 0, {"--as-of"}));
  sell();

  const auto holder = source.connect();
  const Row names = holder
                        ->run(
                            "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT pg_export_snapshot(), "
                            "pg_current_snapshot()")
                        .front();
  sell();
  Command{{postgres_program("pg_dump"), "--data-only", "--format=custom",
           "--load-via-partition-root", "--table=item", "--table=sale*", "--snapshot=" + *names[0],
           "--file", scratch / "dump", source.url()}}
      .must();
  holder->run("COMMIT");
  Command{{postgres_program("pg_restore"), "--dbname", target.url(), scratch / "dump"}}.must();
  capture_command(source, {"run", "--once"}).must();
  EXPECT_TRUE(exits(apply_command(target, {"run", "--once", "--wait", "0"}).run(), kTryLater));

  EXPECT_TRUE(exits(subscribe_command(source, target, {"--all", "--already-loaded"}).run(), 2,
                    {"--as-of"}));
  EXPECT_TRUE(exits(loaded_as_of(too_early), 2, {"Dump it again"}));
  EXPECT_TRUE(exits(loaded_as_of(*names[0]), 2, {"pg_current_snapshot()"}));
  EXPECT_TRUE(exits(loaded_as_of(*names[1]), 0));
  for (int round = 0; round < 2; ++round) {
    sell();
    replicate(source, target);
    EXPECT_TRUE(same_tables(source, target));
  }
  EXPECT_EQ(
      target.text("SELECT refresh_result FROM asn.ibmsnap_subs_membr WHERE target_table = 'item'"),
      "0 inserted, 0 updated, 0 deleted");
}

}  // namespace
}  // namespace harness
