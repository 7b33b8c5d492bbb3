// `validate` finds every difference, and nothing that is only on its way.

#include <nlohmann/json.hpp>
#include "tests/acceptance/shop.hpp"
#include "tests/support/lingering.hpp"

namespace harness {
namespace {

struct Validate : EveryTarget {
  Validate() {
    source.run(std::string(kItems) + kSuppliers +
               "CREATE TABLE sale (item int, note text);"
               "INSERT INTO sale VALUES (1, NULL), (1, NULL), (2, '')");
    mirror(source, target);
  }

  void plant_differences() {
    target.run(
        "DELETE FROM item WHERE id = 1; UPDATE item SET name = 'Whisk' WHERE id = 2;"
        "INSERT INTO item VALUES (3, 'sieve', 1); UPDATE sale SET note = NULL, item = 1");
  }

  void change_the_source() {
    source.run(
        "INSERT INTO item VALUES (7, 'pan', 1), (8, 'lid', 2); DELETE FROM item WHERE id = 8;"
        "UPDATE item SET id = 9 WHERE id = 1; UPDATE item SET stock = 0 WHERE id = 2;"
        "DELETE FROM sale WHERE item = 2; INSERT INTO sale VALUES (1, NULL); TRUNCATE supplier");
  }

  long notices(const std::string& text) {
    return target.count(target.control("applytrail") + " WHERE apperrm LIKE '%" + text + "%'");
  }
};
ON_ANY_ENGINE(Validate);

TEST_P(Validate, NamesTheKeysAndColumnsAndChangesNothing) {
  EXPECT_TRUE(
      exits(validate_command(target).run(), 0, {"item: 2 rows compared: equal", "sale: 3 rows"}));
  plant_differences();
  const std::string before = target.text("SELECT * FROM item ORDER BY id");
  EXPECT_TRUE(
      exits(validate_command(target).run(), 3,
            {"item: 2 rows compared: 1 missing, 1 extra, 1 differing", "missing (id) = (1)",
             "extra (id) = (3)",
             "differing (id) = (2): name is 'whisk' at the source, 'Whisk' at the target",
             "sale: 3 rows compared: 1 missing, 1 extra", "extra (item, note) = (1, NULL)"}));
  EXPECT_EQ(target.text("SELECT * FROM item ORDER BY id"), before);
  EXPECT_TRUE(exits(validate_command(target, {"supplier"}).run(), 0));
}

TEST_P(Validate, ReportsInJson) {
  plant_differences();
  const Result result = validate_command(target, {"item", "--format", "json"}).run();
  ASSERT_TRUE(exits(result, 3));
  nlohmann::json report = nlohmann::json::parse(result.out);
  report["tables"][0].erase("target");
  EXPECT_EQ(report,
            nlohmann::json::parse(
                R"({"set": "main", "equal": false, "repaired": false, "drift": [], "tables": [{
    "source": "public.item", "result": "different", "reason": null, "rows_compared": 2, "missing": 1, "extra": 1,
    "differing": 1, "in_flight": 0, "ignored_columns": [], "samples": [
      {"kind": "missing", "key": {"id": "1"}, "columns": []},
      {"kind": "extra", "key": {"id": "3"}, "columns": []},
      {"kind": "differing", "key": {"id": "2"}, "columns": [{"name": "name", "source": "whisk", "target": "Whisk"}]}
    ]}]})"));
}

TEST_P(Validate, RepairsOnlyTheTablesAndRowsThatDiffer) {
  plant_differences();
  EXPECT_TRUE(exits(validate_command(target, {"--repair"}).run(), 0,
                    {"item: 1 inserted, 1 updated, 1 deleted", "sale: copied 3 rows", "repaired"}));
  EXPECT_TRUE(same_tables(source, target));
  EXPECT_EQ(refreshed_rows(target), "4|1|4");
}

TEST_P(Validate, DiscountsChangesThatAreCapturedAndNotApplied) {
  change_the_source();
  capture_once(source);
  EXPECT_TRUE(
      exits(validate_command(target).run(), 0, {"item: 3 rows compared: equal; 4 in flight"}));
  target.run("DELETE FROM item WHERE id = 2; INSERT INTO sale VALUES (1, NULL)");
  EXPECT_TRUE(exits(validate_command(target).run(), 3,
                    {"missing (id) = (2)", "extra (item, note) = (1, NULL)"}));
}

