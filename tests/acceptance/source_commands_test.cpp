// Signals, pruning and the other commands mean on MariaDB and SQLite what they do on PostgreSQL.

#include "tests/support/stock.hpp"

namespace harness {
namespace {

struct CommandsOn : testing::TestWithParam<Engine> {
  CommandsOn() {
    create_stock(source);
    mirror(source, target);
  }

  void add(int id) { source.run("INSERT INTO stock (id) VALUES (" + std::to_string(id) + ")"); }
  void prune() const { capture_command(source, {"prune"}).must(); }

  std::string kept() {
    return source.text("SELECT id FROM " + cd_table(source, "stock") + " ORDER BY id");
  }

  std::string state() {
    return source.text("SELECT state FROM ibmsnap_register WHERE source_table = 'stock'");
  }

  Database source{GetParam()};
  Database target{Engine::Sqlite};
};
FROM_MARIADB_AND_SQLITE(CommandsOn);

TEST_P(CommandsOn, ControlTablesLieInTheSourceAndHaveNoOwners) {
  EXPECT_EQ(source.text("SELECT source_owner, cd_owner, cd_table, state FROM ibmsnap_register"
                        " WHERE global_record = 'N'"),
            "||ibmsnap_cd_stock|A");
  Database postgres;
  create_stock(postgres);
  for (const char* table : {"register", "regcols", "regrules", "uow", "capcommit", "restart",
                            "signal", "pruncntl", "prune_set", "capparms", "capmon", "captrace"}) {
    Words expected = postgres.columns(postgres.control(table));
    std::erase_if(expected, [](auto& name) { return name.starts_with("ibmsnap_pack_"); });
    EXPECT_EQ(source.columns(source.control(table)), expected);
  }
}

TEST_P(CommandsOn, RegisteringAgainLosesNoChange) {
  add(3);
  register_tables(source);
  add(4);
  replicate(source, target);
  EXPECT_EQ(source.count("ibmsnap_register WHERE global_record = 'N'"), 1);
  EXPECT_TRUE(same_tables(source, target));
  EXPECT_EQ(refresh_count(target), 1);
}

TEST_P(CommandsOn, AfterCapstopApplyStartsTheTableAgainAndRefreshes) {
  const long stop = send_signal(source, "CMD", "CAPSTOP", "stock");
  capture_once(source);
  EXPECT_EQ(signal_state(source, stop) + state(), "CI");
  add(3);
  capture_once(source);
  EXPECT_EQ(kept(), "");

  replicate(source, target);
  EXPECT_EQ(state(), "A");
  EXPECT_TRUE(same_tables(source, target));
  EXPECT_EQ(refresh_count(target), 2);
}

TEST_P(CommandsOn, StopEndsCaptureOnce) {
  add(3);
  const long stop = send_signal(source, "CMD", "STOP");
  EXPECT_TRUE(exits(capture_command(source, {"run", "--no-prune"}).run(), 0));
  EXPECT_EQ(signal_state(source, stop), "R");
  EXPECT_EQ(kept(), "3");

  Process capture = capture_command(source, {"run", "--no-prune"}).start();
  const long later = send_signal(source, "USER", "PING");
  EXPECT_TRUE(eventually([&] { return signal_state(source, later) == "R"; }));
  EXPECT_TRUE(exits(capture.stop(), 0));
}

TEST_P(CommandsOn, AUserSignalIsStampedWithItsPlaceAmongTheChanges) {
  subscribe(source, target, {"stock", "--as", "ccd", "--into", "trail", "--uow-columns"}, "audit");
  replicate(source, target);
  source.run("BEGIN");
  add(3);
  send_signal(source, "USER", "ACTOR", "Noor");
  source.run("COMMIT");
  const long id = send_signal(source, "USER", "END OF DAY", "Friday");
  add(4);
  replicate(source, target);

  const std::string place =
      source.text("SELECT signal_lsn FROM ibmsnap_signal WHERE signal_id = " + std::to_string(id));
  EXPECT_EQ(history_of(target, "id, ibmsnap_authid, ibmsnap_commitseq > " + place, "trail"),
            "I|3|Noor|0\nI|4|NULL|1");
}

TEST_P(CommandsOn, BadSignalsFailWithAReasonAndRolledBackOnesDoNothing) {
  source.run("BEGIN");
  send_signal(source, "CMD", "CAPSTOP", "stock");
  source.run("ROLLBACK");
  const std::array ids = {send_signal(source, "CMD", "DANCE"),
                          send_signal(source, "CMD", "CAPSTART", "987654"),
                          send_signal(source, "CMD", "CAPSTOP", "nowhere")};
  add(3);
  replicate(source, target);
  for (const long id : ids) EXPECT_EQ(signal_state(source, id), "F") << "signal " << id;
  EXPECT_TRUE(mentions(source.text("SELECT description FROM ibmsnap_captrace"),
                       {"DANCE", "987654", "nowhere"}));
  EXPECT_TRUE(same_tables(source, target));
  EXPECT_EQ(refresh_count(target), 1);
}

TEST_P(CommandsOn, ALaggingTargetKeepsItsRowsUntilItHasAppliedThem) {
  Database laggard(Engine::Sqlite);
  mirror(source, laggard);
  add(3);
  replicate(source, laggard);
  add(4);
  replicate(source, target);
  prune();
  EXPECT_EQ(kept(), "4");

  replicate(source, laggard);
  const long id = send_signal(source, "CMD", "PRUNE");
  const Process capture = capture_command(source, {"run", "--no-prune"}).start();
  EXPECT_TRUE(eventually([&] { return signal_state(source, id) == "C" && kept().empty(); }));
  EXPECT_TRUE(eventually([&] { return source.count("ibmsnap_uow") == 0; }));
  EXPECT_TRUE(same_tables(source, laggard));
  EXPECT_EQ(refresh_count(laggard), 1);
}

TEST_P(CommandsOn, ASetThatOutlivedTheRetentionLimitIsRefreshed) {
  source.run("UPDATE ibmsnap_capparms SET retention_limit = 0");
  add(3);
  EXPECT_TRUE(eventually([&] {
    capture_command(source, {"run", "--once"}).must();
    return kept().empty();
  }));
  replicate(source, target);
  EXPECT_TRUE(same_tables(source, target));
  EXPECT_EQ(refresh_count(target), 2);
}

TEST_P(CommandsOn, AColdStartRefreshes) {
  add(3);
  capture_command(source, {"run", "--once", "--cold"}).must();
  replicate(source, target);
  EXPECT_TRUE(same_tables(source, target));
  EXPECT_EQ(refresh_count(target), 2);
}

TEST_P(CommandsOn, IdleDaemonsDoNotFeedOnTheirOwnWrites) {
  const Process capture = capture_command(source, {"run"}).start();
  const Process apply = apply_command(target, {"run"}).start();
  add(3);
  ASSERT_TRUE(eventually([&] { return same_tables(source, target); }));
  const auto position = [&] { return source.number("SELECT max_commitseq FROM ibmsnap_restart"); };
  EXPECT_TRUE(eventually([&] {
    const long first = position();
    return throughout(1s, [&] { return position() == first; });
  }));
}

TEST_P(CommandsOn, AnOdbcAddressServesForAllButTheBinaryLog) {
  add(3);
  const bool has_log = source.engine() == Engine::MariaDb;
  if (has_log) {
    EXPECT_TRUE(exits(capture_command(source.odbc_url(), {"run", "--once"}).run(), 2,
                      {"ODBC", "mariadb://"}));
  }
  replicate(has_log ? source.url() : source.odbc_url(), target, {"--source", source.odbc_url()});
  EXPECT_TRUE(same_tables(source, target));
}

struct UninstallFrom : testing::TestWithParam<Engine> {
  std::string catalogue() {
    if (GetParam() == Engine::MariaDb) {
      return source.text("SHOW FULL TABLES") + source.text("SHOW TRIGGERS") +
             source.text("SHOW CREATE TABLE stock");
    }
    return source.text(
               "SELECT sql FROM sqlite_schema WHERE name NOT GLOB 'sqlite_*' ORDER BY name") +
           source.text("PRAGMA user_version");
  }

  Database source{GetParam()};
  Database target{Engine::Sqlite};
};
FROM_MARIADB_AND_SQLITE(UninstallFrom);

TEST_P(UninstallFrom, LeavesNothingBehindAndNeitherDoesALookAhead) {
  source.run(
      "CREATE TABLE stock (id int PRIMARY KEY, code int UNIQUE); CREATE TABLE gone (id int)");
  const std::string before = catalogue();
  capture_command(source, {"check", "--all"}).must();
  capture_command(source, {"register", "--all", "--print-sql"}).must();
  EXPECT_EQ(catalogue(), before);

  mirror(source, target);
  source.run("REPLACE INTO stock VALUES (1, 1), (2, 1)");
  apply_command(target, {"unsubscribe", "--set", "main"}).must();
  capture_command(source, {"unregister", "gone"}).must();
  EXPECT_FALSE(source.has_table("ibmsnap_cd_gone"));
  source.run("INSERT INTO gone VALUES (1)");
  capture_command(source, {"uninstall"}).must();
  EXPECT_EQ(catalogue(), before);
  EXPECT_EQ(source.text("DELETE FROM gone; REPLACE INTO stock VALUES (3, 1); SELECT * FROM stock"),
            "3|1");
}

}  // namespace
}  // namespace harness
