// ClickHouse as a target, beyond what the scenarios show.

#include "tests/support/clickhouse.hpp"

namespace harness {
namespace {

constexpr const char* kOwnEngine =
    "ibmsnap_version UInt128, ibmsnap_deleted UInt8) ENGINE = ReplacingMergeTree(ibmsnap_version, "
    "ibmsnap_deleted) ";

struct Clickhouse : ClickhouseTest {
  void create_sales() {
    source->run(
        "CREATE TABLE sale (id int PRIMARY KEY, day date, shop text, note text);"
        "INSERT INTO sale SELECT n, DATE '2030-01-01' + n, 's' || n % 3, 'x' FROM "
        "generate_series(1, 90) n");
    register_tables(*source);
  }
  void move_sales() {
    source->run(
        "UPDATE sale SET day = day + 40 WHERE id % 2 = 0; UPDATE sale SET shop = 'new' WHERE id % "
        "5 = 0;"
        "UPDATE sale SET id = id + 1000 WHERE id % 7 = 0; DELETE FROM sale WHERE id % 11 = 0");
  }
  std::string layout() {
    return target->text(
        "SELECT sorting_key, partition_key FROM system.tables WHERE database = currentDatabase() "
        "AND name = 'ibmsnap_rows_sale'");
  }
  Verdict validates(int code = 0, const Words& words = {}) {
    const Process capture = capture_command(*source, {"run"}).start();
    return exits(validate_command(*target, words).run(), code);
  }
};

TEST_F(Clickhouse, LaterCommandsNeedOnlyTheTargetAndUninstallLeavesOnlyTheRows) {
  create_sales();
  mirror(*source, *target);
  move_sales();
  EXPECT_TRUE(replicates());
  EXPECT_EQ(refresh_count(*target), 1);
  EXPECT_TRUE(exits(apply_command(*target, {"status"}).run(), 0, {"main", "healthy"}));
  EXPECT_EQ(target->text("SELECT set_name, synchpoint FROM ibmsnap_positions"),
            source->text("SELECT set_name, synchpoint FROM " + target->control("subs_set")));
  if (clickhouse_shards() > 1) {
    EXPECT_EQ(target->number("SELECT uniqExact(_shard_num) FROM ibmsnap_shards_sale"), 2);
  }

  apply_command(*target, {"uninstall"}).must();
  EXPECT_TRUE(equal());
  EXPECT_EQ(target->tables().size(), 1 + clickhouse_shards());
  EXPECT_EQ(source->count("pg_namespace WHERE nspname LIKE 'ibmsnap%'"), 0);
  EXPECT_TRUE(exits(once().run(), 2, {"has no sets"}));
  EXPECT_TRUE(exits(apply_command(*target, {"uninstall"}).run(), 0, {"nothing"}));
}

TEST_F(Clickhouse, TheVersionsOfAnEarlierInstallationOutweighNoChange) {
  create_sales();
  mirror(*source, *target);
  for (int commit = 0; commit < 40; ++commit)
    source->run("UPDATE sale SET note = note || 'x' WHERE id = 1");
  replicate(*source, *target);
  apply_command(*target, {"uninstall"}).must();
  capture_command(*source, {"uninstall"}).must();
  register_tables(*source);
  EXPECT_TRUE(exits(try_subscribe({"sale", "--already-loaded"}), 2, {"--replace"}));
  subscribe(*source, *target, {"sale", "--replace"});
  replicate(*source, *target);
  source->run("UPDATE sale SET note = 'later' WHERE id = 1");
  EXPECT_TRUE(replicates());
}

TEST_F(Clickhouse, ARefreshMakesTheTablesOfAShardThatWasReplaced) {
  if (clickhouse_shards() == 1) GTEST_SKIP();
  create_sales();
  mirror(*source, *target);
  const auto second = connect_clickhouse(target->port() + 2, "system");
  for (const char* verb : {"DROP", "CREATE"}) second->run(verb + (" DATABASE " + target->name()));
  EXPECT_TRUE(exits(try_replicate(*source, *target), 1, {"refresh --set main"}));
  refresh_command(*target).must();
  move_sales();
  EXPECT_TRUE(replicates());
}

TEST_F(Clickhouse, AColumnThatItsLayoutNamesIsFollowedOnceThatIsChanged) {
  create_sales();
  subscribe(*source, *target, {"sale", "--order-by", "shop", "--partition-by", "toYYYYMM(day)"});
  replicate(*source, *target);
  source->run("ALTER TABLE sale RENAME shop TO store");
  EXPECT_TRUE(exits(try_replicate(*source, *target), 1, {"--order-by"}));
  subscribe(*source, *target, {"sale", "--order-by", "store"});
  EXPECT_TRUE(replicates());
  source->run("ALTER TABLE sale DROP day");
  EXPECT_TRUE(exits(try_replicate(*source, *target), 1, {"--partition-by"}));
  subscribe(*source, *target, {"sale", "--partition-by", "tuple()"});
  EXPECT_TRUE(replicates());
}

TEST_F(Clickhouse, TheSourcesOwnerCanStillDumpIt) {
  const std::string owner = source->create_user();
  source->run("CREATE TABLE item (id int PRIMARY KEY); ALTER TABLE item OWNER TO " + owner);
  mirror(*source, *target);
  EXPECT_TRUE(exits(Command{{postgres_program("pg_dump"), source->url(owner)}}.run(), 0,
                    {"ibmsnap_subs_set"}));
}

TEST_F(Clickhouse, TypesAreNative) {
  source->run(
      "CREATE TABLE t (id bigint PRIMARY KEY, ok bool, price numeric(12,2), u uuid, day date, at "
      "timestamptz, tags text[]);"
      "INSERT INTO t VALUES (1, true, -1.5, 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '1969-12-31', "
      "'1500-01-01 00:00:00.25Z', '{a,NULL}')");
  mirror(*source, *target);
  const std::string types =
      "SELECT type FROM system.columns WHERE database = currentDatabase() AND table = 't' ORDER BY "
      "position";
  EXPECT_EQ(target->text(types),
            "Int64\nNullable(Bool)\nNullable(Decimal(12, 2))\nNullable(UUID)\nNullable(Date32)\n"
            "Nullable(DateTime64(6, 'UTC'))\nArray(Nullable(String))");
  EXPECT_EQ(target->text("SELECT * FROM t WHERE has(tags, 'a')"),
            "1|true|-1.5|a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11|1969-12-31|1500-01-01 "
            "00:00:00.250000|['a',NULL]");

  source->run("INSERT INTO t (id, tags) VALUES (2, NULL), (3, '{}')");
  EXPECT_TRUE(replicates());
  EXPECT_EQ(target->text("SELECT id, tags FROM t WHERE id > 1 ORDER BY id"), "2|NULL\n3|[]");
  EXPECT_TRUE(validates());
}

TEST_F(Clickhouse, AValueThatItWouldAlterStopsTheSetUntilItsColumnHasAnotherType) {
  create_sales();
  mirror(*source, *target);
  source->run("UPDATE sale SET day = '1899-12-31' WHERE id = 7");
  EXPECT_TRUE(exits(try_replicate(*source, *target), 1,
                    {"sale", "(id) = (7)", "1899-12-31", "1900-01-01"}));
  subscribe(*source, *target, {"sale", "--column-type", "sale.day=Nullable(String)"});
  EXPECT_TRUE(replicates());
}

TEST_F(Clickhouse, ALargeValueOutlivesAnUpdateThatLeavesItAlone) {
  source->run(
      "CREATE TABLE t (id int PRIMARY KEY, n int, body text); ALTER TABLE t ALTER body SET STORAGE "
      "EXTERNAL;"
      "INSERT INTO t SELECT n, 0, repeat(md5(n::text), 400) FROM generate_series(1, 2) n");
  mirror(*source, *target);
  source->run("UPDATE t SET n = 1 WHERE id = 1; UPDATE t SET id = 20 WHERE id = 2");
  EXPECT_TRUE(replicates());
  EXPECT_EQ(refresh_count(*target), 1);
}

TEST_F(Clickhouse, AChangeToASortingColumnLeavesNoOldRow) {
  create_sales();
  subscribe(*source, *target, {"sale", "--order-by", "shop", "--partition-by", "toYYYYMM(day)"});
  replicate(*source, *target);
  EXPECT_EQ(layout(), "shop, id|toYYYYMM(day)");
  move_sales();
  source->run("UPDATE sale SET shop = NULL, day = NULL WHERE id = 1");
  EXPECT_TRUE(replicates());
  const std::string january = "sale WHERE day < '2030-02-01'";
  EXPECT_EQ(target->count(january), source->count(january));
  target->run_on_shards("OPTIMIZE TABLE ibmsnap_rows_sale FINAL");
  EXPECT_TRUE(equal());
  EXPECT_EQ(refresh_count(*target), 1);

  subscribe(*source, *target, {"sale", "--order-by", "id, day"});
  move_sales();
  EXPECT_TRUE(replicates());
  EXPECT_EQ(layout(), "id, day|toYYYYMM(day)");
}

TEST_F(Clickhouse, ADefinitionCarriesTheLayoutToAnotherTargetOfTheSameControlDatabase) {
  create_sales();
  subscribe(*source, *target, {"sale", "--order-by", "shop"});
  const Scratch folder;
  apply_command(*target, {"export", "--set", "main", "--to", folder / "set"}).must();
  Database other(Engine::Clickhouse);
  apply_command(other, {"define", "--from", folder / "set"}).must();
  const Process capture = capture_command(*source, {"run"}).start();
  const Process apply = apply_command(*target, {"run"}).start();
  move_sales();
  catch_up(other);
  EXPECT_TRUE(same_tables(*source, other));
  EXPECT_TRUE(mentions(other.text("SHOW CREATE ibmsnap_rows_sale"), {"ORDER BY (shop, id)"}));
  EXPECT_TRUE(eventually([&] { return equal(); }));
}

TEST_F(Clickhouse, ARefreshKeepsAnIndexThatTheUserAdded) {
  create_sales();
  mirror(*source, *target);
  target->run_on_shards("ALTER TABLE ibmsnap_rows_sale ADD INDEX by_shop shop TYPE set(9)");
  refresh_command(*target).must();
  EXPECT_TRUE(equal());
  EXPECT_TRUE(mentions(target->text("SHOW CREATE ibmsnap_rows_sale"), {"by_shop"}));
}

TEST_F(Clickhouse, ATableOfTheUsersIsCheckedAndUsed) {
  create_sales();
  const std::string columns =
      " (id Int64, day Date, shop LowCardinality(String), note Nullable(String), ";
  const std::string durable = " SETTINGS fsync_after_insert = 1";
  const auto make = [&](const std::string& name, const std::string& rest) {
    target->run_on_shards("CREATE OR REPLACE TABLE " + name + columns + rest);
    return try_subscribe({"sale"});
  };
  EXPECT_TRUE(
      exits(make("sale", "x Int8) ENGINE = MergeTree ORDER BY id"), 2, {"ibmsnap_rows_sale"}));
  target->run_on_shards("DROP TABLE sale");
  const std::string name = "ibmsnap_rows_sale";
  const std::string engine = kOwnEngine;
  EXPECT_TRUE(
      exits(make(name, "x Int8) ENGINE = MergeTree ORDER BY id"), 2, {"ReplacingMergeTree"}));
  EXPECT_TRUE(exits(make(name, engine + "ORDER BY id"), 2, {"fsync_after_insert"}));
  EXPECT_TRUE(exits(make(name, engine + "ORDER BY (shop, intDiv(id, 2))" + durable), 2,
                    {"ORDER BY", "(id)"}));
  EXPECT_TRUE(
      exits(make(name, engine + "PARTITION BY toYYYYMM(day) ORDER BY (shop, id)" + durable), 0));
  EXPECT_TRUE(replicates());
  move_sales();
  EXPECT_TRUE(replicates());

  target->run("INSERT INTO ibmsnap_rows_sale (id, shop) VALUES (5000, 'stray')");
  move_sales();
  refresh_command(*target).must();
  EXPECT_TRUE(replicates());
  source->run("ALTER TABLE sale ADD paid bool; UPDATE sale SET paid = id > 9");
  EXPECT_TRUE(replicates());
  source->run("UPDATE sale SET shop = NULL WHERE id = 1");
  EXPECT_TRUE(exits(try_replicate(*source, *target), 1, {"shop", "NOT NULL"}));

  source->run("DELETE FROM sale WHERE shop IS NULL; ALTER TABLE sale RENAME shop TO store");
  EXPECT_TRUE(exits(try_replicate(*source, *target), 1, {"anew on each server", "refresh"}));
  target->run_on_shards(
      "CREATE OR REPLACE TABLE " + name +
      " (id Int64, day Date, store String, note Nullable(String), paid Nullable(Bool), " + engine +
      "ORDER BY (store, id)" + durable);
  refresh_command(*target).must();
  EXPECT_TRUE(replicates());
}

TEST_F(Clickhouse, ValidationFindsDriftBehindChangesInFlightAndRepairsIt) {
  create_sales();
  source->run("CREATE TABLE tally (n int); INSERT INTO tally VALUES (1), (1), (NULL)");
  register_tables(*source);
  subscribe(*source, *target, {"sale", "--order-by", "shop"});
  mirror(*source, *target);
  source->run(
      "UPDATE sale SET note = 'in flight' WHERE id IN (2, 3); DELETE FROM sale WHERE id = 4; "
      "INSERT INTO tally VALUES (1)");
  EXPECT_TRUE(validates());
  target->run("INSERT INTO " + versions_of("sale") +
              " (id, day, shop, note, ibmsnap_version, ibmsnap_deleted) VALUES "
              "(1, NULL, 's1', 'wrong', 1, 0), (6, NULL, 's0', '', 1, 1), (8, NULL, 'twice', '', "
              "1, 0), (500, NULL, NULL, '', 1, 0)");
  target->run("INSERT INTO " + versions_of("tally") + " (n) VALUES (9)");
  EXPECT_TRUE(validates(3));
  const Process capture = capture_command(*source, {"run"}).start();
  EXPECT_TRUE(exits(validate_command(*target, {"--repair"}).run(), 0));
  catch_up(*target);
  EXPECT_TRUE(equal());
}

TEST_F(Clickhouse, WhatNeedsRowsChangedInPlaceIsRefusedAndLeavesNothing) {
  create_sales();
  for (const Words& flags :
       {Words{"--as", "replica"}, {"--as", "ccd", "--condensed"}, {"--target-where", "id > 0"}})
    EXPECT_TRUE(exits(try_subscribe(Words{"sale"} + flags), 2, {"ClickHouse"}));
  EXPECT_TRUE(exits(try_subscribe({"sale", "--whole-schema"}), 2, {"--whole-schema"}));
  EXPECT_TRUE(exits(try_subscribe({"sale", "--order-by", "nothing"}), 2, {"nothing"}));
  EXPECT_TRUE(exits(try_subscribe({"sale", "--key", "shop"}), 2, {"unique index"}));
  EXPECT_TRUE(exits(try_subscribe({"sale", "--column-type", "sale.shop=FixedString(3)"}), 2,
                    {"FixedString"}));
  EXPECT_EQ(target->tables(), Words());
  EXPECT_EQ(source->count("pg_namespace WHERE nspname LIKE 'ibmsnap%'"), 0);
  EXPECT_TRUE(exits(capture_command(*target, {"check"}).run(), 2, {"only be a target"}));
  const Database other(Engine::Sqlite);
  EXPECT_TRUE(exits(subscribe_command(*source, other, {"sale", "--order-by", "shop"}).run(), 2,
                    {"ClickHouse"}));
}

TEST_F(Clickhouse, AnAddressMustListTheWholeCluster) {
  if (clickhouse_shards() == 1) GTEST_SKIP();
  create_sales();
  const std::string first =
      "clickhouse://127.0.0.1:" + std::to_string(target->port()) + "/" + target->name();
  EXPECT_TRUE(exits(subscribe_command(*source, first + "?cluster=main").run(), 2, {"2 servers"}));
  EXPECT_TRUE(
      exits(subscribe_command(*source, first + "?cluster=other").run(), 2, {"system.clusters"}));
  mirror(*source, *target);
  EXPECT_TRUE(exits(apply_command(first, {"run", "--once"}).run(), 2, {"cluster=main"}));
}

TEST_F(Clickhouse, TheOtherSourcesKeepItsControlTablesToo) {
  for (const Engine engine : {Engine::MariaDb, Engine::Sqlite}) {
    Database other(engine);
    Database copy(Engine::Clickhouse);
    other.run("CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 1), (2, 2)");
    mirror(other, copy);
    other.run("UPDATE t SET n = 3 WHERE id = 1; CREATE TABLE later (id int PRIMARY KEY)");
    register_tables(other);
    replicate(other, copy);
    EXPECT_TRUE(same_tables(other, copy));
    EXPECT_EQ(
        copy.count(
            "system.tables WHERE database = currentDatabase() AND name LIKE 'ibmsnap_rows_%'"),
        2);
  }
}

struct ClickhouseLogin : Clickhouse {
  bool has_own_server() const override { return true; }
  std::string shop(const std::string& login) {
    std::string url = target->url(login);
    return url.replace(url.find(target->name()), target->name().size(), "shop");
  }
};

TEST_F(ClickhouseLogin, TheDocumentedRightsWillDoAndThePasswordIsNeverShown) {
  create_sales();
  source->run("CREATE TABLE tally (n int); INSERT INTO tally VALUES (1), (1)");
  register_tables(*source);
  EXPECT_TRUE(exits(subscribe_command(*source, shop("default")).run(), 2, {"Create the database"}));
  target->run_on_shards("CREATE DATABASE shop");
  const Result refused = subscribe_command(*source, shop("apply:wr0ng")).run();
  EXPECT_TRUE(exits(refused, 2, {"password"}));
  EXPECT_FALSE(mentions(refused.err, {"wr0ng"}));
  EXPECT_TRUE(exits(subscribe_command(*source, shop("reader")).run(), 2, {"GRANT"}));

  const std::string url = shop("apply:s3cret");
  mirror(*source, url);
  move_sales();
  source->run("UPDATE tally SET n = 2; ALTER TABLE sale ADD paid int DEFAULT 3");
  replicate(*source, url);
  refresh_command(url).must();
  for (const std::string table : {"sale", "tally"})
    EXPECT_TRUE(same_rows(*source, *target, table, {"shop." + table}));
  EXPECT_FALSE(
      mentions(source->text("SELECT target_label FROM asn.ibmsnap_prune_set"), {"s3cret"}));
}

TEST_F(Clickhouse, TlsIsVerified) {
  if (clickhouse_shards() > 1) GTEST_SKIP();
  create_sales();
  const Scratch folder;
  for (const std::string name : {"own", "other"}) {
    Command{{"openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=" + name,
             "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", folder / (name + ".key"), "-out",
             folder / (name + ".pem")}}
        .must();
  }
  const Process front =
      Command{{"python3", source_folder() / "tests/support/tls_front.py", folder / "own.pem",
               folder / "own.key", std::to_string(target->port())}}
          .start();
  ASSERT_TRUE(eventually([&] { return front.log().ends_with('\n'); }));
  const std::string url =
      "clickhouse://127.0.0.1:" + std::to_string(std::stoi(front.log())) + "/" + target->name();
  for (const std::string& wrong :
       {url + "?sslmode=verify-full", url + "?sslrootcert=" + (folder / "other.pem").string(),
        target->url() + "?sslmode=require"})
    EXPECT_TRUE(exits(subscribe_command(*source, wrong).run(), 2, {"TLS"}));
  mirror(*source, url + "?sslrootcert=" + (folder / "own.pem").string());
  EXPECT_TRUE(equal());
}

}  // namespace
}  // namespace harness