TEST_P(Validate, GivesNoVerdictOnChangesThatCaptureHasNotRead) {
  change_the_source();
  EXPECT_TRUE(exits(validate_command(target, {"--wait", "0"}).run(), kTryLater,
                    {"synchpoint-capture run"}));

  Process waiting = validate_command(target).with_fault("validate-after-snapshots:stop").start();
  waiting.wait_until_frozen();
  capture_once(source);
  EXPECT_TRUE(exits(waiting.stop(SIGCONT), 0));
}

TEST_P(Validate, KeepsItsSnapshotsWhileApplyAndPruningGoOn) {
  const Process capture = capture_command(source, {"run"}).start();
  change_the_source();
  Process validation = validate_command(target).with_fault("compare-after-sums:stop").start();
  validation.wait_until_frozen();
  source.run("UPDATE item SET stock = 99");
  catch_up(target);
  capture_command(source, {"prune"}).must();
  ASSERT_EQ(changes(source, "item", "id"), "");
  EXPECT_TRUE(exits(validation.stop(SIGCONT), 0, {"4 in flight"}));
}

TEST_P(Validate, SaysWhatItCannotCompare) {
  apply_command(target, {"park", "--set", "main", "item"}).must();
  EXPECT_TRUE(exits(validate_command(target).run(), 0, {"item: skipped, since it is parked"}));
  EXPECT_TRUE(exits(validate_command(target, {"--format", "json"}).run(), 0, {"\"equal\": null"}));
  EXPECT_TRUE(exits(validate_command(target, {"item"}).run(), 2, {"parked"}));
  apply_command(target, {"resume", "--set", "main"}).must();
  EXPECT_TRUE(exits(validate_command(target).run(), kTryLater, {"item", "synchpoint-apply run"}));
  EXPECT_TRUE(exits(validate_command(target, {"itme"}).run(), 2, {"item"}));
  EXPECT_TRUE(exits(validate_command(target, {"--format", "xml"}).run(), 2, {"json"}));
}

TEST_P(Validate, OnAScheduleReportsOnceInEachPeriod) {
  validate_command(target, {"--every", "60"}).must();
  plant_differences();
  const Command once = apply_command(target, {"run", "--once"});
  EXPECT_TRUE(exits(once.run(), 3, {"item", "1 missing, 1 extra, 1 differing"}));
  EXPECT_TRUE(exits(once.run(), 0));
  EXPECT_EQ(notices("1 missing"), 2);

  validate_command(target, {"--every", "60", "--repair"}).must();
  EXPECT_TRUE(exits(once.run(), 0, {"being repaired"}));
  EXPECT_TRUE(same_tables(source, target));

  validate_command(target, {"--every", "0"}).must();
  target.run("UPDATE " + target.control("subs_set") +
             " SET next_validation = NULL; DELETE FROM item");
  EXPECT_TRUE(exits(once.run(), 0));
}

SLOW(Validate, OnAScheduleReportsARepairThatTheTargetRefuses);
TEST_P(Validate, OnAScheduleReportsARepairThatTheTargetRefuses) {
  source.run(
      "CREATE TABLE tag (id int PRIMARY KEY, word varchar(9)); INSERT INTO tag VALUES (1, 'x'), "
      "(2, 'x')");
  mirror(source, target);
  target.run("DELETE FROM tag WHERE id = 2; CREATE UNIQUE INDEX one_each ON tag (word)");
  validate_command(target, {"--every", "60", "--repair"}).must();
  EXPECT_TRUE(exits(apply_command(target, {"run", "--once"}).run(), 3, {"nothing was changed"}));
}

TEST_P(Validate, OnAScheduleLeavesAWordWhenItComesToNoVerdict) {
  source.run("CREATE TABLE tag (id int PRIMARY KEY, word text); INSERT INTO tag VALUES (1, 'x')");
  mirror(source, target);
  target.run("ALTER TABLE tag DROP COLUMN word");
  validate_command(target, {"--every", "60"}).must();
  EXPECT_TRUE(exits(apply_command(target, {"run", "--once"}).run(), 1, {"not validated"}));
  EXPECT_TRUE(mentions(apply_command(target, {"status"}).run().out, {"could not be validated"}));
}

TEST_P(Validate, OnAScheduleLetsADaemonRepairItsSet) {
  const Process capture = capture_command(source, {"run"}).start();
  const Process apply = apply_command(target, {"run"}).start();
  plant_differences();
  target.run("UPDATE " + target.control("subs_set") +
             " SET validate_minutes = 5, auto_repair = 'Y'");
  EXPECT_TRUE(eventually([&] { return same_tables(source, target); }));
  EXPECT_EQ(notices("being repaired"), 2);
}

