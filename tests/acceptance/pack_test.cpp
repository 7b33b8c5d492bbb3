// A PostgreSQL source keeps its changes in packs, and plain SQL sees them as rows all the same.

#include "tests/acceptance/shop.hpp"

namespace harness {
namespace {

struct PackedChanges : OneTarget {
  PackedChanges() {
    source.run(std::string(kItems) + kSuppliers);
    mirror(source, target);
  }

  void commit_and_capture(const std::string& sql) {
    source.run(sql);
    capture_once(source);
  }
  long packs_with(const std::string& text) {
    return source.count("asn.ibmsnap_packs WHERE strpos(body, '" + text + "') > 0");
  }
};

TEST_F(PackedChanges, KeepValuesThatLookLikeTheirSeparators) {
  commit_and_capture(
      "INSERT INTO item SELECT g, chr(g) || '1' || chr(30) || chr(g), NULL FROM "
      "generate_series(27, 32) g;"
      "INSERT INTO item VALUES (40, chr(29), 1), (41, '', NULL), (42, NULL, NULL);"
      "INSERT INTO supplier VALUES (2, chr(28) || '1' || chr(30) || '0')");
  EXPECT_EQ(
      source.text("SELECT id, quote_nullable(name), stock FROM asn.cd_item ORDER BY 1"),
      source.text("SELECT id, quote_nullable(name), stock FROM item WHERE id > 2 ORDER BY 1"));
  EXPECT_EQ(source.count("asn.cd_supplier JOIN asn.ibmsnap_uow USING (ibmsnap_commitseq)"), 1);
  replicate(source, target);
  EXPECT_TRUE(same_tables(source, target));
}

TEST_F(PackedChanges, OfALargeTransactionAreFewRowsAndComeInOrder) {
  commit_and_capture(
      "INSERT INTO item SELECT g, md5(g::text), g FROM generate_series(3, 20002) g;"
      "UPDATE item SET stock = 0 WHERE id = 3");
  EXPECT_LT(source.count("asn.ibmsnap_packs"), 20);
  EXPECT_EQ(source.count("asn.cd_item WHERE ibmsnap_intentseq = id - 2"), 20000);
  replicate(source, target);
  EXPECT_TRUE(same_tables(source, target));
}

TEST_F(PackedChanges, ShowEachValueInItsTypeWhateverTheReadersSettings) {
  source.run(
      "CREATE TABLE sale (id int PRIMARY KEY, sum money, day date, took interval, photo bytea, "
      "tags text[])");
  register_tables(source);
  subscribe(source, target, {"sale"});
  replicate(source, target);
  commit_and_capture(
      "INSERT INTO sale VALUES (1, -1234.5, '2001-02-03', '-1 day -2 hours', '\\x1c00', "
      "'{a,NULL}')");
  source.run("SET datestyle = 'SQL, DMY'; SET intervalstyle = sql_standard");
  EXPECT_EQ(source.count("asn.cd_sale NATURAL JOIN sale"), 1);
}

TEST_F(PackedChanges, ThatOneSetStillNeedsOutliveTheRestOfTheirPack) {
  Database laggard(Engine::Sqlite);
  subscribe(source, laggard, {"supplier"});
  replicate(source, laggard);
  for (const std::string id : {"3", "4"})
    commit_and_capture("INSERT INTO item VALUES (" + id +
                       ", 'ladle'); INSERT INTO supplier VALUES (" + id + ", 'York')");
  replicate(source, target);
  capture_command(source, {"prune"}).must();
  EXPECT_EQ(packs_with("ladle"), 0);
  EXPECT_EQ(packs_with("York"), 1);
  EXPECT_EQ(source.count("asn.cd_supplier JOIN asn.ibmsnap_uow USING (ibmsnap_commitseq)"), 2);
  replicate(source, laggard);
  EXPECT_TRUE(same_rows(source, laggard, "supplier"));
  EXPECT_EQ(refresh_count(laggard), 1);
}

TEST_F(PackedChanges, OfAnUnregisteredTableLeaveNoValueBehind) {
  source.run("INSERT INTO item VALUES (3, 'ladle'); INSERT INTO supplier VALUES (3, 'York')");
  capture_command(source, {"run", "--once", "--no-prune"}).must();
  capture_command(source, {"unregister", "supplier", "--force"}).must();
  EXPECT_EQ(packs_with("York"), 0);
  EXPECT_EQ(changes(source, "item", "name"), "I|ladle");
}

SLOW(PackedChanges, WaitForAReaderOfAViewThatMustChangeAndSaySo);
TEST_F(PackedChanges, WaitForAReaderOfAViewThatMustChangeAndSaySo) {
  const auto reader = source.connect();
  reader->run("BEGIN; SELECT * FROM asn.cd_item");
  source.run("ALTER TABLE item ADD price int; INSERT INTO item VALUES (3, 'pan', 1, 9)");
  EXPECT_TRUE(exits(capture_command(source, {"run", "--once"}).run(), kTryLater,
                    {"an open transaction", "asn.cd_item"}));
  reader->run("COMMIT");
  replicate(source, target);
  EXPECT_TRUE(same_tables(source, target));
  EXPECT_EQ(refresh_count(target), 1);
}

TEST_F(PackedChanges, AreAnnouncedToADaemonThatDoesWithoutIfItMust) {
  const Process capture = capture_command(source, {"run"}).start();
  const Process apply = apply_command(target, {"run"}).start();
  const std::string listeners =
      "pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN%'";
  ASSERT_TRUE(eventually([&] { return source.count(listeners) == 1; }));
  source.run("SELECT pg_terminate_backend(pid) FROM " + listeners);
  source.run("INSERT INTO item VALUES (3)");
  EXPECT_TRUE(eventually([&] { return same_tables(source, target); }));
}

}  // namespace
}  // namespace harness
