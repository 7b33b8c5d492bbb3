// A source whose control tables and changes are in a distribution database.

#include <thread>

#include "tests/acceptance/status.hpp"
#include "tests/support/lingering.hpp"

namespace harness {
namespace {

struct Distributed : testing::TestWithParam<Engine> {
  Distributed() {
    source.run(
        "CREATE TABLE item (id int PRIMARY KEY, name varchar(20), price int);"
        "CREATE TABLE sale (item int, amount int);"
        "INSERT INTO item VALUES (1, 'pen', 10), (2, 'ink', 60)");
    source.distribute_to(distribution);
  }

  void sell() {
    source.run("BEGIN; INSERT INTO sale VALUES (1, 2); UPDATE item SET price = price + 25; COMMIT");
  }
  bool on_postgresql() const { return GetParam() == Engine::Postgres; }

  Database distribution{GetParam()};
  Database source{GetParam()};
  Database target{Engine::Sqlite};
};
INSTANTIATE_TEST_SUITE_P(, Distributed, testing::Values(Engine::Postgres, Engine::MariaDb),
                         [](const auto& each) { return engine_name(each.param); });

TEST_P(Distributed, ASourceHoldsNoTableOfOurs) {
  mirror(source, target);
  sell();
  replicate(source, target);
  EXPECT_TRUE(same_tables(source, target));
  EXPECT_EQ(refresh_count(target), 1);
  EXPECT_EQ(source.tables(), (Words{"item", "sale"}));
  EXPECT_EQ(distribution.count(cd_table(source, "sale")), 1);
  EXPECT_TRUE(exits(apply_command(target, {"status"}).run(), 0, {distribution.name()}));
  EXPECT_TRUE(exits(validate_command(target, {"item"}).run(), 0));

  apply_command(target, {"unsubscribe", "--set", "main"}).must();
  capture_command(source, {"uninstall"}).must();
  EXPECT_EQ(distribution.tables(), Words());
}

TEST_P(Distributed, ASignalTakesEffectAfterAllThatWasCommitted) {
  mirror(source, target);
  if (on_postgresql()) source.run("SET synchronous_commit = off");
  sell();
  const long signal = send_signal(source, "CMD", "STOP");
  EXPECT_TRUE(exits(capture_command(source, {"run", "--no-prune"}).run(), 0, {"STOP"}));
  EXPECT_EQ(signal_state(source, signal), "R");
  EXPECT_EQ(distribution.count(cd_table(source, "sale") + " WHERE ibmsnap_commitseq < (SELECT " +
                               "max(signal_lsn) FROM " + distribution.control("signal") + ")"),
            1);
}

TEST_P(Distributed, FiltersExpressionsAndHistoriesAreWorkedOutThere) {
  register_tables(source);
  subscribe(source, target, {"item", "--where", "price > 50", "--column", "loud=upper(name)"});
  // The set remembers its distribution database.
  subscribe(source.url(), target, {"item", "--into", "trail", "--as", "ccd", "--uow-columns"});
  const Process daemon = capture_command(source, {"run"}).start();
  catch_up(target);
  sell();
  sell();
  source.run("DELETE FROM item WHERE id = 2");
  catch_up(target);
  EXPECT_EQ(target.text("SELECT id, loud, price FROM item"), "1|PEN|60");
  EXPECT_EQ(target.text("SELECT count(*), sum(price) FROM trail"), "5|400");
}

TEST_P(Distributed, AnApplicationNamesItsActorAtTheSource) {
  register_tables(source);
  subscribe(source, target, {"sale", "--as", "ccd", "--uow-columns"});
  replicate(source, target);
  if (!on_postgresql())
    source.run("CREATE TABLE ibmsnap_signal (id SERIAL, a int, b int, c int, actor text)");
  source.run(std::string("BEGIN; INSERT INTO sale VALUES (1, 1);") +
             (on_postgresql() ? "SELECT pg_logical_emit_message(true, 'synchpoint.actor', 'ann');"
                              : "INSERT INTO ibmsnap_signal (actor) VALUES ('ann');") +
             "COMMIT; INSERT INTO sale VALUES (2, 2)");
  const long misplaced = send_signal(source, "USER", "ACTOR", "bob");
  replicate(source, target);
  EXPECT_EQ(target.text("SELECT item, ibmsnap_authid FROM sale ORDER BY 1"), "1|ann\n2|NULL");
  EXPECT_EQ(signal_state(source, misplaced), "F");
}

TEST_P(Distributed, WhatNeedsToBeBesideTheTablesIsRefused) {
  const std::string function =
      on_postgresql() ? "CREATE FUNCTION twice(n int) RETURNS int IMMUTABLE RETURN n * "
                      : "CREATE FUNCTION twice(n int) RETURNS int DETERMINISTIC RETURN n * ";
  source.run(function + "2; CREATE VIEW dear AS SELECT * FROM item WHERE price > 50");
  distribution.run(function + "3");
  register_tables(source);
  for (const Words& words : {Words{"item", "--as", "replica"},
                             {"dear"},
                             {"item", "--column", "n=twice(price)"},
                             {"item", "--column", "n=(SELECT count(*) FROM sale)"}}) {
    EXPECT_TRUE(
        exits(subscribe_command(source, target, words).run(), 2, {"distribution database"}));
  }
  subscribe(source, target, {"dear", "--refresh-only"});
  replicate(source, target);
  EXPECT_EQ(target.count("dear"), 1);
}

TEST_P(Distributed, OneDatabaseServesSeveralSourcesAndIsTheirTarget) {
  Database second(GetParam());
  second.run("CREATE TABLE item (id int PRIMARY KEY, n int); INSERT INTO item VALUES (7, 0)");
  second.distribute_to(distribution);
  mirror(source, distribution);
  register_tables(second);
  subscribe(second, distribution, {"item", "--into", "other", "--where", "n >= 0"}, "other");
  const Process one = capture_command(source, {"run"}).start();
  const Process other = capture_command(second, {"run"}).start();
  catch_up(distribution);
  sell();
  second.run("UPDATE item SET n = 5");
  catch_up(distribution);
  EXPECT_TRUE(same_rows(source, distribution, "item"));
  EXPECT_EQ(distribution.text("SELECT id, n FROM other"), "7|5");
  EXPECT_TRUE(exits(capture_command(second, {"prune"}).run(), 0));
  EXPECT_TRUE(exits(capture_command(distribution, {"uninstall"}).run(), 2, {"another source's"}));
}

TEST_P(Distributed, ALostDistributionDatabaseIsAGap) {
  mirror(source, target);
  distribution.back_up();
  sell();
  replicate(source, target);
  distribution.restore();
  sell();
  const Result captured = capture_command(source, {"run", "--once"}).run();
  if (on_postgresql()) {
    EXPECT_TRUE(exits(captured, 1, {"there is a gap"}));
    capture_command(source, {"run", "--once", "--cold"}).must();
  }
  EXPECT_TRUE(exits(apply_command(target, {"run", "--once"}).run(), 1, {"gone backwards"}));

  Database empty(GetParam());
  distribution.copy_from(empty);
  EXPECT_TRUE(exits(capture_command(source, {"run", "--once"}).run(), 2, {"there is a gap"}));
  EXPECT_TRUE(exits(apply_command(target, {"status"}).run(), 1));
  register_tables(source);
  refresh_command(target, {"--later"}).must();
  replicate(source, target);
  EXPECT_TRUE(same_tables(source, target));
}

TEST_P(Distributed, AnInstallationMovesThereWithoutARefresh) {
  source.run(
      on_postgresql()
          ? "ALTER TABLE item ADD weight real"
          : "ALTER TABLE item ADD weight float, MODIFY name varchar(20) CHARACTER SET latin1");
  mirror(source.url(), target);
  source.run("INSERT INTO item VALUES (3, 'café', 1, 1.2345678)");
  capture_once(source.url());
  sell();
  EXPECT_TRUE(exits(capture_command(source, {"run", "--once"}).run(), 2, {"distribute"}));

  const Command move = capture_command(source, {"distribute"});
  for (const char* point : {"distribute-after-copy:kill", "distribute-after-move:kill"})
    EXPECT_TRUE(exits(run_when_free(move.with_fault(point)), kKilled));
  EXPECT_TRUE(exits(run_when_free(move), 0));
  EXPECT_EQ(source.tables(), (Words{"item", "sale"}));
  sell();
  subscribe(source, target);
  replicate(source, target);
  EXPECT_TRUE(same_tables(source, target));
  EXPECT_EQ(refresh_count(target), 1);
}

TEST_P(Distributed, AnInstallationStaysWhileAMemberNeedsTheSource) {
  source.run(std::string("CREATE FUNCTION twice(n int) RETURNS int ") +
             (on_postgresql() ? "IMMUTABLE" : "DETERMINISTIC") +
             " RETURN n * 2; CREATE VIEW dear AS SELECT * FROM item WHERE price > 50");
  register_tables(source.url());
  subscribe(source.url(), target, {"dear"}, "views");
  subscribe(source.url(), target, {"item", "--where", "twice(price) > 9"});
  const Command move = capture_command(source, {"distribute"});
  EXPECT_TRUE(
      exits(move.run(), 2, {"nothing was moved", "dear, in set views", "item, in set main"}));

  apply_command(target, {"unsubscribe", "--set", "views"}).must();
  subscribe(source.url(), target,
            {"item", "--where", "2 * price > 9", "--column", "loud=upper(name)"});
  EXPECT_TRUE(exits(move.run(), 0));
}

TEST_P(Distributed, DefinitionsAndSnapshotsNameIt) {
  mirror(source, target);
  const Scratch folder;
  apply_command(target, {"export", "--set", "main", "--to", folder / "set"}).must();
  EXPECT_TRUE(mentions(read_file(folder / "set"), {"distribution = " + distribution.url()}));
  const Process daemon = capture_command(source, {"run"}).start();
  Database defined(Engine::Sqlite);
  apply_command(defined, {"define", "--from", folder / "set"}).must();
  write_file(folder / "config",
             "source = " + source.url() + "\ndistribution = " + distribution.url() + "\n");
  apply_program({"snapshot", "--config", folder / "config", "--set", "main", "--all", "--to",
                 folder / "copy"})
      .must();
  Database loaded(Engine::Sqlite);
  apply_command(loaded, {"load", "--from", folder / "copy"}).must();
  sell();
  for (Database* each : {&defined, &loaded}) {
    catch_up(*each);
    EXPECT_TRUE(same_tables(source, *each));
  }
}

TEST(DistributedPostgresql, TypesOfTheSourceAreUsedOnlyAsFarAsTheirTextTells) {
  Database distribution;
  Database source;
  Database target(Engine::Sqlite);
  source.distribute_to(distribution);
  source.run(
      "CREATE TYPE stage AS ENUM ('new', 'done', 'billed');"
      "CREATE TABLE job (id int PRIMARY KEY, stage stage); INSERT INTO job VALUES (1, 'new')");
  register_tables(source);
  EXPECT_TRUE(exits(subscribe_command(source, target, {"job", "--where", "stage > 'new'"}).run(), 2,
                    {"CAST(stage AS text)"}));
  subscribe(source, target,
            {"job", "--where", "stage <> 'new'", "--column", "s=upper(stage::text)"});
  replicate(source, target);
  source.run("UPDATE job SET stage = 'billed'; INSERT INTO job VALUES (2, 'new')");
  replicate(source, target);
  EXPECT_EQ(target.text("SELECT id, stage, s FROM job"), "1|billed|BILLED");
}

TEST(DistributedPostgresql, TextIsNotComparedUnderAnotherLocale) {
  Database distribution(Engine::Postgres, "LOCALE 'C'");
  Database source;
  Database target(Engine::Sqlite);
  source.distribute_to(distribution);
  source.run("CREATE TABLE t (id int PRIMARY KEY, name text)");
  register_tables(source);
  EXPECT_TRUE(exits(subscribe_command(source, target, {"t", "--column", "u=upper(name)"}).run(), 2,
                    {"locale"}));
  subscribe(source, target, {"t", "--where", "id > 0"});
}

TEST(DistributedPostgresql, AFilterOnTextDoesNotMoveToAnotherLocale) {
  Database distribution(Engine::Postgres, "LOCALE 'C'");
  Database source;
  Database target(Engine::Sqlite);
  source.run("CREATE TABLE t (id int PRIMARY KEY, name text)");
  register_tables(source);
  subscribe(source, target, {"t", "--where", "name > 'm'"});
  source.distribute_to(distribution);
  EXPECT_TRUE(exits(capture_command(source, {"distribute"}).run(), 2, {"another locale"}));
}

TEST(DistributedPostgresql, ASecondInstallationDoesNotTakeTheSlot) {
  Database distribution;
  Database other;
  Database source;
  source.distribute_to(distribution);
  source.run("CREATE TABLE t (id int PRIMARY KEY)");
  register_tables(source);
  for (const Url& url : {Url(source.url()), Url(source.url(), other.url())}) {
    for (const Words& words : {Words{"register", "t"}, {"uninstall"}})
      EXPECT_TRUE(exits(capture_command(url, words).run(), 2, {distribution.name()}));
  }
  capture_once(source);
}

TEST(DistributedPostgresql, ChangesAreForThoseWhoAreGivenThePacks) {
  Database distribution;
  Database source;
  source.distribute_to(distribution);
  source.run("CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (id int PRIMARY KEY)");
  const std::string reporter = distribution.create_user();
  const std::string applier = distribution.create_user();
  distribution.run("ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO " + reporter);
  register_tables(source, {"a"});
  distribution.run("GRANT SELECT ON ALL TABLES IN SCHEMA asn TO " + applier);
  register_tables(source, {"b"});
  const auto readable = [&](const std::string& role) {
    return distribution.count(
        "unnest('{asn.cd_a, asn.cd_b, asn.ibmsnap_packs}'::text[]) AS t WHERE "
        "has_table_privilege(" +
        quote_text(role) + ", t, 'SELECT')");
  };
  EXPECT_EQ(readable(reporter), 0);
  EXPECT_EQ(readable(applier), 3);
}

TEST(DistributedMariadb, AReadOnlySourceNeedsOnlySelectAndTheReplicationRights) {
  const Server server(Engine::MariaDb);
  Database distribution(Engine::MariaDb);
  Database source(server);
  Database target(Engine::Sqlite);
  const std::string login = source.create_user();
  source.run(
      "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1); SET GLOBAL read_only = 1;"
      "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO " +
      login + "; GRANT SELECT ON " + source.name() + ".* TO " + login);
  const Url url(source.url(login), distribution.url());
  register_tables(url);
  subscribe(url, target, {"t", "--where", "id > 0"});
  replicate(url, target);
  source.run("INSERT INTO t VALUES (2)");
  replicate(url, target);
  EXPECT_TRUE(same_tables(source, target));
}

TEST(DistributedMariadb, ARefreshWithoutLocksWaitsForWhatIsLoggedButNotYetVisible) {
  if (!on_mysql()) GTEST_SKIP() << "MariaDB tells a snapshot's place";
  const Server server(Engine::MariaDb);
  Database distribution(Engine::MariaDb);
  Database source(server);
  Database target(Engine::Sqlite);
  const std::string login = source.create_user();
  source.run("CREATE TABLE t (id int); GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO " +
             login + "; GRANT SELECT ON " + source.name() + ".* TO " + login);
  const Url url(source.url(login), distribution.url());
  mirror(url, target);
  source.run("SET GLOBAL binlog_group_commit_sync_delay = 1000000");

  for (const Words& modes : {Words{"ON"}, Words{"ON_PERMISSIVE", "OFF_PERMISSIVE"}}) {
    for (const std::string& mode : modes) source.run("SET GLOBAL gtid_mode = " + mode);
    const std::string end = source.text("SHOW BINARY LOG STATUS");
    {
      const std::jthread commit(
          [session = source.connect()] { session->run("INSERT INTO t VALUES (1)"); });
      ASSERT_TRUE(eventually([&] { return source.text("SHOW BINARY LOG STATUS") != end; }));
      refresh_command(target).must();
    }
    replicate(url, target);
    EXPECT_TRUE(same_tables(source, target)) << modes.back();
  }
}

}  // namespace
}  // namespace harness
