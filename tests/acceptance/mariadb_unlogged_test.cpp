// What a MariaDB source keeps out of its log is an error while it lasts, and a gap afterwards.

#include "tests/support/stock.hpp"

namespace harness {
namespace {

Result check(const Url& source) { return capture_command(source, {"check", "--all"}).run(); }

void expect_gap(Database& source, Database& history, const std::string& cause) {
  EXPECT_TRUE(exits(try_replicate(source, history), 1, {"there is a gap", cause}));
  apply_command(history, {"resume", "--set", "main", "--accept-gap"}).must();
  replicate(source, history);
}

TEST(UnloggedWrites, AFilterOfAnyDatabaseIsAnError) {
  const Server server(Engine::MariaDb, {"binlog-ignore-db=scratch"});
  Database source(server);
  source.run("CREATE TABLE stock (id int PRIMARY KEY)");
  EXPECT_TRUE(exits(check(source), 2, {"binlog_ignore_db", "my.cnf"}));
}

TEST(UnloggedWrites, OfACascadeThatCaptureCannotTraceAreRefused) {
  Database other(Engine::MariaDb);
  Database source(Engine::MariaDb);
  other.run("CREATE TABLE parent (id int PRIMARY KEY)");
  source.run("CREATE TABLE child (id int PRIMARY KEY, FOREIGN KEY (id) REFERENCES " + other.name() +
             ".parent (id) ON DELETE CASCADE)");
  const std::string user = source.create_user();
  source.run("GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO " + user + "; GRANT ALL ON " +
             source.name() + ".* TO " + user);
  EXPECT_TRUE(exits(check(source.url(user)), 2, {"cannot see", "GRANT SELECT ON"}));
  source.run("GRANT SELECT ON " + other.name() + ".parent TO " + user);
  EXPECT_TRUE(exits(check(source.url(user)), 0));
}

TEST(UnloggedWrites, OfAReplicaAreFoundThoughItRanWhileNobodyLooked) {
  if (on_mysql()) GTEST_SKIP() << "MySQL logs them by default";
  const Server server(Engine::MariaDb);
  Database source(server);
  Database target(Engine::Sqlite);
  create_stock(source);
  mirror(source, target);
  // What a replica leaves behind.
  source.connect()->run("SET sql_log_bin = 0; DELETE FROM stock WHERE id = 1");
  source.run("SET GLOBAL gtid_slave_pos = '7-2-1'");
  replicate(source, target);
  EXPECT_TRUE(same_tables(source, target));
  source.run("CHANGE MASTER TO master_host = '127.0.0.1', master_port = " +
             std::to_string(server.port()));
  EXPECT_TRUE(exits(check(source), 2, {"log_slave_updates"}));
}

SLOW(UnloggedWrites, UnderASettingThatOnlyStatusSawAreMadeUpFor);
TEST(UnloggedWrites, UnderASettingThatOnlyStatusSawAreMadeUpFor) {
  const Server server(Engine::MariaDb);
  Database source(server);
  Database copy(Engine::Sqlite);
  Database history(Engine::Sqlite);
  create_stock(source);
  mirror(source, copy);
  subscribe(source, history, {"stock", "--as", "ccd"});
  replicate(source, history);
  source.run("SET GLOBAL init_connect = 'SET sql_log_bin = 0'");
  source.connect()->run("SET sql_log_bin = 0; DELETE FROM stock WHERE id = 1");
  EXPECT_TRUE(exits(apply_command(copy, {"status"}).run(), 1, {"init_connect"}));
  source.run("SET GLOBAL init_connect = ''");
  EXPECT_TRUE(exits(capture_command(source, {"status"}).run(), 1, {"init_connect"}));

  replicate(source, copy);
  EXPECT_TRUE(same_tables(source, copy));
  expect_gap(source, history, "init_connect");
  EXPECT_EQ(source.count("ibmsnap_signal WHERE signal_subtype = 'UNLOGGED' AND signal_state = 'R'"),
            0);
}

TEST(UnloggedWrites, OfACascadeOrToAPartitionStopAHistory) {
  Database source(Engine::MariaDb);
  Database history(Engine::Sqlite);
  source.run(
      "CREATE TABLE shelf (id int PRIMARY KEY); CREATE TABLE jar (id int PRIMARY KEY, shelf int, "
      "FOREIGN KEY (shelf) REFERENCES shelf (id) ON DELETE CASCADE);"
      "CREATE TABLE sale (id int PRIMARY KEY) PARTITION BY RANGE (id) (PARTITION p0 VALUES LESS "
      "THAN (5), PARTITION p1 VALUES LESS THAN MAXVALUE);"
      "INSERT INTO shelf VALUES (1), (2); INSERT INTO jar VALUES (1, 1), (2, 2);"
      "INSERT INTO sale VALUES (1)");
  register_tables(source);
  EXPECT_TRUE(exits(subscribe_command(source, history, {"jar", "sale", "--as", "ccd"}).run(), 0,
                    {"jar will stop at a gap", "shelf"}));
  replicate(source, history);
  source.run("DELETE FROM shelf WHERE id = 1");
  expect_gap(source, history, "cascaded");
  source.run("RENAME TABLE shelf TO rack; DELETE FROM rack; RENAME TABLE rack TO shelf");
  expect_gap(source, history, "foreign keys");
  source.run("ALTER TABLE sale TRUNCATE PARTITION p0");
  expect_gap(source, history, "PARTITION");
}

}  // namespace
}  // namespace harness