TEST_P(Validate, GivesNoVerdictOnAPartitionThatCaptureHasNotSeen) {
  source.run(
      "CREATE TABLE yard (id int PRIMARY KEY) PARTITION BY LIST (id); CREATE TABLE one PARTITION "
      "OF yard FOR VALUES IN (1);"
      "INSERT INTO yard VALUES (1)");
  mirror(source, target);
  source.run("DROP TABLE one");
  EXPECT_TRUE(exits(validate_command(target, {"--wait", "0"}).run(), kTryLater));
}

struct ValidateTypes : EveryTarget {};
ON_EVERY_ENGINE(ValidateTypes);

TEST_P(ValidateTypes, SeesTheSmallestChangeToEachKindOfValue) {
  source.run(
      "CREATE TABLE probe (id int PRIMARY KEY, exact numeric(30, 10), approximate float8, word "
      "text, "
      "moment timestamp, flag boolean, bytes bytea);"
      "INSERT INTO probe SELECT g, 10, 0.1, 'a', '2030-01-01', true, '\\x00' FROM "
      "generate_series(1, 9) g");
  mirror(source, target);
  const bool postgres = GetParam() == Engine::Postgres;
  const Words changes = {"exact = '10.0000000001'",
                         "exact = '100'",
                         "approximate = 0.10000000000000002",
                         "word = 'a '",
                         "word = NULL",
                         "moment = '2030-01-01 00:00:00.000001'",
                         "flag = false",
                         postgres ? "bytes = '\\x0000'" : "bytes = X'0000'"};
  for (size_t index = 0; index < changes.size(); ++index) {
    target.run("UPDATE probe SET " + changes[index] + " WHERE id = " + std::to_string(index + 1));
  }
  EXPECT_TRUE(exits(validate_command(target).run(), 3,
                    {"9 rows compared: 0 missing, 0 extra, 8 differing"}));
}

TEST_P(ValidateTypes, SeesAKeyThatApplyCouldNotFind) {
  source.run("CREATE TABLE probe (code char(5) PRIMARY KEY); INSERT INTO probe VALUES ('a')");
  target.run(GetParam() == Engine::MariaDb
                 ? std::string("CREATE TABLE probe (code varchar(5) PRIMARY KEY) COLLATE ") +
                       (on_mysql() ? "utf8mb4_0900_bin" : "utf8mb4_nopad_bin")
                 : "CREATE TABLE probe (code text PRIMARY KEY)");
  mirror(source, target);
  EXPECT_TRUE(exits(validate_command(target).run(), 0));
  target.run("UPDATE probe SET code = 'a'");
  EXPECT_TRUE(exits(validate_command(target, {"--repair"}).run(), 0, {"1 missing, 1 extra"}));
  EXPECT_EQ(target.text("SELECT code FROM probe"), "a    ");
}

struct ValidateSqlite : OneTarget {};

TEST_F(ValidateSqlite, SeesTextThatOnlyLooksRight) {
  source.run(
      "CREATE TABLE probe (id int PRIMARY KEY, word text, flag boolean, at timestamptz, day date, "
      "bytes bytea);"
      "INSERT INTO probe SELECT g, 'ab', true, '2030-01-01', '2030-01-01', '\\x00' FROM "
      "generate_series(1, 6) g");
  mirror(source, target);
  target.run(
      "UPDATE probe SET word = 'ab' || char(0) || 'junk' WHERE id = 1; UPDATE probe SET flag = 't' "
      "WHERE id = 2;"
      "UPDATE probe SET at = at || '+00:00' WHERE id = 3; UPDATE probe SET day = day "
      "|| ' 00:00:00' WHERE id = 4;"
      "UPDATE probe SET bytes = '\\x00' WHERE id = 5");
  EXPECT_TRUE(exits(validate_command(target, {"--repair"}).run(), 0, {"5 differing", "5 updated"}));
  EXPECT_TRUE(same_tables(source, target));
}

TEST_F(ValidateSqlite, GivesNoVerdictOnATableWithoutAKeyThatOnlyLooksEqual) {
  source.run("CREATE TABLE sale (item int)");
  mirror(source, target);
  for (Database* each : {&source, &target}) each->run("INSERT INTO sale VALUES (1)");
  EXPECT_TRUE(exits(validate_command(target, {"--wait", "0"}).run(), kTryLater, {"no verdict"}));
  capture_once(source);
  EXPECT_TRUE(exits(validate_command(target).run(), 3, {"1 extra"}));
}

