// A large table is copied in parts, side by side. On PostgreSQL its first copy fills a twin, which
// then takes the table's place.

#include <thread>

#include "tests/support/harness.hpp"

namespace harness {
namespace {

// Few rows on many pages, since pages are what makes a table large.
constexpr const char* kCrates =
    "CREATE TABLE crate (id serial PRIMARY KEY, label char(200), packed timestamptz, "
    "weight numeric(8, 2)) WITH (fillfactor = 10);"
    "INSERT INTO crate (label, packed, weight) SELECT md5(g::text), "
    "timestamptz '2030-01-01' + g * interval '1.5 s', nullif(g % 7, 0) / 4.0 "
    "FROM generate_series(1, 13000) g;";

struct LargeCopy : testing::Test {
  LargeCopy() {
    source.run(std::string(kCrates) +
               "CREATE TABLE dock (id int PRIMARY KEY); INSERT INTO dock VALUES (1)");
    register_tables(source);
    subscribe(source, target);
    capture_once(source);
    first_oid = oid();
  }

  long oid() { return target.number("SELECT 'crate'::regclass::oid"); }

  void expect_loaded_once() {
    EXPECT_TRUE(same_tables(source, target));
    EXPECT_EQ(refresh_count(target), 1);
    EXPECT_EQ(target.count("pg_class WHERE relname LIKE 'ibmsnap_stage%'"), 0);
    EXPECT_GT(target.number("SELECT nextval('crate_id_seq')"), 13000);
  }

