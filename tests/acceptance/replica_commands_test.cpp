// What the commands do with replicas.

#include <filesystem>
#include <nlohmann/json.hpp>

#include "tests/acceptance/tills.hpp"

namespace harness {
namespace {

struct PostgresTills : Tills {
  PostgresTills() : Tills(Engine::Postgres, Engine::Postgres) {}
};

TEST_F(Tills, AreRefusedWithTheRemedy) {
  master.run(
      "CREATE TABLE loose (a int); CREATE VIEW cheap AS SELECT * FROM goods WHERE price < 1");
  register_tables(master, {"customer"});
  register_tables(master, {"goods", "loose", "--before-images"});
  subscribe(master, master,
            {"goods", "--as", "ccd", "--complete", "--condensed", "--into", "tier"});
  const std::vector<std::pair<Words, std::string>> refusals{

      {{"loose"}, "ADD PRIMARY KEY"},
      {{"tier"}, "is a CCD"},
      {{"cheap"}, "is a view"},
      {{"goods", "--column", "x=1"}, "--column"},
      {{"goods", "--key", "name"}, "--key"},
      {{"goods", "--refresh-only"}, "--refresh-only"},
      {{"goods", "--resolver", "lastest"}, "Did you mean latest"},
      {{"goods", "--resolver", "additive:name"}, "numeric columns"},
      {{"goods", "--resolver", "sql:SELECT id FROM master"}, "id, name, stock, price"}};
  for (const auto& [words, remedy] : refusals) {
    EXPECT_TRUE(exits(subscribe_command(master, till, Words{"--as", "replica"} + words).run(), 2,
                      {remedy}));
    EXPECT_FALSE(std::filesystem::exists(till.name()));
  }
  EXPECT_TRUE(exits(subscribe_command(master, till, {"goods", "--resolver", "merge"}).run(), 2,
                    {"--as replica"}));
  EXPECT_TRUE(exits(
      subscribe_command(master, master, {"goods", "--as", "replica", "--into", "g"}, "own").run(),
      2, {"another database"}));
}

TEST_F(Tills, AreNotFoundToDifferByAnUploadThatHasYetToComeBack) {
  begin();
  till.run("DELETE FROM customer WHERE id = 2");
  exchange(master, till);
  ASSERT_EQ(master.count("customer"), 1);
  master.run("INSERT INTO customer VALUES (2, 'Cy')");
  capture_command(master, {"run", "--once"}).must();
  EXPECT_TRUE(exits(apply_command(till, {"validate", "--set", "main"}).run(), 0, {"in flight"}));
}

SLOW(Tills, NeedTheRightToWriteTheMaster);
TEST_F(Tills, NeedTheRightToWriteTheMaster) {
  register_tables(master, {"--all", "--before-images"});
  const std::string user = master.create_user();
  master.run("GRANT USAGE ON SCHEMA asn TO " + user +
             "; GRANT SELECT ON ALL TABLES IN SCHEMA asn, public TO " + user +
             "; GRANT INSERT, UPDATE, DELETE ON asn.ibmsnap_signal, asn.ibmsnap_pruncntl, "
             "asn.ibmsnap_prune_set TO " +
             user);
  const Command subscription =
      subscribe_command(master.url(user), till, {"goods", "--as", "replica"});
  EXPECT_TRUE(exits(subscription.run(), 2, {"GRANT", "goods", "ibmsnap_uploads"}));
  master.run(
      "GRANT INSERT, UPDATE, DELETE ON goods, asn.ibmsnap_uploads, asn.ibmsnap_conflicts, "
      "asn.ibmsnap_unsettled, asn.ibmsnap_row_times TO " +
      user);
  subscription.must();
  exchange(master, till);
  master.run("UPDATE goods SET stock = 11 WHERE id = 1");
  run_apart(
      till,
      "UPDATE goods SET stock = 9 WHERE id = 1; UPDATE goods SET stock = stock - 1 WHERE id > 1");
  converge(master, {&till});
  EXPECT_EQ(stock(), "1|11\n2|19\n3|29");
}

SLOW(Tills, ListTheirConflicts);
TEST_F(Tills, ListTheirConflicts) {
  begin();
  EXPECT_EQ(apply_command(till, {"conflicts", "--format", "json"}).must().out, "[]\n");
  master.run("UPDATE goods SET stock = 11 WHERE id = 1; DELETE FROM customer WHERE id = 2");
  run_apart(
      till,
      "UPDATE goods SET stock = 9 WHERE id = 1; UPDATE customer SET name = 'Bea' WHERE id = 2");
  EXPECT_TRUE(exits(try_exchange(master, till), 0, {"rejected 2 transactions", "conflicts"}));
  EXPECT_TRUE(exits(apply_command(till, {"conflicts"}).run(), 0,
                    {"public.goods (id = 1): update-update, rejected", "stock = 9", "stock = 11",
                     "no row", "2 conflicts"}));
  const auto all = nlohmann::json::parse(
      apply_program({"conflicts", "--source", master.url(), "--format", "json"}).must().out);
  ASSERT_EQ(all.size(), 2);
  EXPECT_EQ(all[0]["before_image"]["stock"], "10");
  EXPECT_EQ(all[0]["replica_image"]["stock"], "9");
  EXPECT_EQ(all[0]["master_image"]["stock"], "11");
  EXPECT_EQ(all[0]["resolver"], "master");
  EXPECT_TRUE(all[1]["master_image"].is_null());
  EXPECT_TRUE(exits(apply_command(till, {"conflicts", "--after", all[0]["id"].dump()}).run(), 0,
                    {"1 conflict\n"}));
  EXPECT_TRUE(exits(apply_program({"conflicts"}).run(), 2, {"--source"}));
}

SLOW(Tills, UploadBeforeTheyAreRefreshed);
TEST_F(Tills, UploadBeforeTheyAreRefreshed) {
  begin();
  till.run("UPDATE goods SET stock = 9 WHERE id = 1");
  refresh_command(till).must();
  EXPECT_EQ(stock(), "1|9\n2|20\n3|30");
  EXPECT_TRUE(same_tables(master, till));
  settle();
  EXPECT_EQ(conflict_list(master), "");
}

SLOW(Tills, KeepAWriteMadeDuringTheirRefresh);
TEST_F(Tills, KeepAWriteMadeDuringTheirRefresh) {
  begin();
  Process refresh = refresh_command(till).with_fault("refresh-after-snapshot:stop").start();
  refresh.wait_until_frozen();
  till.run("UPDATE goods SET stock = 9 WHERE id = 1");
  refresh.signal(SIGCONT);
  EXPECT_TRUE(exits(refresh.wait(), 0));
  settle();
  EXPECT_EQ(stock(), "1|9\n2|20\n3|30");
}

SLOW(PostgresTills, AreNotRefreshedWhileTheirCaptureIsBehind);
TEST_F(PostgresTills, AreNotRefreshedWhileTheirCaptureIsBehind) {
  begin();
  till.run("UPDATE goods SET stock = 9 WHERE id = 1");
  EXPECT_TRUE(exits(refresh_command(till).run(), kTryLater, {"synchpoint-capture run --once"}));
  capture_once(till);
  refresh_command(till).must();
  EXPECT_EQ(till.text("SELECT stock FROM goods WHERE id = 1"), "9");
}

SLOW(PostgresTills, GetATruncatedTableBack);
TEST_F(PostgresTills, GetATruncatedTableBack) {
  begin();
  till.run("TRUNCATE goods");
  settle();
  EXPECT_EQ(till.count("goods"), 3);
  EXPECT_EQ(conflict_list(master), "truncate rejected");
  master.run("TRUNCATE goods; INSERT INTO goods VALUES (9, 'new', 1, 1)");
  till.run("INSERT INTO goods VALUES (8, 'own', 1, 1)");
  settle();
  EXPECT_EQ(stock(), "8|1\n9|1");
}

SLOW(Tills, AreValidatedWithoutTheirPendingRows);
TEST_F(Tills, AreValidatedWithoutTheirPendingRows) {
  begin();
  till.run(
      "UPDATE goods SET stock = 9 WHERE id = 1; DELETE FROM goods WHERE id = 2; INSERT INTO goods "
      "VALUES (4, 'oil', 1, 1)");
  EXPECT_TRUE(exits(validate_command(till).run(), 0, {"3 in flight"}));
  till.run(
      "BEGIN; UPDATE ibmsnap_unit SET applying = 'Y'; UPDATE goods SET stock = 0 WHERE id = 3; "
      "UPDATE ibmsnap_unit SET applying = 'N'; COMMIT");
  EXPECT_TRUE(exits(validate_command(till).run(), 3, {"1 differing"}));
  const Process capture = capture_command(master, {"run"}).start();
  validate_command(till, {"--repair"}).must();
  catch_up(till);
  EXPECT_EQ(stock(), "1|9\n3|30\n4|1");
  EXPECT_TRUE(same_tables(master, till));
}

SLOW(Tills, UploadWhileParked);
TEST_F(Tills, UploadWhileParked) {
  begin();
  apply_command(till, {"park", "--set", "main", "goods"}).must();
  till.run("UPDATE goods SET stock = 9 WHERE id = 1");
  exchange(master, till);
  EXPECT_EQ(stock(), "1|9\n2|20\n3|30");
  apply_command(till, {"resume", "--set", "main"}).must();
  settle();
}

SLOW(Tills, AreUnsubscribedOnlyWithNothingPending);
TEST_F(Tills, AreUnsubscribedOnlyWithNothingPending) {
  begin();
  till.run("UPDATE goods SET stock = 9 WHERE id = 1");
  apply_command(till, {"unsubscribe", "--set", "main", "sale"}).must();
  const Command unsubscribe = apply_command(till, {"unsubscribe", "--set", "main"});
  EXPECT_TRUE(exits(unsubscribe.run(), 2, {"goods has changes", "--force"}));
  exchange(master, till);
  unsubscribe.must();
  EXPECT_EQ(till.count("sqlite_schema WHERE type = 'trigger' OR name = 'ibmsnap_register'"), 0);
  EXPECT_EQ(master.count("asn.ibmsnap_uploads") + master.count("asn.ibmsnap_pruncntl"), 0);
  begin({"--replace"});
  till.run("UPDATE goods SET stock = 8 WHERE id = 1");
  settle();
  EXPECT_EQ(stock(), "1|8\n2|20\n3|30");
}

SLOW(Tills, GetLaterTablesByARule);
TEST_F(Tills, GetLaterTablesByARule) {
  register_tables(master, {"goods", "--before-images"});
  subscribe(master, till, {"--match", "g*", "--as", "replica", "--resolver", "additive:stock"});
  master.run("CREATE TABLE gifts (id int PRIMARY KEY, stock int); INSERT INTO gifts VALUES (1, 0)");
  register_tables(master, {"gifts", "--before-images"});
  converge(master, {&till});
  master.run("UPDATE gifts SET stock = stock + 1");
  till.run("UPDATE gifts SET stock = stock + 2");
  converge(master, {&till});
  EXPECT_EQ(till.text("SELECT stock FROM gifts"), "3");
}

SLOW(Tills, KeepTheirTriggersThroughAChangeOfType);
TEST_F(Tills, KeepTheirTriggersThroughAChangeOfType) {
  begin();
  master.run("ALTER TABLE goods ALTER stock TYPE numeric(6,1)");
  settle();
  till.run("UPDATE goods SET stock = 9.5 WHERE id = 1");
  settle();
  EXPECT_EQ(stock(), "1|9.5\n2|20.0\n3|30.0");
}

}  // namespace
}  // namespace harness
