// CCDs that are not condensed: audit trails and full histories.

#include "tests/support/harness.hpp"
#include "tests/support/stock.hpp"

namespace harness {
namespace {

struct Histories : EveryTarget {
  void begin(const Words& flags = {}, const Words& registration = {}) {
    create_stock(source, registration);
    subscribe(source, target, Words{"stock", "--as", "ccd"} + flags);
    replicate(source, target);
  }

  void change(const std::string& sql) {
    source.run(sql);
    replicate(source, target);
  }
};
ON_EVERY_ENGINE(Histories);

TEST_P(Histories, HaveEveryChangeSinceTheSubscriptionOnceAndInOrder) {
  create_stock(source);
  subscribe(source, target, {"stock", "--as", "ccd"});
  source.run("INSERT INTO stock VALUES (3, 'c', 30); UPDATE stock SET count = 31 WHERE id = 3");
  source.run("UPDATE stock SET id = 4 WHERE id = 3; DELETE FROM stock WHERE id = 1");
  source.run("BEGIN; DELETE FROM stock; ROLLBACK");
  change("TRUNCATE stock; INSERT INTO stock VALUES (1, 'z', 0)");
  replicate(source, target);
  EXPECT_EQ(history_of(target, "id, count, x_id"),
            "I|3|30|NULL\nU|3|31|3\nU|4|31|3\nD|1|NULL|NULL\nT|NULL|NULL|NULL\nI|1|0|NULL");
  EXPECT_EQ(target.number("SELECT count(DISTINCT ibmsnap_commitseq) FROM stock"), 3);
  EXPECT_EQ(target.number("SELECT count(DISTINCT ibmsnap_logmarker) FROM stock"), 3);
  EXPECT_EQ(refresh_count(target), 0);
}

TEST_P(Histories, ThatAreCompleteBeginWithACopyAndGetAnotherAtARefresh) {
  begin({"--complete"});
  source.run("DELETE FROM stock WHERE id = 1");
  const Process capture = capture_command(source, {"run"}).start();
  refresh_command(target).must();
  refresh_command(target).must();
  source.run("UPDATE stock SET count = 21");
  catch_up(target);
  // The delete may have been captured before the copy or after it, and only once.
  EXPECT_EQ(target.count("stock WHERE ibmsnap_operation = 'D'"), 1);
  EXPECT_EQ(history_of(target, "id, count", "stock WHERE ibmsnap_operation <> 'D'"),
            "I|1|10\nI|2|20\nT|NULL|NULL\nI|2|20\nT|NULL|NULL\nI|2|20\nU|2|21");
  EXPECT_EQ(notes_of(target), "RRR");
}

TEST_P(Histories, ThatAreNotCompleteOnlyNoteARefresh) {
  begin();
  change("DELETE FROM stock WHERE id = 1");
  source.run("DELETE FROM stock WHERE id = 2");
  capture_once(source);
  EXPECT_TRUE(exits(refresh_command(target).run(), 0, {"holds only changes"}));
  EXPECT_EQ(history_of(target, "id"), "D|1\nD|2");
  EXPECT_EQ(notes_of(target), "R");
  EXPECT_TRUE(
      exits(refresh_command(target, {"--mode", "differential"}).run(), 2, {"only as a whole"}));
}

TEST_P(Histories, MissNothingWhenTheSetsSynchpointIsReset) {
  begin();
  subscribe(source, target, {"stock", "--into", "copy"});
  replicate(source, target);
  source.run("UPDATE stock SET count = 11 WHERE id = 1");
  target.run("UPDATE " + target.control("subs_set") +
             " SET synchpoint = NULL, synchtime = NULL, lastsuccess = NULL; DELETE FROM copy");
  change("UPDATE stock SET count = 12 WHERE id = 1");
  EXPECT_EQ(history_of(target, "count"), "U|11\nU|12");
  EXPECT_TRUE(same_rows(source, target, "stock", {.target = "copy"}));
}

TEST_P(Histories, HaveBeforeImagesAndActors) {
  begin({"--before-images", "--uow-columns", "--column", "gain=count - x_count"},
        {"--before-images"});
  const std::string transaction = source.text(
      "BEGIN; UPDATE stock SET count = 15 WHERE id = 1; INSERT INTO asn.ibmsnap_signal "
      "(signal_type, signal_subtype, signal_input_in) "
      "VALUES ('USER', 'ACTOR', 'o''hara'); SELECT pg_current_xact_id()");
  source.run("COMMIT");
  change("DELETE FROM stock WHERE id = 2");
  EXPECT_EQ(history_of(target, "name, count, x_name, x_count, gain, ibmsnap_authid"),
            "U|a|15|a|10|5|o'hara\nD|b|20|b|20|0|NULL");
  EXPECT_EQ(target.text("SELECT ibmsnap_uowid FROM stock WHERE id = 1"), transaction);
}

TEST_P(Histories, ShowRowsEnteringAndLeavingTheirFilter) {
  begin({"--where", "count >= 20"}, {"--before-images"});
  change("UPDATE stock SET count = 30 - count; UPDATE stock SET name = 'x'; DELETE FROM stock");
  EXPECT_EQ(history_of(target, "id, name, count, x_id"),
            "I|1|a|20|NULL\nD|2|b|20|2\nU|1|x|20|1\nD|1|x|20|1");
}

TEST_P(Histories, OfATableWithoutAKeyHaveAllOldValues) {
  source.run("CREATE TABLE stock (id int, count int); INSERT INTO stock VALUES (1, 1), (1, 1)");
  register_tables(source);
  EXPECT_TRUE(exits(subscribe_command(source, target, {"stock", "--as", "ccd", "--complete"}).run(),
                    0, {"cannot be a source"}));
  replicate(source, target);
  change("UPDATE stock SET count = 2");
  EXPECT_EQ(history_of(target, "count, x_count"), "I|1|NULL\nI|1|NULL\nU|2|1\nU|2|1");
}

TEST_P(Histories, KeepTheirRowsThroughSchemaChangesThatTheyLagBehind) {
  begin();
  change("UPDATE stock SET count = 11 WHERE id = 1");
  for (const char* step :
       {"UPDATE stock SET count = 12 WHERE id = 1", "ALTER TABLE stock ALTER count TYPE bigint",
        "UPDATE stock SET count = 5000000000 WHERE id = 1", "ALTER TABLE stock ADD brief int",
        "UPDATE stock SET brief = 7 WHERE id = 1", "ALTER TABLE stock DROP brief",
        "ALTER TABLE stock RENAME name TO title",
        "ALTER TABLE stock ALTER count TYPE text USING 'many'",
        "UPDATE stock SET title = 't' WHERE id = 1"}) {
    source.run(step);
    capture_once(source);
  }
  replicate(source, target);
  EXPECT_EQ(history_of(target, "name, count, brief, count_2"),
            "U|a|11|NULL|NULL\nU|a|12|NULL|NULL\nU|a|5000000000|NULL|NULL\nU|a|5000000000|7|"
            "NULL\nU|t|NULL|NULL|many");
  EXPECT_TRUE(
      mentions(target.text("SELECT description FROM " + target.control("history_notes") +
                           " WHERE note_type = 'S'"),
               {"count became bigint", "fed by title", "count_2 was added", "brief was dropped"}));
}

TEST_P(Histories, ThatAreCompleteGetTheValuesThatARewriteMade) {
  begin({"--complete"});
  source.run("UPDATE stock SET count = 11 WHERE id = 1");
  capture_once(source);
  change(
      "ALTER TABLE stock ALTER count TYPE bigint USING count * 2; DELETE FROM stock WHERE id = 2");
  EXPECT_EQ(history_of(target, "id, count"),
            "I|1|10\nI|2|20\nU|1|11\nD|2|NULL\nT|NULL|NULL\nI|1|22");
}

TEST_P(Histories, GoOnFromWhereTheyWereParked) {
  begin();
  subscribe(source, target, {"stock", "--into", "copy"});
  replicate(source, target);
  source.run("UPDATE asn.ibmsnap_capparms SET retention_limit = 0");
  target.run("UPDATE " + target.control("subs_membr") +
             " SET member_state = 'P' WHERE target_table = 'stock'");
  change("UPDATE stock SET count = 11 WHERE id = 1");
  change("UPDATE stock SET count = 12 WHERE id = 1");
  capture_command(source, {"prune"}).must();
  EXPECT_EQ(target.count("stock"), 0);
  EXPECT_TRUE(
      exits(apply_command(target, {"resume", "--set", "main"}).run(), 0, {"where it was parked"}));
  replicate(source, target);
  EXPECT_EQ(history_of(target, "count"), "U|11\nU|12");
  capture_command(source, {"prune"}).must();
  EXPECT_EQ(source.count(cd_table(source, "stock")), 0);
}

TEST_P(Histories, NeedOnlyTheRightToInsert) {
  if (GetParam() == Engine::Sqlite) GTEST_SKIP() << "SQLite has no rights";
  create_stock(source);
  subscribe(source, target, {"stock", "--as", "ccd", "--complete"});
  const std::string user = target.create_user();
  const Words grants = GetParam() == Engine::Postgres
                           ? Words{"GRANT ALL ON SCHEMA asn",
                                   "GRANT ALL ON ALL TABLES IN SCHEMA asn", "GRANT INSERT ON stock"}
                           : Words{"GRANT INSERT, CREATE, DROP ON " + target.name() + ".*"};
  for (const std::string& grant : grants) target.run(grant + " TO " + user);
  for (const std::string& table : GetParam() == Engine::MariaDb ? target.tables() : Words()) {
    if (table != "stock") target.run("GRANT ALL ON " + table + " TO " + user);
  }
  replicate(source, target.url(user));
  source.run("DELETE FROM stock WHERE id = 1; TRUNCATE stock");
  replicate(source, target.url(user));
  EXPECT_EQ(history_of(target, "id"), "I|1\nI|2\nD|1\nT|NULL");
  if (GetParam() == Engine::MariaDb) return;  // which cannot grant SELECT on stage tables alone
  refresh_command(target.url(user), {"--later"}).must();
  replicate(source, target.url(user));
  EXPECT_EQ(target.count("stock"), 5);
}

TEST_P(Histories, KeepTheRowsOfAnExistingTableAndRefuseAContradictingIndex) {
  create_stock(source);
  const std::string columns =
      " (ibmsnap_commitseq bigint, ibmsnap_intentseq bigint, ibmsnap_operation char(1), "
      "ibmsnap_logmarker " +
      std::string(GetParam() == Engine::Postgres ? "timestamptz" : "datetime(6)") +
      ", id int, name varchar(20), count int";
  target.run("CREATE TABLE keyed" + columns + ", UNIQUE (id)); CREATE TABLE stock" + columns +
             ", UNIQUE (ibmsnap_commitseq, ibmsnap_intentseq));"
             "INSERT INTO stock (ibmsnap_commitseq, ibmsnap_operation, id) VALUES (0, 'I', 9); "
             "CREATE TABLE bare (id int, name text, count int)");
  const auto attempt = [&](const Words& flags) {
    return subscribe_command(source, target, Words{"stock", "--as", "ccd"} + flags).run();
  };
  EXPECT_TRUE(
      exits(attempt({"--into", "keyed"}), 2, {"unique index on (id) contradicts", "--condensed"}));
  EXPECT_TRUE(exits(attempt({"--condensed", "--replace"}), 2, {"unique index on (id)"}));
  EXPECT_TRUE(exits(attempt({"--into", "bare"}), 2, {"no column ibmsnap_commitseq"}));
  EXPECT_TRUE(exits(attempt({"--replace"}), 0, {"erases no history", "no column x_id"}));
  change("DELETE FROM stock WHERE id = 1");
  EXPECT_EQ(history_of(target, "id"), "I|9\nD|1");
}

TEST_P(Histories, TakeRowsThatTheirDomainsWouldRefuse) {
  source.run(
      "CREATE DOMAIN amount AS int NOT NULL; CREATE TYPE mood AS ENUM ('glad');"
      "CREATE TABLE stock (id serial PRIMARY KEY, count amount, mood mood); INSERT INTO stock "
      "VALUES (1, 1, 'glad')");
  register_tables(source);
  subscribe(source, target, {"stock", "--as", "ccd", "--complete"});
  replicate(source, target);
  change("DELETE FROM stock; TRUNCATE stock");
  EXPECT_EQ(history_of(target, "id, count, mood"), "I|1|1|glad\nD|1|NULL|NULL\nT|NULL|NULL|NULL");
}

TEST_P(Histories, ThatCannotServeAreRefusedBeforeAnythingIsStored) {
  create_stock(source);
  for (const auto& [flags, reason] :
       {std::pair<Words, const char*>{{"--complete"}, "needs --as ccd"},
        {{"--as", "cdd"}, "ccd"},
        {{"--as", "ccd", "--before-images"}, "Register it with --before-images"},
        {{"--as", "ccd", "--where", "count > 1"}, "--before-images"},
        {{"--as", "ccd", "--refresh-only"}, "needs the changes"},
        {{"--as", "ccd", "--await-load"}, "plain copies"},
        {{"--as", "ccd", "--column", "ibmsnap_operation='X'"}, "fills the column"},
        {{"--uow-columns"}, "--as ccd"},
        {{"--as", "ccd", "--changes-where", "colour = 1"}, "colour"},
        {{"--where", "ibmsnap_operation = 'I'"}, "--changes-where"}}) {
    EXPECT_TRUE(
        exits(subscribe_command(source, target, Words{"stock"} + flags).run(), 2, {reason}));
  }
  EXPECT_EQ(target.tables(), Words());
}

TEST_P(Histories, StayWhatTheyAreAtARepeat) {
  begin({"--column", "twice=count * 2"});
  change("UPDATE stock SET count = 1 WHERE id = 1");
  const auto repeat = [&](const Words& flags) {
    return subscribe_command(source, target, Words{"stock"} + flags).run();
  };
  EXPECT_TRUE(
      exits(repeat({"--as", "ccd", "--column", "twice=count * 2"}), 0, {"subscribed already"}));
  EXPECT_TRUE(exits(repeat({"--as", "copy"}), 2, {"is subscribed --as ccd"}));
  EXPECT_TRUE(exits(repeat({"--column", "twice=name"}), 2, {"column of its own"}));
  EXPECT_TRUE(exits(repeat({"--column", "twice=count * 2::bigint", "--column", "loud=upper(name)"}),
                    0, {"mapped anew"}));
  change("UPDATE stock SET count = 2 WHERE id = 1");
  EXPECT_EQ(history_of(target, "twice, loud"), "U|2|NULL\nU|4|A");
}

TEST_P(Histories, RecordATruncationUnlessTheirFilterIsAgainstIt) {
  begin({"--changes-where", "id > 1"});
  change("DELETE FROM stock; TRUNCATE stock");
  EXPECT_EQ(history_of(target, "id"), "D|2\nT|NULL");
}

TEST_P(Histories, HaveNoValuesFromAfterARowLeftTheirFilter) {
  begin({"--where", "id < 3"});
  change("UPDATE stock SET id = 3, name = 'secret' WHERE id = 1");
  EXPECT_EQ(history_of(target, "id, name"), "D|1|NULL");
}

TEST_P(Histories, AreNoSourceOnceTheirKeyIsDeferrable) {
  begin({"--complete"});
  source.run("ALTER TABLE stock DROP CONSTRAINT stock_pkey, ADD PRIMARY KEY (id) DEFERRABLE");
  replicate(source, target);
  EXPECT_EQ(target.count(target.control("register")), 0);
  EXPECT_TRUE(exits(
      subscribe_command(source, target, {"stock", "--as", "ccd", "--complete", "--into", "other"})
          .run(),
      0, {"cannot be a source"}));
}

TEST_P(Histories, NoteWhatTheLogDoesNotShow) {
  source.run(
      "CREATE TABLE stock (id int PRIMARY KEY) PARTITION BY RANGE (id); CREATE TABLE low PARTITION "
      "OF stock FOR VALUES FROM (0) TO (9);"
      "CREATE TABLE high PARTITION OF stock DEFAULT");
  register_tables(source, {"stock"});
  subscribe(source, target, {"stock", "--as", "ccd"});
  change("INSERT INTO stock VALUES (1)");
  change("TRUNCATE low");
  change("INSERT INTO stock VALUES (2)");
  EXPECT_EQ(history_of(target, "id"), "I|1\nI|2");
  EXPECT_EQ(notes_of(target), "R");
  EXPECT_TRUE(mentions(target.text("SELECT description FROM " + target.control("history_notes")),
                       {"partition", "truncated"}));
}

TEST_P(Histories, BeginWhenSubscribedEvenIfParkedOrDroppedBeforeTheirFirstCycle) {
  create_stock(source);
  for (const char* name : {"parked", "dropped"})
    subscribe(source, target, {"stock", "--as", "ccd", "--into", name}, name);
  source.run("DELETE FROM stock WHERE id = 1");
  apply_command(target, {"park", "--set", "parked"}).must();
  capture_command(source, {"run", "--once"}).must();
  apply_command(target, {"resume", "--set", "parked"}).must();
  replicate(source, target, {"--set", "parked"});
  change("DROP TABLE stock");
  for (const char* name : {"parked", "dropped"}) EXPECT_EQ(history_of(target, "id", name), "D|1");
}

TEST_P(Histories, KeepTheChangesThatACopySawWhichWasNeverShown) {
  begin({"--complete"});
  refresh_command(target, {"--later"}).must();
  source.run("DELETE FROM stock WHERE id = 1");
  EXPECT_TRUE(exits(apply_command(target, {"run", "--once", "--wait", "0"}).run(), kTryLater));
  capture_once(source);
  change("DROP TABLE stock");
  EXPECT_EQ(history_of(target, "id"), "I|1\nI|2\nD|1");
}

TEST_P(Histories, PutACopyAfterTheChangesThatItSawAndAfterEarlierRows) {
  begin();
  change("UPDATE stock SET count = 11 WHERE id = 1");
  apply_command(target, {"unsubscribe", "--set", "main"}).must();
  source.run("DELETE FROM stock WHERE id = 1");
  subscribe(source, target, {"stock", "--as", "ccd", "--complete"});
  replicate(source, target);
  refresh_command(target, {"--later"}).must();
  source.run("UPDATE stock SET count = 21");
  EXPECT_TRUE(exits(apply_command(target, {"run", "--once", "--wait", "0"}).run(), kTryLater));
  change("UPDATE stock SET count = 22");
  EXPECT_EQ(history_of(target, "count"), "U|11\nT|NULL\nI|20\nU|21\nT|NULL\nI|21\nU|22");
}

}  // namespace
}  // namespace harness
