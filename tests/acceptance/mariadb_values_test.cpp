// Values and comparisons come out right whatever a MariaDB server's or client's settings are.

#include "tests/support/stock.hpp"

namespace harness {
namespace {

SLOW(MariaDbValues, MayBeTooLongToSpellOrSendInOnePacket);
TEST(MariaDbValues, MayBeTooLongToSpellOrSendInOnePacket) {
  const Server server(Engine::MariaDb, {"max-allowed-packet=1M"});
  Database source(server);
  Database target(Engine::Sqlite);
  Database by_odbc(Engine::Sqlite);
  source.run(
      "CREATE TABLE film (id int PRIMARY KEY, reel longblob, plot longtext);"
      "INSERT INTO film VALUES (1, REPEAT(x'00ff27', 300000), REPEAT('''\u00e9', 300000))");
  register_tables(source, {"film", "--before-images"});
  subscribe(source, target);
  subscribe(source.odbc_url(), by_odbc);
  for (Database* copy : {&target, &by_odbc}) replicate(source, *copy);
  source.run("INSERT INTO film SELECT 2, reel, plot FROM film; UPDATE film SET id = id + 2");
  for (Database* copy : {&target, &by_odbc}) {
    replicate(source, *copy);
    EXPECT_EQ(copy->text("SELECT id FROM film WHERE hex(reel) = replace(hex(zeroblob(300000)), "
                         "'00', '00FF27') AND plot = replace(hex(zeroblob(300000)), '00', "
                         "'''\u00e9') ORDER BY id"),
              "3\n4");
    EXPECT_TRUE(exits(validate_command(*copy).run(), 0));
  }
}

TEST(MariaDbValues, ThatTheServerWarnsOfStopTheSet) {
  Database source(Engine::MariaDb);
  source.run("CREATE TABLE lot (id int PRIMARY KEY, code varchar(9))");
  source.run("INSERT INTO lot VALUES (1, '7x')");
  register_tables(source);
  for (const std::string& address : {source.url(), source.odbc_url()}) {
    Database target(Engine::Sqlite);
    subscribe(address, target, {"lot", "--column", "n=CAST(code AS SIGNED)"});
    EXPECT_TRUE(exits(try_replicate(source, target), 1, {"lot", "warns", "7x"}));
  }
}

TEST(MariaDbValues, AreNotAlteredByWhatASessionBeginsWith) {
  const Server server(Engine::MariaDb);
  Database source(server);
  Database target(server);
  source.run(
      "CREATE TABLE note (id int PRIMARY KEY, body text, at timestamp NULL) CHARSET utf8mb4;"
      "INSERT INTO note VALUES (1, 'a\U0001F600', '2024-01-01 00:00'), (2, '', NULL)");
  const std::string user = source.create_user();
  source.run("GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO " + user);
  for (Database* each : {&source, &target})
    each->run("GRANT ALL ON " + each->name() + ".* TO " + user);
  source.run(
      "SET GLOBAL init_connect = 'SET NAMES latin1, time_zone = ''+05:00'', autocommit = 0, "
      "sql_select_limit = 1, max_join_size = 1, sql_mode = ''ANSI,PAD_CHAR_TO_FULL_LENGTH'''");
  mirror(source.url(user), target.url(user));
  source.run("INSERT INTO note VALUES (3, '\u00e9\U0001F600', '2024-06-01 12:00')");
  replicate(source.url(user), target.url(user));
  EXPECT_TRUE(same_tables(source, target));
}

struct MariaDbCollations : testing::Test {
  MariaDbCollations() {
    source.run(
        "CREATE TABLE member (login varchar(9) COLLATE latin1_swedish_ci PRIMARY KEY, "
        "email varchar(40) COLLATE utf8mb4_general_ci UNIQUE);"
        "INSERT INTO member VALUES ('ann', 'Ann@x.org'), ('b\u00e9', 'Be@x.org')");
    mirror(source, target);
  }

  Database source{Engine::MariaDb};
  Database target{Engine::MariaDb};
};

TEST_F(MariaDbCollations, HoldInLookUpsAndUniqueKeys) {
  EXPECT_EQ(target.count("member WHERE login = 'ANN' AND email = 'ann@X.org'"), 1);
  apply_command(target, {"finish", "--set", "main"}).must();
  target.run("INSERT IGNORE INTO member VALUES ('ANN', 'new'), ('new', 'ann@x.org')");
  EXPECT_EQ(target.count("member"), 2);
}

TEST_F(MariaDbCollations, DoNotConfuseKeysThatAreOnlyRespelt) {
  source.run(
      "UPDATE member SET login = 'ANN' WHERE login = 'ann'; UPDATE member SET login = 'ann' WHERE "
      "login = 'ann'; UPDATE member SET login = 'B\u00c9 ' WHERE login = 'b\u00e9'");
  replicate(source, target);
  EXPECT_TRUE(same_tables(source, target));
  EXPECT_EQ(target.number("SELECT sum(set_reworked) FROM ibmsnap_applytrail"), 0);
  target.run("UPDATE member SET login = 'Ann' WHERE login = 'ann'");
  EXPECT_TRUE(exits(validate_command(target, {"--repair"}).run(), 0, {"1 missing, 1 extra"}));
  EXPECT_TRUE(same_tables(source, target));
}

TEST_F(MariaDbCollations, ComeToATableOfAnEarlierReleaseWithARefresh) {
  const std::string exact = on_mysql() ? "utf8mb4_0900_bin" : "utf8mb4_nopad_bin";
  target.run("ALTER TABLE member CONVERT TO CHARACTER SET utf8mb4 COLLATE " + exact);
  source.run("UPDATE member SET login = 'Ann' WHERE login = 'ann'");
  replicate(source, target);
  EXPECT_TRUE(same_tables(source, target));
  EXPECT_EQ(target.count("member WHERE login = 'ANN'"), 0);
  refresh_command(target).must();
  replicate(source, target);
  EXPECT_EQ(target.count("member WHERE login = 'ANN' AND email = 'ann@X.org'"), 1);
}

TEST_F(MariaDbCollations, StayWhereAForeignKeyNeedsThem) {
  const std::string exact = on_mysql() ? "utf8mb4_0900_bin" : "utf8mb4_nopad_bin";
  target.run("ALTER TABLE member CONVERT TO CHARACTER SET utf8mb4 COLLATE " + exact);
  target.run("CREATE TABLE fee (login varchar(9) COLLATE " + exact +
             ", FOREIGN KEY (login) REFERENCES member (login))");
  refresh_command(target).must();
  replicate(source, target);
  EXPECT_EQ(target.count("member WHERE email = 'ann@X.org'"), 1);
  EXPECT_EQ(target.count("member WHERE login = 'ANN'"), 0);
}

}  // namespace
}  // namespace harness