  Database source;
  Database target;
  long first_oid = 0;
  const Command once = apply_command(target, {"run", "--once", "--jobs", "3"});
};

SLOW_SUITE(LargeCopy);

TEST_F(LargeCopy, LeavesTheTableAsSubscribeMadeIt) {
  const std::string definition =
      "SELECT indexdef FROM pg_indexes WHERE tablename = 'crate' UNION ALL "
      "SELECT concat(attname, atttypid, atttypmod, attnotnull, attidentity) FROM pg_attribute "
      "WHERE attrelid = 'crate'::regclass ORDER BY 1";
  const std::string before = target.text(definition);
  once.must();
  EXPECT_NE(oid(), first_oid);
  EXPECT_EQ(target.text(definition), before);
  expect_loaded_once();
}

TEST_F(LargeCopy, MeetsTheStreamThoughRowsMoveBetweenItsParts) {
  Process apply = once.with_fault("refresh-after-snapshot:stop").start();
  apply.wait_until_frozen();
  source.run(
      "UPDATE crate SET weight = 9 WHERE id % 3 = 0; DELETE FROM crate WHERE id % 5 = 1;"
      "INSERT INTO crate (label) VALUES ('late')");
  apply.signal(SIGCONT);
  ASSERT_TRUE(exits(apply.wait(), 0));
  EXPECT_EQ(target.count("crate WHERE weight < 9 OR weight IS NULL"), 13000);
  replicate(source, target);
  EXPECT_EQ(target.number("SELECT sum(set_reworked) FROM asn.ibmsnap_applytrail"), 0);
  expect_loaded_once();
}

TEST_F(LargeCopy, ShowsNoRowAfterAKill) {
  for (const char* fault : {"refresh-batch:kill:3", "refresh-before-commit:kill"}) {
    ASSERT_TRUE(exits(once.with_fault(fault).run(), kKilled));
    EXPECT_EQ(target.count("crate") + target.count("dock"), 0) << fault;
    ASSERT_TRUE(eventually([&] {
      return target.count(
                 "pg_stat_activity WHERE datname = current_database() "
                 "AND application_name LIKE 'synchpoint%'") == 0;
    }));
  }
  once.must();
  expect_loaded_once();
}

// It is taken at the second batch, within the twin; or at the last, which is the sibling's.
struct LargeCopyUnderASnapshot : LargeCopy, testing::WithParamInterface<int> {};
ONE_PARAMETER_WILL_DO(LargeCopyUnderASnapshot);
INSTANTIATE_TEST_SUITE_P(, LargeCopyUnderASnapshot, testing::Values(2, 5));

SLOW_SUITE(LargeCopyUnderASnapshot);

TEST_P(LargeCopyUnderASnapshot, ShowsItNoRow) {
  Process apply = apply_command(target, {"run", "--once", "--jobs", "1"})
                      .with_fault("refresh-batch:stop:" + std::to_string(GetParam()))
                      .start();
  apply.wait_until_frozen();
  const auto reader = target.connect();
  reader->run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM dock");
  apply.signal(SIGCONT);
  ASSERT_TRUE(exits(apply.wait(), 0));
  EXPECT_EQ(to_text(reader->run("SELECT count(*) FROM crate")), "0");
  reader->run("COMMIT");
  expect_loaded_once();
}

TEST_F(LargeCopy, KeepsAGrantThatComesInItsMidst) {
  Process apply = once.with_fault("refresh-batch:stop").start();
  apply.wait_until_frozen();
  target.run("GRANT SELECT ON crate TO public");
  apply.signal(SIGCONT);
  ASSERT_TRUE(exits(apply.wait(), 0));
  EXPECT_EQ(oid(), first_oid);
  expect_loaded_once();
}

TEST_F(LargeCopy, StoresNoPartOnceItHasLostTheSetsLock) {
  Process apply = once.with_fault("refresh-batch:stop").start();
  apply.wait_until_frozen();
  const auto stage_rows = [&] {
    return target.count(
        "asn." +
        target.text(
            "SELECT relname FROM pg_class WHERE relname LIKE 'ibmsnap_stage%' AND relkind = 'r'"));
  };
  target.run(
      "SELECT pg_terminate_backend(pid, 9000) FROM pg_locks JOIN pg_stat_activity USING (pid) "
      "WHERE locktype = 'advisory' AND datname = current_database()");
  apply.signal(SIGCONT);
  EXPECT_TRUE(exits(apply.wait(), kTryLater));
  EXPECT_EQ(stage_rows(), 0);
  once.must();
  expect_loaded_once();
}

TEST_F(LargeCopy, IsNotHeldUpByDdlThatWaitsForIt) {
  Process apply = once.with_fault("refresh-after-snapshot:stop").start();
  apply.wait_until_frozen();
  const std::jthread ddl(
      [session = source.connect()] { session->run("BEGIN; LOCK crate; COMMIT"); });
  EXPECT_TRUE(eventually([&] {
    return source.count("pg_locks WHERE relation = 'crate'::regclass AND NOT granted") == 1;
  }));
  apply.signal(SIGCONT);
  EXPECT_TRUE(exits(apply.wait(), 0, {"fewer jobs"}));
  expect_loaded_once();
}

TEST_F(LargeCopy, NamesTheRowThatTheTargetRefuses) {
  target.run("ALTER TABLE crate ALTER weight SET NOT NULL");
  EXPECT_TRUE(exits(once.run(), 1, {"crate", "key (id) = (", "weight", "NOT NULL"}));
  EXPECT_EQ(target.count("crate"), 0);
}

TEST_F(LargeCopy, MakesDoWithTheConnectionsThatItGets) {
  const std::string user = source.create_user();
  source.run("ALTER ROLE " + user +
             " CONNECTION LIMIT 1; GRANT pg_read_all_data, pg_write_all_data TO " + user);
  const Command limited = apply_command(target, {"run", "--once", "--source", source.url(user)});
  EXPECT_TRUE(exits(limited.run(), 0, {"fewer jobs"}));
  expect_loaded_once();
}

struct LargeCopyOfATendedTable : LargeCopy, testing::WithParamInterface<const char*> {};

SLOW_SUITE(LargeCopyOfATendedTable);

TEST_P(LargeCopyOfATendedTable, FillsThatVeryTable) {
  target.run(GetParam());
  once.must();
  EXPECT_EQ(oid(), first_oid);
  expect_loaded_once();
}

INSTANTIATE_TEST_SUITE_P(
    , LargeCopyOfATendedTable,
    testing::Values("GRANT SELECT (label) ON crate TO public", "CREATE INDEX ON crate (packed)",
                    "CREATE VIEW heavy AS SELECT * FROM crate",
                    "COMMENT ON COLUMN crate.id IS 'tag'",
                    "ALTER TABLE crate ALTER weight SET DEFAULT 1",
                    "ALTER TABLE crate ENABLE ROW LEVEL SECURITY",
                    "ALTER TABLE crate SET (toast.autovacuum_enabled = off, fillfactor = 80)",
                    "ALTER SEQUENCE crate_id_seq RESTART 50000",
                    "ALTER SEQUENCE crate_id_seq CACHE 20",
                    "ALTER TABLE crate ADD n bigint GENERATED BY DEFAULT AS IDENTITY",
                    "CREATE TABLE lid (crate int REFERENCES crate)",
                    "CREATE PUBLICATION onward FOR ALL TABLES"));

struct LargeRefresh : EveryTarget {};
ON_ANY_ENGINE(LargeRefresh);

SLOW(LargeRefresh, OfOnePartitionedKeylessTableTakesEachRowOnce);
TEST_P(LargeRefresh, OfOnePartitionedKeylessTableTakesEachRowOnce) {
  source.run(
      std::string(kCrates) +
      "CREATE TABLE yard (id int, label char(200)) PARTITION BY LIST ((id % 9 = 0));"
      "CREATE TABLE yard_small PARTITION OF yard FOR VALUES IN (true) WITH (fillfactor = 10);"
      "CREATE TABLE yard_large PARTITION OF yard FOR VALUES IN (false) WITH (fillfactor = 10);"
      "INSERT INTO yard SELECT id / 2, label FROM crate");
  mirror(source, target);
  target.run("DELETE FROM yard WHERE id > 100");
  apply_command(target, {"refresh", "--set", "main", "--later", "yard"}).must();
  replicate(source, target, {"--jobs", "4"});
  EXPECT_TRUE(same_tables(source, target));
}

}  // namespace
}  // namespace harness