TEST_F(ValidateSqlite, TakesNoChangeInFlightForTheCauseOfWhatItWillNotMend) {
  source.run(std::string(kItems) + kSuppliers);
  mirror(source, target);
  source.run(
      "UPDATE item SET stock = 1; INSERT INTO item VALUES (3, 'pan', 1); TRUNCATE supplier;"
      "INSERT INTO supplier VALUES (2, 'York')");
  capture_once(source);
  source.run(
      "UPDATE item SET stock = 7; DELETE FROM item WHERE id = 2;"
      "INSERT INTO supplier VALUES (3, 'Hull')");
  capture_once(source);
  // As if the second transaction had been missed.
  source.run(
      "DELETE FROM asn.ibmsnap_packs WHERE last_commitseq = (SELECT max(last_commitseq) FROM "
      "asn.ibmsnap_packs)");
  EXPECT_TRUE(exits(validate_command(target).run(), 3,
                    {"1 missing, 1 extra, 1 differing", "supplier: 2 rows compared: 1 missing"}));
  validate_command(target, {"--repair"}).must();
  replicate(source, target);
  EXPECT_TRUE(same_tables(source, target));
}

TEST_F(ValidateSqlite, ComparesWhatTheTargetGeneratesWithWhatTheSourceHas) {
  source.run("CREATE TABLE bill (id int PRIMARY KEY, net int, tax int)");
  target.run("CREATE TABLE bill (id int PRIMARY KEY, net int, tax int AS (net / 5))");
  source.run("INSERT INTO bill VALUES (1, 100, 20)");
  mirror(source, target);
  EXPECT_TRUE(exits(validate_command(target).run(), 0, {"1 row compared: equal\n"}));
  source.run("INSERT INTO bill VALUES (2, 100, 19)");
  replicate(source, target);
  EXPECT_TRUE(exits(validate_command(target, {"--repair"}).run(), 3,
                    {"generates other values for tax", "differences are left"}));
  EXPECT_EQ(target.text("SELECT problem FROM ibmsnap_set_problems"), "beyond repair");
}

TEST_F(ValidateSqlite, CatchesATargetThatIsReadAsWhatItDoesNotHold) {
  source.run(
      "CREATE TABLE probe (id int PRIMARY KEY, word text); INSERT INTO probe VALUES (1, '\\x61')");
  mirror(source, target);
  target.run("UPDATE probe SET word = X'61'");
  EXPECT_TRUE(exits(validate_command(target).run(), 3, {"misread: the target counts"}));
}

// The copy and the validation read their source with the same fault, and so agree on every row.
struct ValidateReading : testing::TestWithParam<std::tuple<Engine, Engine>> {
  Database source{std::get<0>(GetParam())};
  Database target{std::get<1>(GetParam())};
};
INSTANTIATE_TEST_SUITE_P(, ValidateReading,
                         testing::Values(std::tuple(Engine::Postgres, Engine::MariaDb),
                                         std::tuple(Engine::MariaDb, Engine::Sqlite),
                                         std::tuple(Engine::Sqlite, Engine::Postgres)),
                         pair_name);

SLOW(ValidateReading, CatchesAReadThatIsGarbled);
TEST_P(ValidateReading, CatchesAReadThatIsGarbled) {
  const bool postgres = source.engine() == Engine::Postgres;
  source.run(std::string("CREATE TABLE probe (id int PRIMARY KEY, word text, n int, body ") +
             (postgres ? "bytea" : "blob") + "); INSERT INTO probe VALUES (1, 'crème', 7, " +
             (postgres ? "'\\x0001020304'" : "X'0001020304'") + "), (2, NULL, NULL, NULL)");
  mirror(source, target);
  for (const auto& [fault, finding] : {std::pair{"read-word:cut", "1 value of 6 bytes in word"},
                                       {"read-body:cut", "1 value of 5 bytes in body"},
                                       {"read-n:null", "1 value in n, but was read as having 0"}}) {
    refresh_command(target).with_fault(fault).must();
    EXPECT_TRUE(exits(validate_command(target).with_fault(fault).run(), 3, {finding}));
  }
  refresh_command(target).must();
  EXPECT_EQ(target.text("SELECT problem FROM " + target.control("set_problems")), "beyond repair");
  EXPECT_TRUE(exits(validate_command(target, {"--repair"}).with_fault("read-n:null").run(), 3));
  EXPECT_TRUE(same_tables(source, target));
  validate_command(target).must();
}

