// Sets that run at an interval or on an event, and the user's statements around a cycle.

#include "tests/acceptance/shop.hpp"

namespace harness {
namespace {

struct Schedules : EveryTarget {
  Schedules() {
    source.run("CREATE TABLE entry (id int PRIMARY KEY); INSERT INTO entry VALUES (1)");
    register_tables(source);
  }

  void begin(const Words& timing = {}) {
    subscribe(source, target, Words{"entry"} + timing);
    replicate(source, target);
  }

  void post_entry() { source.run("INSERT INTO entry SELECT max(id) + 1 FROM entry"); }
  std::string source_time() { return source.text("SELECT clock_timestamp() AT TIME ZONE 'UTC'"); }

  void post_event(const std::string& end_synchpoint = "NULL",
                  const std::string& end_of_period = "") {
    target.run("INSERT INTO " + target.control("subs_event") +
               " (event_name, event_time, end_synchpoint, end_of_period) VALUES ('close', '" +
               source_time() + "', " + end_synchpoint + ", " +
               (end_of_period.empty() ? "NULL" : quote_text(end_of_period)) + ")");
  }

  void add_statement(const std::string& moment, int number, const std::string& sql,
                     const std::string& accepted = "") {
    target.run(
        "INSERT INTO " + target.control("subs_stmts") +
        " (set_name, before_or_after, stmt_number, sql_stmt, accept_sqlstates) VALUES ('main', '" +
        moment + "', " + std::to_string(number) + ", " + quote_text(sql) + ", " +
        quote_text(accepted) + ")");
  }

  // Notes the number of entries after each cycle.
  void keep_books() {
    target.run("CREATE TABLE books (entries int)");
    add_statement("A", 1, "INSERT INTO books SELECT count(*) FROM entry");
  }

  std::string books() { return target.text("SELECT entries FROM books ORDER BY 1"); }
  void age_the_set() {
    target.run("UPDATE " + target.control("subs_set") + " SET lastsuccess = '2020-01-01 00:00:00'");
  }

