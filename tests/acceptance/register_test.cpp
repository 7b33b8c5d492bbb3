// `register`, `unregister` and `check`.

#include "tests/acceptance/shop.hpp"

namespace harness {
namespace {

struct Register : OneTarget {
  Register() { source.run(std::string(kItems) + kSuppliers); }

  std::string replica_identity(const std::string& table) {
    return source.text("SELECT relreplident FROM pg_class WHERE oid = '" + table + "'::regclass");
  }
};

TEST_F(Register, MakesOneSlotAndOnePublicationForAnyNumberOfTables) {
  register_tables(source, {"item"});
  register_tables(source, {"supplier"});
  capture_once(source);
  EXPECT_EQ(registered(source), "item supplier");
  EXPECT_EQ(source.text("SELECT pubname FROM pg_publication"), "synchpoint");
  EXPECT_EQ(source.text("SELECT plugin, slot_name = 'synchpoint_' || datoid"
                        " FROM pg_replication_slots WHERE database = current_database()"),
            "pgoutput|t");
}

TEST_F(Register, RepeatingItLosesNoChange) {
  mirror(source, target);
  source.run("DELETE FROM item WHERE id = 1");
  capture_once(source);
  register_tables(source);
  replicate(source, target);
  EXPECT_EQ(registered(source), "item supplier");
  EXPECT_TRUE(same_tables(source, target));
  EXPECT_EQ(refresh_count(target), 1);
}

TEST_F(Register, AllLeavesOutViewsAndControlTablesAndReportsUnloggedOnes) {
  source.run("CREATE VIEW shelf AS TABLE item; CREATE UNLOGGED TABLE basket (id int PRIMARY KEY)");
  register_tables(source);
  EXPECT_TRUE(exits(capture_command(source, {"register", "--all"}).run(), 0, {"basket"}));
  EXPECT_EQ(registered(source), "item supplier");
}

TEST_F(Register, MatchAndExcludeChooseByPattern) {
  source.run(
      "CREATE SCHEMA sales; CREATE TABLE sales.deal (id int PRIMARY KEY);"
      "CREATE TABLE sales.lead (id int PRIMARY KEY);"
      "CREATE TABLE sales.tmp_1 (id int PRIMARY KEY)");
  register_tables(source, {"--match", "sales.*", "--exclude", "sales.tmp_*"});
  EXPECT_EQ(registered(source), "deal lead");
}

TEST_F(Register, TablesAreSpeltAsInSql) {
  source.run(R"(CREATE TABLE "Order Lines" (id int PRIMARY KEY))");
  register_tables(source, {R"("Order Lines")", "PUBLIC.ITEM"});
  EXPECT_EQ(registered(source), "Order Lines item");
}

TEST_F(Register, ATableWithoutAKeyStaysWritable) {
  source.run("CREATE TABLE tick (n int); INSERT INTO tick VALUES (1), (2)");
  EXPECT_TRUE(exits(capture_command(source, {"register", "tick"}).run(), 0,
                    {"tick", "REPLICA IDENTITY FULL"}));
  EXPECT_NO_THROW(source.run("UPDATE tick SET n = 3 WHERE n = 1; DELETE FROM tick WHERE n = 2"));
}

TEST_F(Register, ATableWithAKeyAndSmallValuesKeepsItsReplicaIdentity) {
  source.run("CREATE TABLE gauge (id int PRIMARY KEY, level int)");
  register_tables(source, {"gauge"});
  EXPECT_EQ(replica_identity("gauge"), "d");
}

TEST_F(Register, NeverBreaksWritesUnderAnotherPublicationsColumnList) {
  source.run("CREATE PUBLICATION theirs FOR TABLE item (id, stock)");
  EXPECT_TRUE(exits(capture_command(source, {"register", "item", "--before-images"}).run(), 2,
                    {"item", "theirs"}));
  EXPECT_NO_THROW(source.run("UPDATE item SET stock = 0"));
}

SLOW(Register, GivesUpOnALockRatherThanHoldUpTheApplication);
TEST_F(Register, GivesUpOnALockRatherThanHoldUpTheApplication) {
  register_tables(source, {"supplier"});
  const auto reader = source.connect();
  reader->run("BEGIN; SELECT * FROM item");
  const Result result = capture_command(source, {"register", "item", "--before-images"}).run();
  EXPECT_TRUE(exits(result, kTryLater, {"item"}));
  EXPECT_EQ(registered(source), "supplier");
}

TEST_F(Register, PrintSqlChangesNothing) {
  const Result result = capture_command(source, {"register", "item", "--print-sql"}).must();
  EXPECT_TRUE(mentions(result.out, {"PUBLICATION", "item"}));
  EXPECT_TRUE(untouched(source));
}

TEST_F(Register, PrintSqlLetsTheOwnerDoWhatCapturesLoginMayNot) {
  const std::string owner = source.create_user();
  const std::string login = source.create_user();
  source.run("ALTER TABLE item OWNER TO " + owner + "; ALTER ROLE " + login + " REPLICATION;" +
             "GRANT CREATE ON DATABASE " + source.name() + " TO " + owner + ", " + login);
  const Command command = capture_command(source.url(login), {"register", "item"});
  EXPECT_TRUE(exits(command.run(), 2, {"item", "--print-sql"}));

  const Result printed = Command{command.words + Words{"--print-sql"}}.must();
  source.run("SET ROLE " + owner + ";" + printed.out + "\n; RESET ROLE");
  command.must();
  subscribe(source, target);
  source.run("DELETE FROM item WHERE id = 1");
  capture_once(source.url(login));
  EXPECT_EQ(changes(source, "item", "id"), "D|1");
}

TEST_F(Register, UnregisterPutsBackWhatWasThere) {
  source.run(
      "CREATE TABLE tag (code text NOT NULL); CREATE UNIQUE INDEX by_code ON tag (code);"
      "ALTER TABLE tag REPLICA IDENTITY USING INDEX by_code");
  register_tables(source, {"--all", "--before-images"});
  const std::string cd = cd_table(source, "item");
  ASSERT_EQ(replica_identity("item") + replica_identity("tag"), "ff");

  capture_command(source, {"unregister", "item", "tag"}).must();
  EXPECT_EQ(registered(source), "supplier");
  EXPECT_EQ(replica_identity("item") + replica_identity("tag"), "di");
  EXPECT_EQ(source.text("SELECT to_regclass('" + cd + "')"), "NULL");
  EXPECT_EQ(source.count("pg_publication_tables WHERE tablename IN ('item', 'tag')"), 0);
}

TEST_F(Register, ChangesOfAnUnregisteredTableStillInTheLogAreSkipped) {
  register_tables(source);
  subscribe(source, target, {"item"}, "items");
  subscribe(source, target, {"supplier"}, "suppliers");
  replicate(source, target);
  source.run("DELETE FROM item; DELETE FROM supplier");
  apply_command(target, {"unsubscribe", "--set", "items"}).must();
  capture_command(source, {"unregister", "item"}).must();

  replicate(source, target);
  EXPECT_TRUE(same_rows(source, target, "supplier"));
  EXPECT_EQ(target.count("item"), 2);
}

TEST_F(Register, CheckWarnsOfAnUnlimitedSlotAndChangesNothing) {
  EXPECT_TRUE(
      exits(capture_command(source, {"check", "--all"}).run(), 0, {"max_slot_wal_keep_size"}));
  EXPECT_TRUE(untouched(source));
}

TEST_F(Register, CheckListsEveryProblemAtOnce) {
  const std::string login = source.create_user();
  const Result result = capture_command(source.url(login), {"check", "item", "supplier"}).run();
  EXPECT_TRUE(exits(result, 2, {"REPLICATION", "GRANT CREATE", "item", "supplier"}));
}

}  // namespace
}  // namespace harness
