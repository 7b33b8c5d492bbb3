// A CCD that another program maintains, as docs/scaling.md asks of it.

#include "tests/support/harness.hpp"

namespace harness {
namespace {

struct ExternalCcds : testing::TestWithParam<Engine> {
  void create(const std::string& key) {
    feed.run(
        "CREATE TABLE orders (ibmsnap_commitseq bigint, ibmsnap_intentseq bigint, "
        "ibmsnap_operation char(1), ibmsnap_logmarker " +
        std::string(GetParam() == Engine::Postgres ? "timestamp" : "datetime") + ", id int " + key +
        ", item varchar(9))");
    feed.run(insert(1, "'I'", "1, 'one'") + "; " + insert(2, "'I'", "2, 'two'"));
  }

  static std::string insert(int position, const std::string& operation, const std::string& values) {
    return "INSERT INTO orders VALUES (" + std::to_string(position) + ", 1900000000000, " +
           operation + ", '2030-01-01 00:00:00', " + values + ")";
  }

  // The program's transaction.
  void commit(const std::string& changes, const std::string& news) {
    feed.run("BEGIN; " + changes + "; UPDATE " + feed.control("register") + " SET " + news +
             " WHERE source_table = 'orders'; COMMIT");
    catch_up(target);
  }

  Result enter(const Words& flags) const {
    return apply_program(Words{"register-ccd", "--source", feed.url(), "orders"} + flags).run();
  }
  std::string rows() { return target.text("SELECT * FROM orders ORDER BY id"); }

  Database feed{GetParam()};
  Database target;
};
ON_ANY_ENGINE(ExternalCcds);

TEST_P(ExternalCcds, ThatAreCondensedFeedACopy) {
  create("PRIMARY KEY");
  EXPECT_TRUE(exits(enter({"--condensed"}), 2, {"only a complete CCD"}));
  EXPECT_TRUE(exits(enter({"--complete", "--key", "id"}), 2, {"add --condensed"}));
  EXPECT_TRUE(exits(enter({"--complete", "--condensed"}), 0, {"registered as a CCD"}));
  EXPECT_TRUE(exits(enter({"--complete", "--condensed"}), 0, {"registered already"}));
  subscribe(feed, target);
  catch_up(target);
  EXPECT_EQ(rows(), "1|one\n2|two");
  commit("UPDATE orders SET ibmsnap_commitseq = 7, ibmsnap_operation = 'D' WHERE id = 1; " +
             insert(7, "'I'", "3, 'three'"),
         "synchpoint = 7");
  EXPECT_EQ(rows(), "2|two\n3|three");
  commit("DELETE FROM orders; " + insert(7, "'I'", "9, 'anew'"), "reload_level = reload_level + 1");
  EXPECT_EQ(rows(), "9|anew");
}

TEST_P(ExternalCcds, ThatAreHistoriesFeedACopyThatOutlivesTheirPruning) {
  create("");
  EXPECT_TRUE(exits(enter({"--complete"}), 2, {"--key"}));
  EXPECT_TRUE(exits(enter({"--complete", "--key", "id"}), 0));
  subscribe(feed, target);
  commit(insert(3, "'U'", "1, 'uno'"), "synchpoint = 3");
  commit(insert(4, "'D'", "2, NULL") + "; " + insert(5, "'U'", "1, 'later'"), "synchpoint = 4");
  EXPECT_EQ(rows(), "1|uno");
  commit("DELETE FROM orders WHERE ibmsnap_commitseq < 5",
         "synchpoint = 5, ccd_old_synchpoint = 5");
  EXPECT_EQ(rows(), "1|later");
  EXPECT_TRUE(exits(enter({"--remove"}), 2, {"set main reads"}));
  apply_command(target, {"unsubscribe", "--set", "main"}).must();
  EXPECT_TRUE(exits(enter({"--remove"}), 0));
  EXPECT_EQ(feed.count(feed.control("register")), 0);
}

TEST_P(ExternalCcds, InOneDatabaseDoNotHideEachOthersNews) {
  create("PRIMARY KEY");
  feed.run("CREATE TABLE idle AS SELECT * FROM orders");
  require(exits(enter({"--complete", "--condensed"}), 0));
  apply_program({"register-ccd", "--source", feed.url(), "idle", "--complete", "--key", "id"})
      .must();
  subscribe(feed, target, {"idle"}, "idle");
  subscribe(feed, target, {"orders"});
  catch_up(target);
  const Process daemon = apply_command(target, {"run"}).start();
  for (const int id : {3, 4}) {
    const std::string number = std::to_string(id);
    feed.run("BEGIN; " + insert(id, "'I'", number + ", 'more'") + "; UPDATE " +
             feed.control("register") + " SET synchpoint = " + number +
             " WHERE source_table = 'orders'; COMMIT");
    EXPECT_TRUE(eventually([&] { return target.count("orders") == id; }));
  }
}

}  // namespace
}  // namespace harness