  long entries_after_a_round() {
    replicate(source, target);
    return target.count("entry");
  }
};
ON_ANY_ENGINE(Schedules);

TEST_P(Schedules, AnIntervalHoldsChangesBackButNotACatchUp) {
  begin({"--every", "60"});
  post_entry();
  EXPECT_EQ(entries_after_a_round(), 1);
  age_the_set();
  EXPECT_EQ(entries_after_a_round(), 2);

  const Process capture = capture_command(source, {"run"}).start();
  const Process apply = apply_command(target, {"run"}).start();
  post_entry();
  EXPECT_TRUE(throughout(700ms, [&] { return target.count("entry") == 2; }));
  catch_up(target);
  EXPECT_EQ(target.count("entry"), 3);
  post_entry();
  subscribe(source, target, {"entry", "--every", "0"});
  EXPECT_TRUE(eventually([&] { return same_tables(source, target); }));
}

SLOW(Schedules, AnEventMakesASetDueOnceWhenItsTimeHasCome);
TEST_P(Schedules, AnEventMakesASetDueOnceWhenItsTimeHasCome) {
  begin({"--on-event", "close"});
  post_entry();
  target.run("INSERT INTO " + target.control("subs_event") +
             " (event_name, event_time) VALUES ('close', '2999-01-01 00:00:00'), ('other', "
             "'2020-01-01 00:00:00')");
  age_the_set();
  EXPECT_EQ(entries_after_a_round(), 1);
  post_event();
  EXPECT_EQ(entries_after_a_round(), 2);
  post_entry();
  EXPECT_EQ(entries_after_a_round(), 2);

  subscribe(source, target, {"entry", "--on-event", "close", "--every", "60"});
  age_the_set();
  EXPECT_EQ(entries_after_a_round(), 3);
  post_entry();
  post_event();
  EXPECT_EQ(entries_after_a_round(), 4);
}

// The recipe in docs/running.md.
TEST_P(Schedules, TheBooksStandAsOfEachEndOfDay) {
  begin({"--on-event", "close"});
  keep_books();
  post_event();
  replicate(source, target);
  for (int day = 0; day < 2; ++day) {
    post_entry();
    post_entry();
    post_event("NULL", source_time());
  }
  post_entry();
  EXPECT_EQ(entries_after_a_round(), 5);
  EXPECT_EQ(books(), "1\n3\n5");
  EXPECT_TRUE(exits(apply_command(target, {"run", "--once", "--catch-up"}).run(), 1, {"cap"}));
  EXPECT_TRUE(exits(validate_command(target).run(), 0));
  EXPECT_EQ(target.count(target.control("applytrail") + " WHERE apperrm IS NOT NULL"), 0);
}

TEST_P(Schedules, APeriodEndsOnlyOnceCaptureHasReadBeyondIt) {
  begin({"--on-event", "close"});
  post_entry();
  capture_once(source);
  post_entry();
  post_event("NULL", source_time());
  EXPECT_TRUE(exits(apply_command(target, {"run", "--once"}).run(), kTryLater, {"cap"}));
  EXPECT_EQ(entries_after_a_round(), 3);

  post_entry();
  post_event("NULL", source_time());
  const Process capture = capture_command(source, {"run"}).start();
  const Process apply = apply_command(target, {"run"}).start();
  EXPECT_TRUE(eventually([&] { return target.count("entry") == 4; }));
}

TEST_P(Schedules, ASignalsPositionCapsATurnOfManyBlocks) {
  begin({"--on-event", "close"});
  target.run("UPDATE " + target.control("subs_set") + " SET commit_count = 1");
  post_entry();
  post_entry();
  const long signal = send_signal(source, "USER", "CLOSE");
  post_entry();
  capture_once(source);
  const std::string position = source.text(
      "SELECT signal_lsn FROM asn.ibmsnap_signal WHERE signal_id = " + std::to_string(signal));
  post_event(position);
  EXPECT_EQ(entries_after_a_round(), 3);

  EXPECT_TRUE(exits(refresh_command(target).run(), 0, {"to the present"}));
  post_event(position);
  EXPECT_TRUE(exits(try_replicate(source, target), 0, {"past the cap"}));
}

TEST_P(Schedules, AFirstLoadAfterTheCapIsReportedThoughCaptureLags) {
  subscribe(source, target, {"entry", "--on-event", "close"});
  capture_once(source);
  const std::string midnight = source_time();
  post_entry();
  apply_command(target, {"run", "--once"}).must();
  post_event("NULL", midnight);
  EXPECT_TRUE(exits(try_replicate(source, target), 0, {"past the cap"}));
}

TEST_P(Schedules, NothingIsRepeatedAtTheSourceWhileACapIsAwaited) {
  source.run("CREATE TABLE diary (note text)");
  begin({"--on-event", "close"});
  add_statement("S", 1, "INSERT INTO diary VALUES ('before')");
  capture_once(source);
  post_event("NULL", source_time());
  const Process apply = apply_command(target, {"run"}).start();
  const auto unanswered = [&] {
    return source.count("asn.ibmsnap_signal WHERE signal_state = 'P'");
  };
  ASSERT_TRUE(eventually([&] { return unanswered() == 1; }));
  EXPECT_TRUE(throughout(1500ms, [&] { return unanswered() == 1 && source.count("diary") == 0; }));
  capture_once(source);
  EXPECT_TRUE(eventually([&] { return source.count("diary") == 1; }));
}

TEST_P(Schedules, ARepairLeavesASetWhereItsEventPutIt) {
  begin({"--on-event", "close"});
  post_entry();
  capture_once(source);
  target.run("DELETE FROM entry");
  validate_command(target, {"--repair"}).must();
  EXPECT_EQ(target.text("SELECT id FROM entry"), "1");
}

TEST_P(Schedules, RefreshOnlyMembersAreCopiedOnceInEachTurn) {
  subscribe(source, target, {"entry", "--refresh-only", "--on-event", "close"});
  const Process apply = apply_command(target, {"run"}).start();
  ASSERT_TRUE(eventually([&] { return refresh_count(target) == 1; }));
  for (long turn = 2; turn <= 3; ++turn) {
    post_entry();
    post_event();
    ASSERT_TRUE(eventually([&] { return target.count("entry") == turn; }));
    EXPECT_TRUE(throughout(400ms, [&] { return refresh_count(target) == turn; }));
  }
}

TEST_P(Schedules, StatementsRunInOrderAroundEachCycleThatHasWork) {
  source.run("CREATE TABLE diary (n serial, note text)");
  begin();
  keep_books();
  add_statement("B", 2, "INSERT INTO books SELECT -count(*) FROM entry");
  add_statement("B", 1, "DELETE FROM books WHERE entries < 0");
  add_statement("F", 1, "INSERT INTO diary (note) VALUES ('after')");
  add_statement("S", 1, "INSERT INTO diary (note) VALUES ('before')");
  replicate(source, target);
  post_entry();
  replicate(source, target);
  EXPECT_EQ(books(), "-1\n2");
  post_entry();
  refresh_command(target).must();
  EXPECT_EQ(books(), "-2\n2\n3");
  EXPECT_EQ(source.text("SELECT string_agg(note, ' ' ORDER BY n) FROM diary"),
            "before after before after");

  // The cycle over the change that the refresh had copied, and then one refresh that writes.
  replicate(source, target);
  refresh_command(target, {"--mode", "differential-log"}).must();
  refresh_command(target, {"--mode", "log-only"}).must();
  EXPECT_EQ(source.text("SELECT string_agg(left(note, 1), '' ORDER BY n) FROM diary"), "babababa");
}

TEST_P(Schedules, AStatementThatFailsUndoesItsCycleUnlessItsStateIsAccepted) {
  begin();
  keep_books();
  add_statement("A", 2, "DELETE FROM absent");
  post_entry();
  EXPECT_TRUE(
      exits(try_replicate(source, target), 1, {"statement A 2", "absent", "accept_sqlstates"}));
  EXPECT_EQ(target.count("entry") + target.count("books"), 1);

  target.run("UPDATE " + target.control("subs_stmts") +
             " SET accept_sqlstates = '42p01, 42S02 HY000'");
  EXPECT_EQ(entries_after_a_round(), 2);
  EXPECT_EQ(books(), "2");
}

TEST_P(Schedules, AStatementThatCommitsLosesAndRepeatsNothing) {
  source.run("CREATE TABLE sale (n int)");
  mirror(source, target);
  for (const char* moment : {"B", "A"}) {
    add_statement(moment, 1, "COMMIT");
    source.run("INSERT INTO sale VALUES (1)");
    EXPECT_TRUE(exits(try_replicate(source, target), 1, {"ended the cycle's transaction"}));
    target.run("DELETE FROM " + target.control("subs_stmts"));
    replicate(source, target);
    EXPECT_TRUE(same_tables(source, target));
  }
}

}  // namespace
}  // namespace harness
