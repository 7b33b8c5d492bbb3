// What the last release stored goes on under today's programs, with no refresh.

#include <cstdlib>

#include "tests/support/harness.hpp"
#include "tests/support/replicas.hpp"
#include "tests/support/stock.hpp"

namespace harness {
namespace {

// The same command line, for the released program.
Command released(Command command) {
  command.words.front() =
      Path(std::getenv("SYNCHPOINT_TEST_RELEASE")) / Path(command.words.front()).filename();
  return command;
}

struct Upgrade : testing::TestWithParam<Engine> {
  void SetUp() override {
    if (std::getenv("SYNCHPOINT_TEST_RELEASE") == nullptr)
      GTEST_SKIP() << "run scripts/test --upgrade";
    const bool is_sqlite = GetParam() == Engine::Sqlite;
    source.run(std::string("CREATE TABLE item (id int PRIMARY KEY, name varchar(20), price ") +
               (is_sqlite ? "real" : "decimal(6, 2)") + ", sold " +
               (GetParam() == Engine::Postgres ? "timestamptz" : "timestamp NULL") +
               ", twice int GENERATED ALWAYS AS (id * 2) STORED);"
               "CREATE TABLE stock (id int PRIMARY KEY, amount int); CREATE TABLE note (line text);"
               "INSERT INTO stock VALUES (1, 10), (2, 20)");
    change(1);
    released(capture_command(source, {"register", "--all", "--before-images"})).must();
  }

  void change(int id) {
    const std::string number = std::to_string(id);
    source.run("INSERT INTO item (id, name, price, sold) VALUES (" + number +
               ", 'Ann', 9.5, '2024-01-01 12:00:00'); UPDATE item SET price = price + 1;"
               "INSERT INTO note VALUES ('same'), ('" +
               number + "'); DELETE FROM note WHERE line = '1'");
  }

  static void capture_before(Database& database) {
    released(capture_command(database, {"run", "--once"})).must();
  }

  // Rounds of cron.
  void replicate_before(Database& target) {
    Result result{.code = kTryLater};
    for (int round = 0; round < 4 && result.code == kTryLater; ++round) {
      capture_before(source);
      result = released(apply_command(target, {"run", "--once", "--wait", "1"})).run();
    }
    require(exits(result, 0));
  }

  void subscribe_before(Database& target, const Words& words, const std::string& set = "main") {
    released(subscribe_command(source, target, words, set)).must();
    replicate_before(target);
  }

  // Leaves one change in the CD tables, and one in the log.
  void leave_changes() {
    change(2);
    capture_before(source);
    change(3);
  }

  static void expect_health(Database& target) {
    EXPECT_TRUE(exits(apply_command(target, {"status"}).run(), 0));
    EXPECT_EQ(target.text("SELECT arch_level FROM " + target.control("target")), "2");
  }

  // Each control table with its columns, whatever their order.
  static std::string layout_of(Database& database) {
    Words lines;
    for (const std::string& table : database.tables()) {
      const bool is_control = table.find("ibmsnap_") != std::string::npos;
      if (!is_control || table.starts_with("ibmsnap_cd_") || table.ends_with("_nulls") ||
          table.ends_with("_replaced"))
        continue;
      Words columns = database.columns(table);
      std::sort(columns.begin(), columns.end());
      lines.push_back(table + ": " + join(columns, " "));
    }
    return join(lines, "\n");
  }

