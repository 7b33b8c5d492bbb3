// `status` and `trace`: who runs, who lags, and what has failed.

#include "tests/acceptance/status.hpp"

#include "tests/acceptance/tills.hpp"

namespace harness {
namespace {

// Each server is a source once, and each engine a target.
struct StatusOf : testing::TestWithParam<std::tuple<Engine, Engine>> {
  StatusOf() {
    source.run(std::string(kItems) + kSuppliers);
    mirror(source, target);
    replicate(source, target);  // past the tracers of its first copy
  }

  Database source{std::get<0>(GetParam())};
  Database target{std::get<1>(GetParam())};
};
ONE_PARAMETER_WILL_DO(StatusOf);
INSTANTIATE_TEST_SUITE_P(, StatusOf,
                         testing::Values(std::tuple(Engine::Postgres, Engine::MariaDb),
                                         std::tuple(Engine::MariaDb, Engine::Postgres),
                                         std::tuple(Engine::Postgres, Engine::Sqlite)),
                         pair_name);

// A look at the log has a time limit, which a busy machine may need several tries to meet.
Json exact_status(Database& target) {
  Json status;
  require(eventually([&] {
    status = status_of(apply_status(target));
    return status["sources"][0]["lag_is_exact"] == true;
  }));
  return status;
}

TEST_P(StatusOf, TellsCapturesLagFromApplysAndShowsNoneWhenIdle) {
  register_tables(source, {"--all", "--fixed-list"});
  source.run("CREATE TABLE other (id int); INSERT INTO other VALUES (1)");
  Json set = exact_status(target)["sets"][0];
  EXPECT_EQ(set["capture_lag_seconds"], 0);
  EXPECT_EQ(set["lag_seconds"], 0);

  source.run("UPDATE item SET stock = 0");
  ASSERT_TRUE(
      eventually([&] { return exact_status(target)["sets"][0]["capture_lag_seconds"] > 0; }));
  EXPECT_EQ(exact_status(target)["sets"][0]["lag_seconds"], 0);
  EXPECT_GT(status_of(capture_status(source))["unread_bytes"], 0);
  EXPECT_TRUE(exits(capture_status(source, {"--max-lag", "0"}).run(), 1, {"Capture is", "behind"}));

  capture_command(source, {"run", "--once"}).must();
  set = exact_status(target)["sets"][0];
  EXPECT_EQ(set["capture_lag_seconds"], 0);
  EXPECT_GT(set["lag_seconds"], 0);
  EXPECT_EQ(set["lag_rows"], 2);
  EXPECT_EQ(source.text("SELECT state, lag_rows FROM " + source.control("reader_status") +
                        " WHERE lag_seconds BETWEEN 0.001 AND 300"),
            "behind|2");
  EXPECT_TRUE(exits(capture_status(source).run(), 0, {"pruning waits for set main"}));
  EXPECT_TRUE(exits(capture_status(source, {"--max-apply-lag", "0"}).run(), 1, {"set main"}));
  EXPECT_TRUE(exits(apply_status(target, {"--max-lag", "0"}).run(), 1, {"set main has left"}));

  apply_command(target, {"run", "--once"}).must();
  capture_command(source, {"run", "--once"}).must();  // which prunes
  set = exact_status(target)["sets"][0];
  EXPECT_EQ(set["capture_lag_seconds"], 0);
  EXPECT_EQ(set["lag_seconds"], 0);
  EXPECT_EQ(set["lag_rows"], 0);
  EXPECT_EQ(source.text("SELECT state FROM " + source.control("reader_status")), "current");
  EXPECT_EQ(source.text("SELECT state FROM " + source.control("capture_status")), "between runs");
  EXPECT_EQ(target.text("SELECT state FROM " + target.control("apply_status")), "between runs");
  EXPECT_EQ(target.text("SELECT set_name, state, members FROM " + target.control("set_status")),
            "main|ok|2");
  EXPECT_EQ(apply_status(target, {"--quiet"}).must().out, "");
}

TEST_P(StatusOf, TellsRunningFromStoppedDeadAndSilent) {
  const auto states = [&] {
    const Json status = Json::parse(apply_status(target, {"--format", "json"}).run().out);
    return status["sources"][0]["capture"]["state"].get<std::string>() + ", " +
           status["qualifiers"][0]["apply"]["state"].get<std::string>();
  };
  source.run("UPDATE " + source.control("restart") + " SET curr_commit_time = " + kLongAgo);
  target.run("UPDATE " + target.control("applyrun") + " SET report_time = " + kLongAgo);
  EXPECT_EQ(states(), "silent, silent");
  EXPECT_TRUE(exits(capture_status(source).run(), 1, {"stopped reporting", "cron"}));
  EXPECT_EQ(source.text("SELECT state FROM " + source.control("capture_status")), "silent");
  EXPECT_EQ(target.text("SELECT state FROM " + target.control("apply_status")), "silent");

  for (const auto& [signal, state] :
       {std::pair{SIGTERM, "stopped, stopped"}, {SIGKILL, "died, died"}}) {
    Process capture = capture_command(source, {"run"}).start();
    Process apply = apply_command(target, {"run"}).start();
    const Json trace = status_of(apply_command(target, {"trace"}))[0];
    EXPECT_GT(trace["total_seconds"], 0);
    EXPECT_LE(trace["capture_seconds"], trace["total_seconds"]);
    EXPECT_EQ(states(), "running, running");
    EXPECT_TRUE(exits(apply_status(target).run(), 0, {"healthy"}));
    apply.stop(signal);
    capture.stop(signal);
    EXPECT_TRUE(
        eventually([&, wanted = state] { return Verdict(states() == wanted) << states(); }));
    EXPECT_TRUE(exits(apply_status(target, {"--quiet"}).run(), 1,
                      {"synchpoint-capture run", "synchpoint-apply run"}));
  }
}

struct Status : OneTarget {
  Status() { source.run(std::string(kItems) + kSuppliers); }
};

TEST_F(Status, SaysWhatHasNeverRunAndWhereATracerSticks) {
  EXPECT_TRUE(exits(capture_status(source).run(), 2, {"register"}));
  register_tables(source);
  subscribe(source, target);
  EXPECT_TRUE(exits(apply_status(target).run(), 1,
                    {"Capture has never run", "Apply has never run", "loading"}));
  EXPECT_TRUE(exits(apply_status(target, {"--format", "jsn"}).run(), 2, {"json"}));
  EXPECT_TRUE(exits(apply_status(target, {"--set", "mian"}).run(), 2, {"main"}));
  const Command trace = apply_command(target, {"trace", "--wait", "1"});
  EXPECT_TRUE(exits(trace.run(), kTryLater, {"not been captured"}));
  const Process capture = capture_command(source, {"run"}).start();
  EXPECT_TRUE(
      eventually([&] { return exits(trace.run(), kTryLater, {"not reached the target"}); }));
}

TEST_F(Status, ShowsAFailureWithItsRemedyUntilItIsMended) {
  mirror(source, target);
  target.run("DROP TABLE supplier");
  source.run("DELETE FROM supplier");
  EXPECT_TRUE(exits(try_replicate(source, target), 1));
  target.run("DELETE FROM ibmsnap_applytrail");
  EXPECT_TRUE(exits(apply_status(target).run(), 1, {"set main has failed", "supplier", "refresh"}));
  EXPECT_TRUE(mentions(target.text("SELECT state, last_error FROM ibmsnap_set_status"),
                       {"failed|", "supplier"}));
  EXPECT_TRUE(exits(apply_status(target, {"--format", "prometheus"}).run(), 1,
                    {"# TYPE synchpoint_set_failed gauge\nsynchpoint_set_failed{target=\"" +
                     target.url() + "\",set=\"main\"} 1\n"}));

  refresh_command(target).must();
  const Result mended = apply_status(target).run();
  EXPECT_TRUE(exits(mended, 0, {"last failed", "healthy"}));
  EXPECT_FALSE(mentions(mended.out, {"refresh"}));
}

TEST_F(Status, ShowsTheSlotsLogAndItsLoss) {
  mirror(source, target);
  EXPECT_GT(status_of(capture_status(source))["held_bytes"], 0);
  EXPECT_GT(source.number("SELECT held_bytes FROM asn.ibmsnap_capture_status"), 0);
  EXPECT_EQ(source.count("pg_replication_slots WHERE database = current_database()"), 1);
  source.run(
      "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE database = "
      "current_database()");
  EXPECT_TRUE(exits(capture_status(source).run(), 1, {"gap in the log", "--cold"}));
  EXPECT_TRUE(exits(capture_command(source, {"run", "--once"}).run(), 1));
  EXPECT_TRUE(mentions(source.text("SELECT last_error FROM asn.ibmsnap_capture_status"),
                       {"gap in the log"}));
  capture_command(source, {"run", "--once", "--cold"}).must();
  EXPECT_TRUE(exits(capture_status(source).run(), 0, {"last failed"}));
}

TEST_F(Status, BlamesOnlyTheSetWhoseTablesHaveChangedAndAllowsForItsSchedule) {
  register_tables(source);
  subscribe(source, target, {"item", "--every", "60"}, "hourly");
  subscribe(source, target, {"supplier"}, "towns");
  replicate(source, target);
  source.run("DELETE FROM item");
  capture_once(source);
  const Json readers = status_of(capture_status(source))["readers"];
  EXPECT_EQ(readers[0]["holds_up_pruning"], true);
  EXPECT_EQ(readers[1]["holds_up_pruning"], false);
  EXPECT_EQ(readers[1]["lag_rows"], 0);
  EXPECT_EQ(source.text("SELECT set_name FROM asn.ibmsnap_reader_status WHERE holds_after > 0"),
            "hourly");
  source.run("UPDATE asn.ibmsnap_capcommit SET capture_time = now() - interval '30 minutes'");
  EXPECT_TRUE(exits(apply_status(target).run(), 0, {"30 min"}));
  source.run("UPDATE asn.ibmsnap_capcommit SET capture_time = now() - interval '70 minutes'");
  EXPECT_TRUE(exits(apply_status(target).run(), 1, {"set hourly has left"}));
  EXPECT_TRUE(exits(apply_status(target, {"--set", "towns"}).run(), 0));
  target.run("UPDATE ibmsnap_subs_set SET activate = 0 WHERE set_name = 'hourly'");
  EXPECT_TRUE(exits(apply_status(target).run(), 0, {"paused"}));
}

SLOW(Status, QuietTablesBesideABusyLogShowNoLagInTheView);
TEST_F(Status, QuietTablesBesideABusyLogShowNoLagInTheView) {
  mirror(source, target);
  source.run("CREATE TABLE other (filler text)");
  const Process capture = capture_command(source, {"run"}).start();
  source.run("DELETE FROM item");
  catch_up(target);
  const std::string later = source.text("SELECT now() + interval '3 seconds'");
  EXPECT_TRUE(eventually([&] {
    source.run("INSERT INTO other SELECT md5(g::text) FROM generate_series(1, 2000) g");
    return source.count("asn.ibmsnap_restart WHERE read_time > " + quote_text(later)) == 1;
  }));
}

TEST_F(Status, ASetThatWaitsForAHandLoadIsNotHealthyForEver) {
  register_tables(source);
  subscribe(source, target, {"item"});
  replicate(source, target);
  {
    const Process capture = capture_command(source, {"run"}).start();
    subscribe(source, target, {"supplier", "--await-load"});
  }
  source.run("DELETE FROM item");
  EXPECT_TRUE(eventually([&] {
    return exits(capture_command(source, {"run", "--once"}).run(), 0);
  }));
  EXPECT_TRUE(exits(apply_status(target, {"--max-lag", "0"}).run(), 1, {"for you to load one"}));
}

TEST_F(Status, NeedsNoMoreRightsThanApplyAndShowsNoPassword) {
  Database guarded;
  const SourceLogins logins(guarded);
  guarded.run("SET ROLE " + logins.capture + ";" + kItems + "RESET ROLE");
  register_tables(guarded.url(logins.capture));
  logins.grant_control_tables(guarded);
  const std::string address = guarded.url(logins.apply + ":tr0mbone");
  subscribe(address, target);
  replicate(guarded, target);
  for (const char* format : {"text", "json", "prometheus", "html"}) {
    const Result result = apply_status(target, {"--source", address, "--format", format}).must();
    EXPECT_TRUE(mentions(result.out, {logins.apply}));
    EXPECT_FALSE(mentions(result.out + result.err, {"tr0mbone"}));
  }
  // This login cannot look at the log. A run that read all is healthy, but not one that fell short.
  const std::string times =
      "UPDATE asn.ibmsnap_restart SET curr_commit_time = now() - interval '8 minutes', read_time = "
      "now() - interval ";
  guarded.run("CREATE TABLE other AS SELECT md5(g::text) FROM generate_series(1, 5000) g");
  guarded.run(times + "'8 minutes'");
  EXPECT_TRUE(exits(apply_status(target).run(), 0, {"up to 8 min"}));
  guarded.run(times + "'5 hours'");
  EXPECT_TRUE(exits(apply_status(target).run(), 1, {"more than max_lag"}));

  guarded.run("ALTER ROLE " + logins.apply + " NOLOGIN");
  EXPECT_TRUE(
      exits(apply_status(target, {"--format", "prometheus"}).run(), 1,
            {"synchpoint_capture_healthy{source=\"" + guarded.url(logins.apply) + "\"} 0"}));
  EXPECT_TRUE(exits(apply_status(target).run(), 1, {"cannot be asked"}));
}

TEST(StatusOfAServerThatIsDown, StillGivesAMonitorItsVerdict) {
  Server server;
  const std::string address =
      "postgresql://postgres@127.0.0.1:" + std::to_string(server.port()) + "/postgres";
  server.stop();
  const Words metrics = {"--format", "prometheus"};
  for (const auto status : {capture_status, apply_status}) {
    EXPECT_EQ(status_of(status(address, {}), kTryLater)["healthy"], false);
    EXPECT_TRUE(exits(status(address, metrics).run(), kTryLater, {"_healthy{", "\"} 0\n"}));
  }
  EXPECT_TRUE(
      exits(apply_status(address, {"--format", "html"}).run(), kTryLater, {"<li>cannot connect"}));
}

TEST(SqliteStatus, NeedsNoCaptureAndCountsTheRowsThatWait) {
  Database source(Engine::Sqlite);
  Database target(Engine::Sqlite);
  source.run(kItems);
  mirror(source, target);
  source.run("DELETE FROM item");
  const Json status = status_of(apply_status(target))["sources"][0];
  EXPECT_EQ(status["capture"]["state"], "not needed");
  EXPECT_EQ(status["unread_rows"], 2);
  EXPECT_EQ(source.text("SELECT state FROM ibmsnap_capture_status"), "not needed");
  apply_command(target, {"run", "--once"}).must();
  EXPECT_EQ(status_of(capture_status(source))["lag_seconds"], 0);
}

using StatusPage = Tills;

SLOW(StatusPage, HasChartsErrorsConflictsAndValidationsAndKeepsNamesAsText);
TEST_F(StatusPage, HasChartsErrorsConflictsAndValidationsAndKeepsNamesAsText) {
  const std::string name = "<script>\"x\"&\n</script>";
  master.run(
      "CREATE TABLE tag (id varchar(40) PRIMARY KEY, n int); INSERT INTO tag VALUES ('<img "
      "src=x>', 0)");
  begin();
  subscribe(master, till, {"customer", "--into", "people", "--fire-triggers"}, name);
  master.run("UPDATE tag SET n = 1; UPDATE goods SET stock = 5");
  till.run("UPDATE tag SET n = 2");
  converge(master, {&till});
  till.run("DELETE FROM people");
  EXPECT_TRUE(exits(apply_command(till, {"validate", "--set", name}).run(), 3));
  till.run(
      "CREATE TRIGGER fuss BEFORE INSERT ON people BEGIN SELECT RAISE(ABORT, '<b>no</b>'); END");
  master.run("INSERT INTO customer VALUES (3, 'Cy')");
  EXPECT_TRUE(exits(try_exchange(master, till), 1));

  const Result page = apply_status(till, {"--format", "html"}).run();
  EXPECT_TRUE(exits(page, 1,
                    {"&lt;script&gt;&quot;x&quot;&amp; &lt;/script&gt;", "&lt;img src=x&gt;",
                     "&lt;b&gt;no&lt;/b&gt;", "<rect", "rows/s", "<td>different</td>",
                     "<td>update-update</td>"}));
  for (const char* markup : {"<script", "<img", "<b>", "href=", "src=\""})
    EXPECT_FALSE(mentions(page.out, {markup}));
  EXPECT_TRUE(exits(apply_status(till, {"--format", "prometheus"}).run(), 1,
                    {R"(set="<script>\"x\"&\n</script>"} 1)", "set=\"main\"} 1\n"}));
  const Json sets = status_of(apply_status(till), 1)["sets"];
  EXPECT_EQ(sets[0]["last_validation"]["rows_different"], 2);
  EXPECT_EQ(sets[1]["conflicts"], 1);
  EXPECT_EQ(sets[1]["upload_lag_rows"], 0);
}

}  // namespace
}  // namespace harness
