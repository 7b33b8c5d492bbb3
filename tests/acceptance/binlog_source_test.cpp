// What is particular to a MariaDB source: its settings, its rights, and what its log leaves out.

#include <regex>

#include "tests/support/stock.hpp"

namespace harness {
namespace {

constexpr const char* kTable = "CREATE TABLE stock (id int PRIMARY KEY)";

Result check(const Url& source) { return capture_command(source, {"check", "--all"}).run(); }

TEST(BinlogCheck, NamesEveryWrongSettingAtOnceAndRegisterChangesNothing) {
  const Server server(Engine::MariaDb, {"skip-log-bin", "binlog-format=MIXED",
                                        "binlog-row-image=MINIMAL", "binlog-row-metadata=MINIMAL"});
  Database source(server);
  source.run(kTable);
  const Words lines = {"log_bin",          "binlog_format",       "ROW",
                       "binlog_row_image", "binlog_row_metadata", "FULL"};
  EXPECT_TRUE(exits(check(source), 2, lines));
  EXPECT_TRUE(exits(capture_command(source, {"register", "--all"}).run(), 2, lines));
  EXPECT_EQ(source.tables(), Words{"stock"});
}

TEST(BinlogCheck, NamesEachSettingAloneAndOnlyWarnsOfShortRetention) {
  const Server server(Engine::MariaDb);
  Database source(server);
  source.run(kTable);
  const std::vector<Words> settings = {{"binlog_format", "STATEMENT", "ROW"},
                                       {"binlog_row_image", "NOBLOB", "FULL"},
                                       {"binlog_row_metadata", "MINIMAL", "FULL"}};
  for (const Words& setting : settings) {
    source.run("SET GLOBAL " + setting[0] + " = " + quote_text(setting[1]));
    EXPECT_TRUE(exits(check(source), 2, {setting[0], setting[2]}));
    source.run("SET GLOBAL " + setting[0] + " = " + quote_text(setting[2]));
  }
  const Result content = check(source);
  EXPECT_TRUE(exits(content, 0));
  EXPECT_FALSE(mentions(content.out + content.err, {"binlog_expire_logs_seconds"}));
  source.run("SET GLOBAL binlog_expire_logs_seconds = 600");
  EXPECT_TRUE(exits(check(source), 0, {"binlog_expire_logs_seconds"}));
}

struct BinlogSource : testing::Test {
  Database source{Engine::MariaDb};
  Database target{Engine::Sqlite};
};

TEST_F(BinlogSource, CheckPrintsGrantsThatSuffice) {
  source.run(kTable);
  const std::string user = source.create_user("s3cret");
  const std::string url = source.url(user + ":s3cret");
  source.run("GRANT SELECT ON " + source.name() + ".* TO " + user);
  const Result result = check(url);
  ASSERT_TRUE(exits(result, 2, {"REPLICATION SLAVE", "CREATE", user}));

  const std::string text = result.out + result.err;
  EXPECT_FALSE(mentions(text, {"s3cret"}));
  const std::regex grant("GRANT [^;\n]+");
  for (std::sregex_iterator at(text.begin(), text.end(), grant), end; at != end; ++at) {
    source.run(at->str());
  }
  EXPECT_TRUE(exits(check(url), 0));
  register_tables(url);
  capture_once(url);
  capture_command(url, {"uninstall"}).must();
}

TEST_F(BinlogSource, ExpressionsNeedOnlyTheRightToTemporaryTablesBesides) {
  const SourceLogins logins(source);
  create_stock(source);
  logins.grant_control_tables(source);
  source.run("GRANT CREATE TEMPORARY TABLES ON " + source.name() + ".* TO " + logins.apply);
  subscribe(source.url(logins.apply), target,
            {"stock", "--where", "id > 1", "--column", "n=count + 1"});
  replicate(source.url(logins.capture), target);
  source.run("INSERT INTO stock VALUES (3, 'c', 30)");
  replicate(source.url(logins.capture), target);
  EXPECT_EQ(target.text("SELECT id, n FROM stock ORDER BY id"), "2|21\n3|31");
}

TEST_F(BinlogSource, TablesThatCannotBeFollowedAreRefused) {
  Database other(Engine::MariaDb);
  other.run(kTable);
  source.run("CREATE TABLE loose (id int PRIMARY KEY) ENGINE=MyISAM");
  const auto attempt = [&](const std::string& table) {
    return capture_command(source, {"register", table}).run();
  };
  EXPECT_TRUE(exits(attempt("loose"), 2, {"loose", "MyISAM", "InnoDB"}));
  EXPECT_TRUE(exits(attempt(other.name() + ".stock"), 2, {other.name()}));
  if (!on_mysql()) {
    source.run(
        "CREATE TABLE aged (id int PRIMARY KEY, a bigint unsigned AS ROW START, z bigint unsigned "
        "AS ROW END, PERIOD FOR SYSTEM_TIME (a, z)) WITH SYSTEM VERSIONING");
    EXPECT_TRUE(exits(attempt("aged"), 2, {"aged", "version"}));
  }
  EXPECT_FALSE(source.has_table("ibmsnap_register"));
}

TEST_F(BinlogSource, TwoDatabasesOfOneServerAreCapturedSideBySide) {
  Database twin(Engine::MariaDb);
  Database twins_copy(Engine::Sqlite);
  create_stock(source);
  create_stock(twin);
  mirror(source, target);
  mirror(twin, twins_copy);
  const Process first = capture_command(source, {"run"}).start();
  const Process second = capture_command(twin, {"run"}).start();
  source.run("BEGIN; DELETE FROM stock WHERE id = 1; UPDATE " + twin.name() +
             ".stock SET count = 0; COMMIT");
  catch_up(target);
  catch_up(twins_copy);
  EXPECT_TRUE(same_tables(source, target));
  EXPECT_TRUE(same_tables(twin, twins_copy));
  EXPECT_TRUE(exits(capture_command(source, {"run", "--once"}).run(), kTryLater));
}

TEST_F(BinlogSource, AHistoryHasEachTransactionAndTruncationInOrder) {
  create_stock(source);
  subscribe(source, target, {"stock", "--as", "ccd"});
  source.run(
      "BEGIN; INSERT INTO stock VALUES (3, 'c', 30); DELETE FROM stock WHERE id = 1; COMMIT");
  source.run("TRUNCATE stock; INSERT INTO stock VALUES (1, 'z', 0)");
  replicate(source, target);
  replicate(source, target);
  EXPECT_EQ(history_of(target, "id"), "I|3\nD|1\nT|NULL\nI|1");
  EXPECT_EQ(target.number("SELECT count(DISTINCT ibmsnap_commitseq) FROM stock"), 3);
}

TEST(LoggedStatementsAndPartialImages, AreAGapForAHistory) {
  const Server server(Engine::MariaDb);
  Database source(server);
  Database target(Engine::Sqlite);
  create_stock(source);
  subscribe(source, target, {"stock", "--as", "ccd"});
  replicate(source, target);
  const std::vector<Words> ways = {{"binlog_format = 'STATEMENT'", "statement"},
                                   {"binlog_row_image = 'MINIMAL'", "binlog_row_image"}};
  for (const Words& way : ways) {
    source.connect()->run("SET " + way[0] + "; UPDATE stock SET count = count + 1");
    EXPECT_TRUE(exits(try_replicate(source, target), 1, {"there is a gap", way[1]}));
    EXPECT_TRUE(mentions(source.text("SELECT reload_reason FROM ibmsnap_register"), {way[1]}));
    apply_command(target, {"resume", "--set", "main", "--accept-gap"}).must();
    replicate(source, target);
  }
  source.run("DELETE FROM stock WHERE id = 1");
  replicate(source, target);
  EXPECT_EQ(history_of(target, "id"), "D|1");
}

TEST_F(BinlogSource, AMariaDbCopyHasTheSourcesOwnTypes) {
  Database copy(Engine::MariaDb);
  source.run(
      "CREATE TABLE t (id bigint unsigned PRIMARY KEY, m mediumint, d decimal(65,30), f float,"
      " y year, b bit(9), t time(2), w datetime(3), i timestamp(4) NULL, e enum('a','b'),"
      " s set('a','b'), c char(3), v varchar(9) CHARACTER SET koi8r, raw binary(4), p point, j "
      "json)");
  mirror(source, copy);
  const std::string columns =
      " FROM information_schema.columns WHERE table_schema = database() AND table_name = 't'";
  const std::string types =
      "SELECT column_name, replace(CAST(column_type AS CHAR), 'json', 'longtext')" + columns +
      " ORDER BY ordinal_position";
  EXPECT_EQ(copy.text(types), source.text(types));
  const std::string collations =
      "SELECT collation_name" + columns + " AND column_name <> 'j' ORDER BY ordinal_position";
  EXPECT_EQ(copy.text(collations), source.text(collations));
}

}  // namespace
}  // namespace harness
