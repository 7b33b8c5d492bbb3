// history, as-of and undo.

#include <nlohmann/json.hpp>
#include <regex>

#include "tests/support/questions.hpp"

namespace harness {
namespace {

struct Questions : testing::TestWithParam<Engine> {
  Questions() {
    source.run(
        "CREATE TABLE orders (id int PRIMARY KEY, total numeric(8,2), note text, paid bool);"
        "INSERT INTO orders VALUES (7, 10, 'first', false), (8, 1, NULL, true)");
  }

  // The lines of `history`, without their times and positions.
  std::string life(const Words& words) const {
    const std::string out = question(target, "history", Words{"orders"} + words).must().out;
    return std::regex_replace(out, std::regex(R"(\d{4}-.* UTC  position \d+  )"), "");
  }
  Result try_as_of(const std::string& time) const {
    return question(target, "as-of", {"orders", "--at", time}).run();
  }
  std::string as_of(const std::string& time) const {
    return question(target, "as-of", {"orders", "--at", time}).must().out;
  }
  // Returns a time that Apply has passed before anything else happens.
  std::string settle() {
    std::string time = moment(source);
    replicate(source, target);
    return time;
  }

  Database source;
  Database target{or_clickhouse(GetParam())};
};
ON_ANY_ENGINE(Questions);

TEST_P(Questions, ALifeTellsWhoChangedWhatFromWhatToWhat) {
  keep_histories(source, target, {"--uow-columns"});
  source.run(
      "INSERT INTO asn.ibmsnap_signal (signal_input_in) VALUES ('till 3'); UPDATE orders SET total "
      "= 12.5, paid = true WHERE id = 7");
  source.run(R"(UPDATE orders SET note = E'two\nlines \x1b[2J"' WHERE id = 7)");
  refresh_command(target, {"--later"}).must();
  replicate(source, target);
  source.run("UPDATE orders SET id = 9 WHERE id = 7");
  source.run("UPDATE orders SET id = 7, note = '' WHERE id = 8");
  source.run("TRUNCATE orders");
  const std::string late = moment(source);
  source.run("INSERT INTO orders (id) VALUES (7)");
  source.run("DELETE FROM orders");
  replicate(source, target);
  const std::string last =
      "insert\n    id: 7\n    total: NULL\n    note: NULL\n    paid: NULL\ndelete\n    id: 7\n    "
      "total: NULL\n    note: NULL\n    paid: NULL\n";
  EXPECT_EQ(life({"--key", "id=7"}), R"(copy
    id: 7
    total: 10.00
    note: "first"
    paid: "f"
update  by "till 3"  login "postgres"
    total: 10.00 -> 12.50
    paid: "f" -> "t"
update
    note: "first" -> "two\nlines \u001b[2J\""
update
    id: 7 -> 9
update
    id: 8 -> 7
    note: NULL -> ""
truncate
)" + last);
  EXPECT_EQ(life({"--key", "id=7", "--from", late}), last);
  const auto events = nlohmann::json::parse(life({"--key", "id=7", "--format", "json"}))["events"];
  EXPECT_EQ(events[1]["actor"], "till 3");
  EXPECT_EQ(events[1]["changes"][0].dump(), R"({"column":"total","new":"12.50","old":"10.00"})");
  EXPECT_TRUE(mentions(life({"--key", "id=99"}), {"no change"}));
  for (const auto& [key, words] : {std::pair{"id=x", "cannot be"},
                                   {"idd=7", "Did you mean id"},
                                   {"note=x", "(id)"},
                                   {"7", "COLUMN=VALUE"}})
    EXPECT_TRUE(exits(question(target, "history", {"orders", "--key", key}).run(), 2, {words}));
}

TEST_P(Questions, AKeyMayHaveSeveralColumnsOfAnyType) {
  source.run(
      "CREATE TABLE visit (who text, at timestamptz, u uuid, n int, PRIMARY KEY (who, at, u))");
  keep_histories(source, target);
  source.run(
      "INSERT INTO visit SELECT who, '2030-01-31 12:00:00.5Z', "
      "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', length(who) FROM unnest(ARRAY['O''Neil, A', "
      "'o''neil, a', 'x']) who");
  replicate(source, target);
  const Result result =
      question(target, "history",
               {"visit", "--key", "who=O'Neil, A,at=2030-01-31 12:00:00.50", "--key",
                "u=A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11", "--format", "json"})
          .must();
  const auto events = nlohmann::json::parse(result.out)["events"];
  ASSERT_EQ(events.size(), 1U);
  EXPECT_EQ(events[0]["changes"][1]["new"], "2030-01-31 12:00:00.5+00");
}

TEST_P(Questions, TransactionsAreListedWithTheirSizes) {
  source.run("CREATE TABLE lines (n int)");
  keep_histories(source, target);
  source.run("UPDATE orders SET total = 0");
  const std::string from = moment(source);
  source.run("DELETE FROM orders; INSERT INTO lines SELECT generate_series(1, 30)");
  const std::string to = moment(source);
  source.run("TRUNCATE lines");
  replicate(source, target);
  const Words period{"--from", from, "--to", to};
  const auto listed = nlohmann::json::parse(
      question(target, "history", period + Words{"--format", "json"}).must().out)["transactions"];
  ASSERT_EQ(listed.size(), 1U);
  EXPECT_EQ(listed[0]["inserted"], 30);
  EXPECT_EQ(listed[0]["deleted"], 2);
  EXPECT_TRUE(exits(question(target, "history", period).run(), 0,
                    {listed[0]["position"].dump(), "public.lines, public.orders"}));
  EXPECT_TRUE(exits(question(target, "history", {"--from", to}).run(), 0, {"(truncated)"}));
  EXPECT_TRUE(
      exits(question(target, "history", {"--from", "2030-02-30"}).run(), 2, {"takes a time"}));
}

TEST_P(Questions, AsOfHasTheColumnsOfItsTime) {
  keep_histories(source, target);
  const std::string first = settle();
  source.run("ALTER TABLE orders RENAME note TO memo; ALTER TABLE orders ADD size int");
  source.run(R"(UPDATE orders SET size = 3, memo = E'a,"b"\n' WHERE id = 7)");
  replicate(source, target);
  const std::string second = settle();
  source.run("UPDATE orders SET memo = '' WHERE id = 7");
  const std::string before_drop = moment(source);
  source.run("ALTER TABLE orders DROP total; UPDATE orders SET size = 4 WHERE id = 8");
  const std::string after_drop = moment(source);
  replicate(source, target);
  const std::string before_rewrite = settle();
  source.run("ALTER TABLE orders ALTER size TYPE text USING size * 1000 || ' g'");
  const std::string unknown = moment(source);
  replicate(source, target);
  const std::string before_default = settle();
  source.run("ALTER TABLE orders ADD open bool DEFAULT true");
  const std::string unseen_default = moment(source);
  source.run("UPDATE orders SET paid = true");
  const std::string seen_default = moment(source);
  replicate(source, target);
  const std::string last = settle();

  EXPECT_EQ(as_of(first), "id,total,note,paid\n7,10.00,first,f\n8,1.00,,t\n");
  EXPECT_EQ(as_of(second), "id,total,memo,paid,size\n7,10.00,\"a,\"\"b\"\"\n\",f,3\n8,1.00,,t,\n");
  EXPECT_EQ(as_of(before_drop), "id,total,memo,paid,size\n7,10.00,\"\",f,3\n8,1.00,,t,\n");
  for (const std::string& time : {after_drop, before_rewrite})
    EXPECT_EQ(as_of(time), "id,memo,paid,size\n7,\"\",f,3\n8,,t,4\n");
  for (const std::string& time : {unknown, seen_default})
    EXPECT_TRUE(exits(try_as_of(time), 2, {"gap", "ends at"}));
  for (const std::string& time : {before_default, unseen_default})
    EXPECT_EQ(as_of(time), "id,memo,paid,size\n7,\"\",f,3000 g\n8,,t,4000 g\n");
  EXPECT_EQ(as_of(last), "id,memo,paid,size,open\n7,\"\",t,3000 g,t\n8,,t,4000 g,t\n");
}

TEST_P(Questions, AsOfKeepsARetypedColumnInItsPlace) {
  keep_histories(source, target);
  source.run("ALTER TABLE orders ALTER total TYPE text");
  replicate(source, target);
  EXPECT_EQ(as_of(settle()), "id,total,note,paid\n7,10.00,first,f\n8,1.00,,t\n");
}

TEST_P(Questions, AsOfGoesByTheKeyOfItsTime) {
  keep_histories(source, target);
  source.run("UPDATE orders SET total = 1, note = id");
  const std::string before = settle();
  source.run(
      "DELETE FROM orders WHERE id = 8; ALTER TABLE orders DROP CONSTRAINT orders_pkey, ADD "
      "PRIMARY KEY (total)");
  EXPECT_TRUE(exits(try_replicate(source, target), 0));
  source.run("INSERT INTO orders VALUES (7, 2)");
  replicate(source, target);
  EXPECT_EQ(as_of(settle()), "id,total,note,paid\n7,1.00,7,f\n7,2.00,,\n");
  EXPECT_EQ(as_of(before), "id,total,note,paid\n7,1.00,7,f\n8,1.00,8,t\n");
}

TEST_P(Questions, AsOfRefusesWhatTheHistoryCannotTell) {
  const std::string too_early = moment(source);
  keep_histories(source, target);
  const std::string good = settle();
  EXPECT_TRUE(exits(try_as_of(too_early), 2, {"it begins at"}));
  EXPECT_TRUE(exits(try_as_of(moment(source)), 2, {"has yet to get"}));

  source.run("UPDATE orders SET total = 2");
  const std::string in_gap = moment(source);
  capture_command(source, {"run", "--once", "--cold"}).must();
  EXPECT_TRUE(exits(try_replicate(source, target), 1, {"--accept-gap"}));
  apply_command(target, {"resume", "--set", "main", "--accept-gap"}).must();
  replicate(source, target);
  const std::string after_gap = settle();
  EXPECT_TRUE(exits(try_as_of(good), 0, {"7,10.00"}));
  EXPECT_TRUE(exits(try_as_of(in_gap), 2, {"gap", "cold"}));
  EXPECT_TRUE(exits(try_as_of(after_gap), 0, {"7,2.00"}));
  EXPECT_TRUE(mentions(life({"--key", "id=7"}), {"may be missing", "total: 10.00 -> 2.00"}));

  source.run("UPDATE orders SET total = 3 WHERE id = 7");
  replicate(source, target);
  const std::string pruned = last_position(target);
  const Result pruning = question(target, "prune", {"--older-than", "0s"}).run();
  ASSERT_TRUE(exits(pruning, clickhouse_shards() > 0 ? 2 : 0));
  if (pruning.code != 0) return;
  EXPECT_TRUE(exits(try_as_of(after_gap), 2, {"pruned"}));
  EXPECT_TRUE(exits(question(target, "undo", {"--position", pruned}).run(), 2, {"pruned"}));
  EXPECT_EQ(as_of(settle()), "id,total,note,paid\n7,3.00,first,f\n8,2.00,,t\n");
}

TEST_P(Questions, ThePrintedQueryRunsInTheEnginesOwnClient) {
  keep_histories(source, target);
  source.run("DELETE FROM orders WHERE id = 8");
  const Words at{"orders", "--at", settle()};
  const std::string query = question(target, "as-of", at + Words{"--print-sql"}).must().out;
  const std::string rows =
      clickhouse_shards() > 0 ? target.text(query) : run_script(target, query).out;
  EXPECT_TRUE(mentions(rows, {"7", "first"}));
  EXPECT_FALSE(mentions(rows, {"8"}));
  question(target, "as-of", at + Words{"--into", "earlier"}).must();
  EXPECT_TRUE(same_rows(source, target, "orders", {"earlier"}));
  EXPECT_TRUE(
      exits(question(target, "as-of", at + Words{"--into", "earlier"}).run(), 2, {"exists"}));
  const Scratch folder;
  question(target, "as-of", at + Words{"--folder", folder / "csv"}).must();
  EXPECT_EQ(read_file(folder / "csv/orders.csv"), "id,total,note,paid\n7,10.00,first,f\n");
}

TEST_P(Questions, AnAuditTrailUndoesOnlyWhatItKnowsTheOldValuesOf) {
  register_tables(source);
  subscribe(source, target, {"orders", "--as", "ccd", "--into", "trail"});
  replicate(source, target);
  const auto undo_of = [&](const std::string& change) {
    source.run(change);
    replicate(source, target);
    return question(target, "undo", {"--position", last_position(target)}).run();
  };
  EXPECT_TRUE(exits(undo_of("UPDATE orders SET total = 1"), 2, {"(7)", "--before-images"}));
  EXPECT_TRUE(mentions(life({"--key", "id=7"}), {"total: ? -> 1.00"}));
  EXPECT_TRUE(exits(undo_of("UPDATE orders SET total = 2"), 0, {"SET \"total\" = '1.00'"}));
  EXPECT_TRUE(exits(undo_of("TRUNCATE orders"), 2, {"--complete"}));
  EXPECT_TRUE(exits(try_as_of(settle()), 2, {"--complete"}));
  EXPECT_TRUE(exits(question(target, "undo", {"--position", "1"}).run(), 2, {"no transaction"}));
}

TEST(QuestionsOfARestoredSource, KeepToTheLineageOfTheirTime) {
  Server server;
  Database source(server);
  Database target(Engine::Sqlite);
  source.run("CREATE TABLE t (id int PRIMARY KEY)");
  keep_histories(source, target);
  source.disconnect();
  server.back_up();
  for (int id = 1; id <= 9; ++id) source.run("INSERT INTO t VALUES (" + std::to_string(id) + ")");
  source.run("DELETE FROM t WHERE id < 9");
  const std::string before = moment(source);
  replicate(source, target);
  source.disconnect();
  server.restore();
  source.run("INSERT INTO t VALUES (20)");
  EXPECT_TRUE(exits(try_replicate(source, target), 1));
  refresh_command(target, {"--later"}).must();
  replicate(source, target);
  source.run("INSERT INTO t VALUES (21)");
  const std::string after = moment(source);
  replicate(source, target);
  EXPECT_EQ(question(target, "as-of", {"--at", before}).must().out, "id\n9\n");
  EXPECT_EQ(question(target, "as-of", {"--at", after}).must().out, "id\n20\n21\n");
  EXPECT_TRUE(
      exits(question(target, "undo", {"--position", last_position(target)}).run(), 0, {"'21'"}));
}

// The parameters are the source's engine and the target's.
struct Undo : testing::TestWithParam<std::tuple<Engine, Engine>> {
  Undo() {
    const bool is_postgres = source.engine() == Engine::Postgres;
    const std::string bytes = is_postgres ? "'\\x00ff'" : "X'00ff'";
    source.run(std::string("CREATE TABLE shop (id int PRIMARY KEY, name varchar(40), rate float, "
                           "fee decimal(6,2), open boolean, since timestamp(3) NULL, logo ") +
               (is_postgres ? "bytea" : "blob") +
               ");"
               "CREATE TABLE sale (shop int, n int, note text, PRIMARY KEY (shop, n), FOREIGN KEY "
               "(shop) REFERENCES shop (id) ON DELETE CASCADE ON UPDATE CASCADE);"
               "CREATE TABLE tally (a int, b varchar(9));"
               "INSERT INTO shop VALUES (1, 'it''s \"$$\" \\ :x `é;\r\n.quit', 0.1, 1.5, true, "
               "'2030-01-31 12:00:00.25', " +
               bytes +
               "),"
               " (2, 'two', NULL, NULL, false, NULL, NULL), (3, '', 1e30, -2, NULL, NULL, NULL);"
               "INSERT INTO sale VALUES (1, 1, 'a'), (1, 2, NULL), (2, 1, 'b');"
               "INSERT INTO tally VALUES (1, 'x'), (1, 'x'), (1, 'X'), (2, NULL)");
    if (source.engine() == Engine::Sqlite) source.run("PRAGMA foreign_keys = ON");
    keep_histories(source, target);
  }

  void add_table(const std::string& sql) {
    source.run(sql);
    keep_histories(source, target);
  }

  void expect_undone(const std::string& accident) {
    const std::string before = all_rows(source);
    const std::string script = undo_of(accident);
    ASSERT_TRUE(exits(run_script(source, script), 0)) << script;
    ASSERT_EQ(all_rows(source), before) << script;
    EXPECT_NE(run_script(source, script).code, 0) << script;
    ASSERT_EQ(all_rows(source), before) << script;
    replicate(source, target);
  }

  // At ClickHouse, each of MariaDB's cascades is a gap.
  bool has_gaps() const { return clickhouse_shards() > 0 && source.engine() == Engine::MariaDb; }

  Result try_undo_of(const std::string& changes) {
    const std::string first = std::to_string(std::stol(last_position(target)) + 1);
    source.run("BEGIN; " + changes + "; COMMIT");
    replicate(source, target);
    // At SQLite each change has a position.
    const Words positions = source.engine() == Engine::Sqlite
                                ? Words{first, "--through", last_position(target)}
                                : Words{last_position(target)};
    return question(target, "undo", Words{"--position"} + positions).run();
  }

  std::string undo_of(const std::string& changes) {
    const Result result = try_undo_of(changes);
    EXPECT_TRUE(exits(result, 0));
    return result.out;
  }

  Database source{std::get<0>(GetParam())};
  Database target{or_clickhouse(std::get<1>(GetParam()))};
};
INSTANTIATE_TEST_SUITE_P(, Undo,
                         testing::Values(std::tuple(Engine::Postgres, Engine::MariaDb),
                                         std::tuple(Engine::MariaDb, Engine::Sqlite),
                                         std::tuple(Engine::MariaDb, Engine::Postgres),
                                         std::tuple(Engine::Sqlite, Engine::Postgres),
                                         std::tuple(Engine::Sqlite, Engine::Sqlite)),
                         pair_name);

TEST_P(Undo, RestoresEachValueInAnOrderThatCascadesAllow) {
  const std::string before = all_rows(source);
  for (const std::string accident :
       {"DELETE FROM shop; DELETE FROM tally",
        "UPDATE shop SET id = 9, fee = 0 WHERE id = 1; UPDATE sale SET note = 'c'; UPDATE tally "
        "SET a = 2 WHERE a = 1",
        "INSERT INTO shop SELECT id + 10, name, rate, fee, open, since, logo FROM shop; INSERT "
        "INTO sale VALUES (11, 1, ''); INSERT INTO tally VALUES (1, 'x')"}) {
    if (has_gaps() && !accident.starts_with("INSERT")) continue;
    const std::string script = undo_of(accident);
    ASSERT_TRUE(exits(run_script(source, script), 0)) << script;
    ASSERT_EQ(all_rows(source), before) << script;
    if (!has_gaps()) replicate(source, target);
  }
}

TEST_P(Undo, LeavesGeneratedColumnsToTheSource) {
  add_table(
      "CREATE TABLE box (id int PRIMARY KEY, n int, twice int GENERATED ALWAYS AS (n * 2) STORED);"
      "INSERT INTO box (id, n) VALUES (1, 1), (2, 2)");
  expect_undone("DELETE FROM box WHERE id = 1; UPDATE box SET n = 5");
}

TEST_P(Undo, RunsOnlyOnceOnATableWithoutAKey) {
  source.run("INSERT INTO tally VALUES (5, '?''\\ $1\n')");
  replicate(source, target);
  for (const char* accident : {"DELETE FROM tally WHERE a = 5", "INSERT INTO tally VALUES (1, 'x')",
                               "UPDATE tally SET a = 1, b = 'x' WHERE a = 2"})
    expect_undone(accident);
}

TEST_P(Undo, GetsThroughRowsThatReferToEachOther) {
  if (has_gaps()) GTEST_SKIP() << "the history would have a gap";
  add_table(
      "CREATE TABLE pal (id int PRIMARY KEY, best int, FOREIGN KEY (best) REFERENCES pal (id) ON "
      "DELETE CASCADE ON UPDATE CASCADE);"
      "INSERT INTO pal VALUES (4, 4), (5, NULL), (6, 5); UPDATE pal SET best = 6 WHERE id = 5");
  expect_undone("DELETE FROM pal WHERE id = 5");
  expect_undone("DELETE FROM pal WHERE id = 4");
  // InnoDB refuses both of these, and SQLite's triggers cannot follow the second.
  if (source.engine() != Engine::MariaDb) expect_undone("INSERT INTO pal VALUES (7, 8), (8, 7)");
  if (source.engine() == Engine::Postgres) expect_undone("UPDATE pal SET id = 14 WHERE id = 4");
}

TEST_P(Undo, KeepsTheStampsThatTheTransactionLeftAlone) {
  if (source.engine() != Engine::MariaDb || has_gaps()) GTEST_SKIP() << "no ON UPDATE, or a gap";
  add_table(
      "CREATE TABLE visit (id int PRIMARY KEY, shop int, at timestamp NOT NULL DEFAULT "
      "CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP, FOREIGN KEY (shop) REFERENCES shop (id) ON "
      "DELETE SET NULL); INSERT INTO visit VALUES (1, 3, '2006-01-01')");
  expect_undone("DELETE FROM shop WHERE id = 3");
}

TEST_P(Undo, KeepsSqlitesStorageClassesOrRefuses) {
  if (source.engine() != Engine::Sqlite) GTEST_SKIP() << "a column has one type";
  add_table(
      "CREATE TABLE bag (id int PRIMARY KEY, x, b blob); INSERT INTO bag VALUES (1, 5, NULL), (2, "
      "NULL, 'text'), (3, 'five', X'ff')");
  const std::string classes = "SELECT typeof(x), typeof(b) FROM bag ORDER BY id";
  const std::string before = source.text(classes);
  expect_undone("DELETE FROM bag WHERE id = 3");
  if (target.engine() == Engine::Sqlite) expect_undone("DELETE FROM bag");
  EXPECT_EQ(source.text(classes), before);
  if (target.engine() == Engine::Sqlite) return;
  for (const std::string id : {"1", "2"}) {
    const Result refused = try_undo_of("DELETE FROM bag WHERE id = " + id);
    EXPECT_TRUE(exits(refused, 2, {"text, a number or bytes"}));
    EXPECT_EQ(refused.out, "");
  }
}

TEST_P(Undo, ChangesNothingIfARowHasBeenChangedSince) {
  const std::string script = undo_of(
      "UPDATE shop SET fee = 7 WHERE id = 2; DELETE FROM sale WHERE n = 2; INSERT INTO shop (id) "
      "VALUES (4); UPDATE tally SET a = 3");
  for (const auto& [change, complaint, reverse] : std::vector<std::array<std::string, 3>>{
           {"UPDATE shop SET name = 'TWO' WHERE id = 2", "shop: the row (id) = (2)",
            "UPDATE shop SET name = 'two' WHERE id = 2"},
           {"INSERT INTO sale VALUES (1, 2, 'new')", "sale: the row (shop, n) = (1, 2)",
            "DELETE FROM sale WHERE n = 2"},
           {"INSERT INTO sale VALUES (4, 1, 'new')", "come to refer",
            "DELETE FROM sale WHERE shop = 4"}}) {
    source.run(change);
    const std::string before = all_rows(source);
    const Result stopped = run_script(source, script);
    EXPECT_NE(stopped.code, 0);
    EXPECT_TRUE(mentions(stopped.out + stopped.err, {complaint}));
    const Result gone_on = run_script(source, script, AtError::GoOn);
    EXPECT_TRUE(mentions(gone_on.out + gone_on.err, {complaint}));
    ASSERT_EQ(all_rows(source), before);
    source.run(reverse);
  }
  EXPECT_TRUE(exits(run_script(source, script), 0));
  EXPECT_NE(run_script(source, script).code, 0);
}

}  // namespace
}  // namespace harness
