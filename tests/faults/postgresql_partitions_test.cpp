// A history of a partitioned table has every change of every partition, or stops at a gap.

#include "tests/support/harness.hpp"
#include "tests/support/stock.hpp"

namespace harness {
namespace {

enum class Role { Superuser, Owner };

struct PartitionedHistory : testing::TestWithParam<Role> {
  // `key` is what follows the type of the column id.
  void begin(const std::string& key = "PRIMARY KEY") {
    source.run("SET ROLE " + logins.capture);
    source.run("CREATE TABLE stock (id int " + key + ", count int) PARTITION BY RANGE (id)");
    source.run("CREATE TABLE low PARTITION OF stock FOR VALUES FROM (0) TO (10)");
    register_tables(address, {"stock"});
    subscribe(address, target, {"stock", "--as", "ccd"});
    replicate(address, target);
  }

  void run_each(const Words& statements) {
    for (const std::string& statement : statements) source.run(statement);
  }

  void expect_gap(const Words& statements) {
    run_each(statements);
    EXPECT_TRUE(exits(try_replicate(address, target), 1, {"gap", "partition"}))
        << statements.back();
    apply_command(target, {"resume", "--set", "main", "--accept-gap"}).must();
    replicate(address, target);
  }

  static constexpr const char* kCreateHigh =
      "CREATE TABLE high PARTITION OF stock FOR VALUES FROM (10) TO (20)";
  static constexpr const char* kAttachHigh =
      "ALTER TABLE stock ATTACH PARTITION high FOR VALUES FROM (10) TO (20)";

  Database source;
  Database target{Engine::Sqlite};
  SourceLogins logins{source};
  Url address{source.url(GetParam() == Role::Owner ? logins.capture : "")};
};
INSTANTIATE_TEST_SUITE_P(, PartitionedHistory, testing::Values(Role::Superuser, Role::Owner),
                         [](const auto& each) {
                           return each.param == Role::Owner ? "owner" : "superuser";
                         });

TEST_P(PartitionedHistory, RecordsAPartitionThatIsCreatedAndWrittenBetweenTwoLooks) {
  begin();
  run_each({kCreateHigh, "INSERT INTO stock VALUES (11, 1)", "UPDATE stock SET count = 2",
            "DELETE FROM stock"});
  replicate(address, target);
  // Only the event trigger can give the partition its identity before its first row.
  const bool is_whole = GetParam() != Role::Owner;
  EXPECT_EQ(history_of(target, "id, count"),
            is_whole ? "I|11|1\nU|11|2\nD|11|2" : "I|11|1\nU|11|2\nD|11|NULL");
  EXPECT_EQ(notes_of(target), is_whole ? "" : "R");

  capture_command(address, {"uninstall", "--force"}).must();
  EXPECT_EQ(source.count("pg_event_trigger"), 0);
  EXPECT_EQ(source.count("pg_namespace WHERE nspname = 'asn'"), 0);
}

TEST_P(PartitionedHistory, WithoutAKeyLetsANewPartitionBeUpdated) {
  begin("");
  const Words writes{kCreateHigh, "INSERT INTO stock VALUES (11, 1)", "UPDATE stock SET count = 2"};
  if (GetParam() == Role::Owner) {
    expect_gap(writes);
  } else {
    run_each(writes);
    replicate(address, target);
    EXPECT_EQ(history_of(target, "id, count"), "I|11|1\nU|11|2");
  }
  capture_command(address, {"unregister", "--force", "stock"}).must();
  EXPECT_EQ(source.text("SELECT relreplident FROM pg_class WHERE relname = 'high'"), "d");
}

SLOW(PartitionedHistory, StopsWhereRowsComeOrGoWithAPartition);
TEST_P(PartitionedHistory, StopsWhereRowsComeOrGoWithAPartition) {
  begin();
  expect_gap({kCreateHigh, "INSERT INTO stock VALUES (11, 1)", "DROP TABLE high"});
  expect_gap({"BEGIN", "CREATE TABLE high (LIKE stock)", "INSERT INTO high VALUES (12, 1)",
              kAttachHigh, "COMMIT"});
  expect_gap({"TRUNCATE high"});
  expect_gap({"INSERT INTO stock VALUES (13, 1)", "ALTER TABLE stock DETACH PARTITION high"});
}

}  // namespace
}  // namespace harness