SLOW(ValidateTypes, ReadsEveryRowOnceWhateverTheKey);
// More than a page of MariaDB's, under keys that each engine sorts in its own way.
TEST_P(ValidateTypes, ReadsEveryRowOnceWhateverTheKey) {
  source.run(
      "CREATE TABLE by_pair (a text COLLATE \"en-x-icu\", b numeric(6, 1), c bytea, PRIMARY KEY "
      "(c, a, b));"
      "INSERT INTO by_pair SELECT (ARRAY['a', 'B', 'a ', 'é', 'it''s \\'])[g % 5 + 1], g / 10 / "
      "10.0, int2send((g / 5 % 2)::int2) "
      "FROM generate_series(0, 13999) g;"
      "CREATE TABLE by_float (id float8 PRIMARY KEY); INSERT INTO by_float SELECT g / 7.0 FROM "
      "generate_series(1, 9000) g;"
      "CREATE TABLE by_nothing AS SELECT g % 100 AS n FROM generate_series(1, 9000) g");
  mirror(source, target);
  EXPECT_TRUE(exits(validate_command(target).run(), 0, {"14000 rows"}));
  target.run(
      "DELETE FROM by_nothing WHERE n = 7; UPDATE by_pair SET a = 'b' WHERE a = 'B'; UPDATE "
      "by_float SET id = -id WHERE id < 1");
  EXPECT_TRUE(exits(
      validate_command(target, {"--repair"}).run(), 0,
      {"90 missing, 0 extra", "2800 missing, 2800 extra", "6 inserted, 0 updated, 6 deleted"}));
  EXPECT_TRUE(same_tables(source, target));
}

struct ValidateUnderLoad : EveryTarget {};
ON_ANY_ENGINE(ValidateUnderLoad);

SLOW(ValidateUnderLoad, ReportsThePlantedDifferenceAndNoOther);
TEST_P(ValidateUnderLoad, ReportsThePlantedDifferenceAndNoOther) {
  const std::string pgbench = postgres_program("pgbench");
  Command{{pgbench, "--initialize", "--init-steps=dtGp", source.url()}}.must();
  source.run(
      "DELETE FROM pgbench_accounts WHERE aid > 20000; INSERT INTO pgbench_accounts VALUES (0, 1, "
      "0, 'idle')");
  mirror(source, target);
  const Process capture = capture_command(source, {"run", "--prune-interval", "1"}).start();
  Process writers =
      Command{{pgbench, "-n", "--client=3", "--rate=200", "--time=280", source.url()}}.start();
  ASSERT_TRUE(eventually([&] { return source.count("pgbench_history") > 50; }));

  std::optional<Process> apply;
  for (const bool with_daemon : {false, true}) {
    if (with_daemon) apply.emplace(apply_command(target, {"run"}));
    for (int round = 0; round < 3; ++round) EXPECT_TRUE(exits(validate_command(target).run(), 0));
    target.run("UPDATE pgbench_accounts SET abalance = 1 WHERE aid = 0");
    EXPECT_TRUE(exits(validate_command(target).run(), 3,
                      {"0 missing, 0 extra, 1 differing", "(aid) = (0): abalance"}));
    EXPECT_TRUE(exits(refresh_command(target, {"pgbench_accounts", "--mode", "log-only"}).run(), 0,
                      {"0 missing, 1 differing, 0 extra"}));
    EXPECT_TRUE(exits(validate_command(target, {"--repair"}).run(), 0, {"repaired"}));
  }
  stop_writers(writers, source);
  catch_up(target);
  EXPECT_TRUE(same_tables(source, target));
  EXPECT_EQ(target.number("SELECT sum(set_reworked) FROM " + target.control("applytrail")), 0);
}

TEST(ValidateWithLeastRights, NeedsCaptureOnlyToConfirmADifference) {
  Database source;
  Database target(Engine::Sqlite);
  const SourceLogins logins(source);
  source.run("SET ROLE " + logins.capture + ";" + kItems + "RESET ROLE");
  register_tables(source.url(logins.capture));
  logins.grant_control_tables(source);
  subscribe(source.url(logins.apply), target);
  replicate(source, target);
  EXPECT_TRUE(exits(validate_command(target).run(), 0));

  target.run("DELETE FROM item WHERE id = 1");
  EXPECT_TRUE(exits(validate_command(target, {"--wait", "0"}).run(), kTryLater, {"Capture"}));
  const Process capture = capture_command(source, {"run"}).start();
  EXPECT_TRUE(exits(validate_command(target).run(), 3, {"1 missing"}));
}

}  // namespace
}  // namespace harness
