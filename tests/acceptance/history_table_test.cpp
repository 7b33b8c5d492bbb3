// What a history needs of its table and of the command that defines it.

#include "tests/support/harness.hpp"
#include "tests/support/stock.hpp"

namespace harness {
namespace {

struct HistoryTables : StockTarget {
  HistoryTables() : StockTarget({"--as", "ccd"}) {}
};
ON_ANY_ENGINE(HistoryTables);

TEST_P(HistoryTables, NeedOnlyTheRightToInsert) {
  if (GetParam() == Engine::Sqlite) GTEST_SKIP() << "SQLite has no rights";
  create_stock(source);
  subscribe(source, target, {"stock", "--as", "ccd", "--complete"});
  const std::string user = target.create_user();
  const Words grants = GetParam() == Engine::Postgres
                           ? Words{"GRANT ALL ON SCHEMA asn",
                                   "GRANT ALL ON ALL TABLES IN SCHEMA asn", "GRANT INSERT ON stock"}
                           : Words{"GRANT INSERT, CREATE, DROP ON " + target.name() + ".*"};
  for (const std::string& grant : grants) target.run(grant + " TO " + user);
  for (const std::string& table : GetParam() == Engine::MariaDb ? target.tables() : Words()) {
    if (table != "stock") target.run("GRANT ALL ON " + table + " TO " + user);
  }
  replicate(source, target.url(user));
  source.run("DELETE FROM stock WHERE id = 1; TRUNCATE stock");
  replicate(source, target.url(user));
  EXPECT_EQ(history_of(target, "id"), "I|1\nI|2\nD|1\nT|NULL");
  if (GetParam() == Engine::MariaDb) return;  // which cannot grant SELECT on stage tables alone
  refresh_command(target.url(user), {"--later"}).must();
  replicate(source, target.url(user));
  EXPECT_EQ(target.count("stock"), 5);
}

TEST_P(HistoryTables, KeepTheRowsOfAnExistingTableAndRefuseAContradictingIndex) {
  create_stock(source);
  const std::string columns =
      " (ibmsnap_commitseq bigint, ibmsnap_intentseq bigint, ibmsnap_operation char(1), "
      "ibmsnap_logmarker " +
      std::string(GetParam() == Engine::Postgres ? "timestamptz" : "datetime(6)") +
      ", id int, name varchar(20), count int";
  target.run("CREATE TABLE keyed" + columns + ", UNIQUE (id)); CREATE TABLE stock" + columns +
             ", UNIQUE (ibmsnap_commitseq, ibmsnap_intentseq));"
             "INSERT INTO stock (ibmsnap_commitseq, ibmsnap_operation, id) VALUES (0, 'I', 9); "
             "CREATE TABLE bare (id int, name text, count int)");

  EXPECT_TRUE(
      exits(attempt({"--into", "keyed"}), 2, {"unique index on (id) contradicts", "--condensed"}));
  EXPECT_TRUE(exits(attempt({"--condensed", "--replace"}), 2, {"unique index on (id)"}));
  EXPECT_TRUE(exits(attempt({"--into", "bare"}), 2, {"no column ibmsnap_commitseq"}));
  EXPECT_TRUE(exits(attempt({"--replace"}), 0, {"erases no history", "no column x_id"}));
  change("DELETE FROM stock WHERE id = 1");
  EXPECT_EQ(history_of(target, "id"), "I|9\nD|1");
}

TEST_P(HistoryTables, TakeRowsThatTheirDomainsWouldRefuse) {
  source.run(
      "CREATE DOMAIN amount AS int NOT NULL; CREATE TYPE mood AS ENUM ('glad');"
      "CREATE TABLE stock (id serial PRIMARY KEY, count amount, mood mood); INSERT INTO stock "
      "VALUES (1, 1, 'glad')");
  register_tables(source);
  subscribe(source, target, {"stock", "--as", "ccd", "--complete"});
  replicate(source, target);
  change("DELETE FROM stock; TRUNCATE stock");
  EXPECT_EQ(history_of(target, "id, count, mood"), "I|1|1|glad\nD|1|1|glad\nT|NULL|NULL|NULL");
}

TEST_P(HistoryTables, ThatCannotServeAreRefusedBeforeAnythingIsStored) {
  create_stock(source);
  for (const auto& [flags, reason] :
       {std::pair<Words, const char*>{{"--complete"}, "needs --as ccd"},
        {{"--as", "cdd"}, "ccd"},

        {{"--as", "ccd", "--refresh-only"}, "needs the changes"},
        {{"--as", "ccd", "--await-load"}, "plain copies"},
        {{"--as", "ccd", "--column", "ibmsnap_operation='X'"}, "fills the column"},
        {{"--uow-columns"}, "--as ccd"},
        {{"--as", "ccd", "--changes-where", "colour = 1"}, "colour"},
        {{"--where", "ibmsnap_operation = 'I'"}, "--changes-where"}}) {
    EXPECT_TRUE(
        exits(subscribe_command(source, target, Words{"stock"} + flags).run(), 2, {reason}));
  }
  EXPECT_EQ(target.tables(), Words());
}

TEST_P(HistoryTables, StayWhatTheyAreAtARepeat) {
  begin({"--column", "twice=count * 2"});
  change("UPDATE stock SET count = 1 WHERE id = 1");
  const auto repeat = [&](const Words& flags) {
    return subscribe_command(source, target, Words{"stock"} + flags).run();
  };
  EXPECT_TRUE(
      exits(repeat({"--as", "ccd", "--column", "twice=count * 2"}), 0, {"subscribed already"}));
  EXPECT_TRUE(exits(repeat({"--as", "copy"}), 2, {"is subscribed --as ccd"}));
  EXPECT_TRUE(exits(repeat({"--column", "twice=name"}), 2, {"column of its own"}));
  EXPECT_TRUE(exits(repeat({"--column", "twice=count * 2::bigint", "--column", "loud=upper(name)"}),
                    0, {"mapped anew"}));
  change("UPDATE stock SET count = 2 WHERE id = 1");
  EXPECT_EQ(history_of(target, "twice, loud"), "U|2|NULL\nU|4|A");
}

TEST_P(HistoryTables, ThatAreDroppedOrUnsubscribedHaveThatNoted) {
  begin();
  change("DELETE FROM stock WHERE id = 1");
  target.run("DROP TABLE stock");
  source.run("DELETE FROM stock WHERE id = 2");
  EXPECT_TRUE(exits(try_replicate(source, target), 1, {"missing", "refresh"}));
  refresh_command(target).must();
  EXPECT_EQ(history_of(target, "id"), "D|2");
  apply_command(target, {"unsubscribe", "--set", "main"}).must();
  EXPECT_EQ(notes_of(target), "GRG");
}

}  // namespace
}  // namespace harness
