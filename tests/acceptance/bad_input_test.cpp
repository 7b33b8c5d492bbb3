// Bad input gets a message with the remedy, the right exit code, and nothing half made.

#include "tests/acceptance/shop.hpp"

namespace harness {
namespace {

struct BadInput : OneTarget {
  BadInput() { source.run(std::string(kItems) + kSuppliers); }

  Verdict register_refuses(const Url& address, const Words& flags, const Words& words) {
    const Verdict verdict =
        exits(capture_command(address, Words{"register"} + flags).run(), 2, words);
    return verdict ? untouched(source) : verdict;
  }

  Verdict subscribe_refuses(const Words& flags, const Words& words) {
    const Verdict verdict = exits(subscribe_command(source, target, flags).run(), 2, words);
    return verdict ? not_subscribed(source, target) : verdict;
  }
};

TEST_F(BadInput, WrongUsageExitsTwoAndNamesTheWord) {
  EXPECT_TRUE(exits(capture_program({}).run(), 2, {"register"}));
  EXPECT_TRUE(exits(apply_program({"subscrbe"}).run(), 2, {"subscrbe", "subscribe"}));
  EXPECT_TRUE(exits(capture_program({"register", "item"}).run(), 2, {"--source"}));
  EXPECT_TRUE(exits(apply_program({"run", "--once"}).run(), 2, {"--target"}));
  EXPECT_TRUE(exits(apply_command(target, {"run", "--wait", "soon"}).run(), 2, {"--wait"}));
  EXPECT_TRUE(exits(apply_command(target, {"run", "--catch-up"}).run(), 2, {"--once"}));
  EXPECT_TRUE(register_refuses(source, {}, {"--all"}));
  EXPECT_TRUE(register_refuses(source, {"item", "--colour"}, {"--colour"}));
}

TEST_F(BadInput, FlagsCannotBeAbbreviated) {
  EXPECT_TRUE(register_refuses(source, {"item", "--before"}, {"--before"}));
}

TEST_F(BadInput, AnUnknownSchemeListsTheKnownOnes) {
  EXPECT_TRUE(register_refuses("x" + source.url(), {"--all"}, {"postgresql://"}));
}

TEST_F(BadInput, ASourceFileThatIsMissingIsNotCreated) {
  EXPECT_TRUE(register_refuses(target, {"--all"}, {target.name(), "does not exist"}));
  EXPECT_FALSE(std::filesystem::exists(target.name()));
}

TEST_F(BadInput, AMissingDatabaseOrLoginIsNamed) {
  EXPECT_TRUE(register_refuses(source.url() + "_typo", {"--all"}, {source.name() + "_typo"}));
  EXPECT_TRUE(register_refuses(source.url("stranger"), {"--all"}, {"stranger"}));
}

TEST_F(BadInput, AServerThatIsDownMeansTryLater) {
  register_tables(source);
  for (const Engine engine : {Engine::Postgres, Engine::MariaDb}) {
    Server server(engine);
    const Database down(server);
    server.stop();
    const Words place = {std::to_string(server.port())};
    EXPECT_TRUE(exits(subscribe_command(source, down).run(), kTryLater, place));
    if (engine != Engine::Postgres) continue;
    EXPECT_TRUE(exits(capture_command(down, {"run", "--once"}).run(), kTryLater, place));
    EXPECT_TRUE(exits(subscribe_command(down, target).run(), kTryLater, place));
  }
  EXPECT_TRUE(not_subscribed(source, target));
}

TEST_F(BadInput, AMissingOdbcDriverNamesItsPackage) {
  register_tables(source);
  const Scratch no_drivers;
  write_file(no_drivers / "odbcinst.ini", "");
  Database mariadb(Engine::MariaDb);
  const std::string with_drivers_option = mariadb.url() + "?no_cache=1";
  EXPECT_TRUE(exits(subscribe_command(source, with_drivers_option)
                        .with_environment("ODBCSYSINI", no_drivers.path())
                        .run(),
                    2, {"odbc-mariadb"}));
  EXPECT_TRUE(not_subscribed(source, target));
}

TEST_F(BadInput, AnUnknownOdbcDriverIsNamed) {
  EXPECT_TRUE(register_refuses(std::string("odbc:Driver=Abacus"), {"--all"}, {"Abacus"}));
}

TEST_F(BadInput, AWalLevelBelowLogicalComesWithTheFix) {
  const Server server(Engine::Postgres, {"wal_level=replica"});
  Database plain(server);
  plain.run(kItems);
  EXPECT_TRUE(exits(capture_command(plain, {"register", "--all"}).run(), 2,
                    {"wal_level", "logical", "restart"}));
  EXPECT_TRUE(untouched(plain));
}

TEST_F(BadInput, NoFreeSlotComesWithTheFix) {
  const Server server(Engine::Postgres, {"max_replication_slots=1"});
  Database full(server);
  full.run(kItems);
  full.run("SELECT pg_create_physical_replication_slot('taken')");
  EXPECT_TRUE(
      exits(capture_command(full, {"register", "--all"}).run(), 2, {"max_replication_slots"}));
  EXPECT_TRUE(untouched(full));
}

TEST_F(BadInput, MissingRightsOfCaptureComeWithTheStatements) {
  const std::string login = source.create_user();
  EXPECT_TRUE(
      register_refuses(source.url(login), {"item"}, {login, "REPLICATION", "GRANT CREATE"}));
}

TEST_F(BadInput, ARightRevokedBeforeTheRefreshIsNamedWithItsRemedy) {
  Database shop;
  const SourceLogins logins(shop);
  shop.run("CREATE TABLE crate (id int PRIMARY KEY); GRANT SELECT ON crate TO " + logins.apply);
  register_tables(shop);
  shop.run("GRANT ALL ON SCHEMA asn TO " + logins.apply +
           "; GRANT ALL ON ALL TABLES IN SCHEMA asn TO " + logins.apply);
  subscribe(shop.url(logins.apply), target);
  capture_once(shop);
  shop.run("REVOKE SELECT ON crate FROM " + logins.apply);
  EXPECT_TRUE(exits(apply_command(target, {"run", "--once"}).run(), 1, {"crate", "needs SELECT"}));
}

TEST_F(BadInput, MissingRightsOfApplyAreFoundAtSubscribe) {
  const SourceLogins logins(source);
  source.run("ALTER TABLE item OWNER TO " + logins.capture);
  register_tables(source.url(logins.capture), {"item"});
  logins.grant_control_tables(source);
  EXPECT_TRUE(exits(subscribe_command(source.url(logins.apply), target).run(), 2,
                    {"item", "GRANT SELECT"}));
  EXPECT_TRUE(not_subscribed(source, target));
}

TEST_F(BadInput, ATargetThatMayNotBeWrittenLeavesNothingAtTheSource) {
  register_tables(source);
  Database closed;
  EXPECT_TRUE(
      exits(subscribe_command(source, closed.url(closed.create_user())).run(), 2, {closed.name()}));
  EXPECT_TRUE(not_subscribed(source, closed));
}

TEST_F(BadInput, AnUnknownTableSuggestsTheNearName) {
  EXPECT_TRUE(register_refuses(source, {"item", "suplier"}, {"suplier", "supplier"}));
  register_tables(source);
  EXPECT_TRUE(subscribe_refuses({"item", "suplier"}, {"suplier", "supplier"}));
  EXPECT_TRUE(exits(capture_command(source, {"unregister", "item", "suplier"}).run(), 2,
                    {"suplier", "supplier"}));
  EXPECT_EQ(registered(source), "item supplier");
}

TEST_F(BadInput, WhatCannotBeRegisteredIsRefused) {
  source.run("CREATE VIEW shelf AS TABLE item; CREATE UNLOGGED TABLE basket (id int PRIMARY KEY)");
  EXPECT_TRUE(register_refuses(source, {"shelf"}, {"shelf"}));
  EXPECT_TRUE(register_refuses(source, {"basket"}, {"basket", "SET LOGGED"}));
  EXPECT_TRUE(register_refuses(source, {"--match", "sales.*"}, {"sales.*"}));
  EXPECT_TRUE(register_refuses(source, {"item", "--columns", "id,stok"}, {"stok"}));
}

TEST_F(BadInput, WhatCannotBeSubscribedIsRefused) {
  register_tables(source, {"item"});
  EXPECT_TRUE(subscribe_refuses({"supplier"}, {"supplier", "synchpoint-capture register"}));
  EXPECT_TRUE(subscribe_refuses({"item", "--exclude-column", "item.stok"}, {"stok"}));
  EXPECT_TRUE(subscribe_refuses({"item", "--exclude-column", "item.id"}, {"id", "key"}));
  EXPECT_TRUE(subscribe_refuses({"item", "--column", "half=stok / 2"}, {"stok"}));
  EXPECT_TRUE(subscribe_refuses({"item", "--replace", "--already-loaded"}, {"--replace"}));
  register_tables(source);
  EXPECT_TRUE(subscribe_refuses({"--all", "--into", "both"}, {"--into"}));
}

TEST_F(BadInput, RunningTooEarlySaysWhatComesFirst) {
  EXPECT_TRUE(exits(capture_command(source, {"run"}).run(), 2, {"register"}));
  EXPECT_TRUE(exits(subscribe_command(source, target).run(), 2, {"synchpoint-capture register"}));
  EXPECT_TRUE(exits(apply_command(target, {"run", "--once"}).run(), 2, {"subscribe"}));
  EXPECT_TRUE(untouched(source));
  EXPECT_FALSE(std::filesystem::exists(target.name()));
}

TEST_F(BadInput, AnUnknownSetOrQualifierIsNamed) {
  mirror(source, target);
  for (const Words& words : {Words{"run", "--once", "--set", "mian"},
                             {"run", "--once", "--qualifier", "mian"},
                             {"refresh", "--set", "mian"},
                             {"unsubscribe", "--set", "mian"}}) {
    EXPECT_TRUE(exits(apply_command(target, words).run(), 2, {"mian"}));
  }
}

TEST_F(BadInput, AFileThatIsNoDatabaseIsLeftAlone) {
  register_tables(source);
  const std::string letter(2000, 'a');
  write_file(target.name(), letter);
  EXPECT_TRUE(exits(subscribe_command(source, target).run(), 2, {target.name()}));
  EXPECT_EQ(read_file(target.name()), letter);
}

TEST_F(BadInput, ASqliteFileInAMissingFolderIsNamed) {
  register_tables(source);
  EXPECT_TRUE(exits(subscribe_command(source, target.url() + ".d/shop.db").run(), 2, {".d"}));
  EXPECT_TRUE(not_subscribed(source, target));
}

}  // namespace
}  // namespace harness