  Database source{GetParam()};
};
ON_EVERY_ENGINE(Upgrade);

TEST_P(Upgrade, CopiesAndHistoriesOnEveryEngineTakeTheirPendingChanges) {
  std::array targets{Database(Engine::Postgres), Database(Engine::MariaDb),
                     Database(Engine::Sqlite)};
  for (Database& target : targets) {
    subscribe_before(target, {"--match", "*"});
    subscribe_before(target, {"item", "--as", "ccd", "--into", "trail"}, "audit");
  }
  leave_changes();

  for (Database& target : targets) {
    SCOPED_TRACE(target.engine());
    replicate(source, target);
    EXPECT_EQ(
        target.text("SELECT ibmsnap_operation, twice FROM trail ORDER BY ibmsnap_operation, id"),
        "I|4\nI|6\nU|2\nU|2\nU|4\nU|4\nU|6");
  }
  change(4);
  source.run("ALTER TABLE stock RENAME COLUMN amount TO held; UPDATE stock SET held = 7");
  for (Database& target : targets) {
    SCOPED_TRACE(target.engine());
    replicate(source, target);
    EXPECT_TRUE(exits(validate_command(target).run(), 0));
    EXPECT_TRUE(same_rows(source, target, "stock"));
    EXPECT_TRUE(same_rows(source, target, "note"));
    EXPECT_EQ(target.count("item WHERE twice = 2 * id"), 4);
    EXPECT_EQ(target.count("trail"), 12);
    EXPECT_EQ(notes_of(target), "");
    EXPECT_EQ(refresh_count(target), 1);
    expect_health(target);

    refresh_command(target).must();
    replicate(source, target);
    EXPECT_TRUE(same_tables(source, target));
    EXPECT_EQ(target.count("item WHERE price > 11"), 3);
  }
  EXPECT_TRUE(exits(capture_command(source, {"status"}).run(), 0));
}

TEST_P(Upgrade, AReplicaUploadsWhatItHadWaiting) {
  Database replica(GetParam());
  subscribe_before(replica, {"stock", "--as", "replica"});
  replica.run("UPDATE stock SET amount = 11 WHERE id = 1");
  capture_before(replica);
  replica.run("INSERT INTO stock VALUES (3, 30)");
  source.run("UPDATE stock SET amount = 22 WHERE id = 2");

  converge(source, {&replica});
  EXPECT_EQ(source.text("SELECT * FROM stock ORDER BY id"), "1|11\n2|22\n3|30");
  EXPECT_TRUE(same_rows(source, replica, "stock"));
  EXPECT_EQ(conflict_list(source), "");
  EXPECT_EQ(refresh_count(replica), 1);
}

TEST_P(Upgrade, ASnapshotIsLoadedAndADefinitionStillFits) {
  Database first(Engine::Sqlite);
  subscribe_before(first, {"--match", "*", "--exclude", "note", "--where", "id > 0"});
  const Scratch folder;
  write_file(folder / "main.set",
             released(apply_command(first, {"export", "--set", "main"})).must().out);
  {
    const Process capture = released(capture_command(source, {"run"})).start();
    released(apply_program({"snapshot", "--source", source.url(), "--set", "main", "--all", "--to",
                            folder / "snapshot"}))
        .must();
  }
  leave_changes();

  Database loaded(GetParam());
  apply_command(loaded, {"load", "--from", folder / "snapshot"}).must();
  replicate(source, loaded);
  EXPECT_TRUE(same_tables(source, loaded));
  EXPECT_EQ(refresh_count(loaded), 1);

  Database defined(Engine::Sqlite);
  for (Database* target : {&first, &defined}) {
    apply_command(*target, {"define", "--from", folder / "main.set"}).must();
    replicate(source, *target);
    EXPECT_TRUE(same_rows(source, *target, "stock"));
    EXPECT_EQ(target->count("item"), 3);
    EXPECT_EQ(refresh_count(*target), 1);
  }
}

TEST_P(Upgrade, APartitionedTableGetsItsNextPartitionWithoutAGap) {
  if (GetParam() != Engine::Postgres) GTEST_SKIP() << "its partitions are tables of their own";
  source.run("CREATE TABLE sale (id int PRIMARY KEY) PARTITION BY LIST (id)");
  released(capture_command(source, {"register", "sale"})).must();
  Database target;
  subscribe_before(target, {"sale", "--as", "ccd"});
  replicate(source, target);
  source.run(
      "CREATE TABLE sale_1 PARTITION OF sale FOR VALUES IN (1); INSERT INTO sale VALUES (1)");
  replicate(source, target);
  EXPECT_EQ(history_of(target, "id", "sale"), "I|1");
}

TEST_P(Upgrade, WaitsUntilNothingOfTheUsersHangsOnACdTable) {
  if (GetParam() != Engine::Postgres) GTEST_SKIP() << "its CD tables stay tables";
  Database target;
  subscribe_before(target, {"item"});
  leave_changes();
  source.run(
      "CREATE VIEW recent AS SELECT id FROM asn.cd_item; CREATE TRIGGER watch BEFORE UPDATE ON "
      "asn.cd_item "
      "FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()");
  EXPECT_TRUE(exits(capture_command(source, {"run", "--once"}).run(), 2,
                    {"it: trigger watch on table asn.cd_item; view recent"}));
  replicate_before(target);

  source.run("DROP VIEW recent; DROP TRIGGER watch ON asn.cd_item");
  change(4);
  replicate(source, target);
  EXPECT_TRUE(same_rows(source, target, "item"));
  EXPECT_EQ(refresh_count(target), 1);
}

TEST_P(Upgrade, AColumnMayHaveTheNameOfANewOneOfOurs) {
  source.run(
      "CREATE TABLE odd (id int PRIMARY KEY, ibmsnap_pack_first int, ibmsnap_unchanged int)");
  released(capture_command(source, {"register", "odd"})).must();
  Database target;
  subscribe_before(target, {"odd"});
  source.run("INSERT INTO odd VALUES (1, 2, 3)");
  capture_before(source);
  replicate(source, target);
  EXPECT_EQ(target.text("SELECT * FROM odd"), "1|2|3");
}

TEST_P(Upgrade, TheControlTablesBecomeThoseOfANewInstallation) {
  Database target(GetParam());
  subscribe_before(target, {"stock"});
  replicate(source, target);

  Database new_source(GetParam());
  Database new_target(GetParam());
  for (const char* table : {"item", "note", "stock"})
    new_source.run(std::string("CREATE TABLE ") + table + " (id int PRIMARY KEY)");
  register_tables(new_source);
  subscribe(new_source, new_target, {"stock"});
  replicate(new_source, new_target);
  EXPECT_EQ(layout_of(source), layout_of(new_source));
  EXPECT_EQ(layout_of(target), layout_of(new_target));
  EXPECT_TRUE(exits(released(apply_command(target, {"status"})).run(), 2, {"Upgrade Synchpoint"}));
}

}  // namespace
}  // namespace harness
