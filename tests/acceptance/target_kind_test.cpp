// Point-in-time copies, aggregates, archives, other keys and the facts of a change.

#include "tests/support/harness.hpp"
#include "tests/support/stock.hpp"

namespace harness {
namespace {

using TargetKinds = StockTarget;
ON_ANY_ENGINE(TargetKinds);

TEST_P(TargetKinds, APointInTimeCopyHasEachRowsCommitTime) {
  begin({"--as", "point-in-time"});
  change("UPDATE stock SET count = 11 WHERE id = 1; INSERT INTO stock VALUES (3, 'c', 30)");
  const std::string committed = source.text("SELECT max(ibmsnap_logmarker) FROM asn.ibmsnap_uow");
  change("DELETE FROM stock WHERE id = 3");
  EXPECT_TRUE(same_rows(source, target, "stock"));
  const auto compare_with_commit = [&](const std::string& id, const std::string& relation) {
    return source.text("SELECT timestamptz '" +
                       target.text("SELECT ibmsnap_logmarker FROM stock WHERE id = " + id) + "' " +
                       relation + " '" + committed + "'");
  };
  EXPECT_EQ(compare_with_commit("1", "="), "t");
  EXPECT_EQ(compare_with_commit("2", "<"), "t");
  target.run("DELETE FROM stock WHERE id = 2");
  EXPECT_TRUE(exits(validate_command(target, {"--repair"}).run(), 0,
                    {"1 missing", "not compared: ibmsnap_logmarker"}));
  EXPECT_TRUE(same_rows(source, target, "stock"));
}

TEST_P(TargetKinds, ACopyCanMapTheFactsOfEachChange) {
  begin(
      {"--column", "how=CASE ibmsnap_operation WHEN 'I' THEN 'new' ELSE 'changed' END", "--column",
       "place=ibmsnap_commitseq", "--column", "xid=ibmsnap_uowid", "--column", "was=x_count"},
      {"--before-images"});
  change("UPDATE stock SET count = 11 WHERE id = 1");
  EXPECT_EQ(target.text("SELECT how, was, xid FROM stock WHERE id = 2"), "new|NULL|NULL");
  EXPECT_EQ(
      target.text("SELECT how, was, place, xid FROM stock WHERE id = 1"),
      source.text("SELECT 'changed', 10, ibmsnap_commitseq, ibmsnap_uowid FROM asn.ibmsnap_uow"));
  EXPECT_TRUE(exits(validate_command(target).run(), 0, {"not compared: how, place, xid, was"}));
}

TEST_P(TargetKinds, ABaseAggregateGetsRowsInEachRun) {
  source.run(
      "CREATE TABLE stock (name text, count int); INSERT INTO stock VALUES ('a', 1), ('a', 2), "
      "('b', 4), ('c', -1)");
  subscribe(source, target,
            {"stock", "--as", "base-aggregate", "--group-by", "name", "--column",
             "total=sum(count)", "--where", "count > 0"});
  apply_command(target, {"run", "--once"}).must();
  source.run("UPDATE stock SET count = count * 10");
  apply_command(target, {"run", "--once"}).must();
  EXPECT_EQ(target.text("SELECT name, total FROM stock ORDER BY ibmsnap_hlogmarker, name"),
            "a|3\nb|4\na|30\nb|40");
  EXPECT_EQ(target.count("stock WHERE ibmsnap_llogmarker = ibmsnap_hlogmarker"), 4);
}

TEST_P(TargetKinds, AChangeAggregateSumsUpEachCyclesChanges) {
  begin({"--as", "change-aggregate", "--group-by", "ibmsnap_operation,large", "--column",
         "large=count >= 20", "--column", "changes=count(*)", "--column",
         "gain=sum(count - coalesce(x_count, 0))"},
        {"--before-images"});
  source.run("INSERT INTO stock VALUES (3, 'c', 30)");
  change(
      "INSERT INTO stock VALUES (4, 'd', 40); UPDATE stock SET count = 15 WHERE id = 1; TRUNCATE "
      "stock");
  replicate(source, target);
  change("INSERT INTO stock VALUES (5, 'e', 50)");
  EXPECT_EQ(
      target.text(
          "SELECT ibmsnap_operation, changes, gain FROM stock ORDER BY ibmsnap_hlogmarker, 1"),
      "I|2|70\nU|1|5\nI|1|50");
  EXPECT_EQ(target.count("stock WHERE ibmsnap_llogmarker < ibmsnap_hlogmarker"), 1);
}

TEST_P(TargetKinds, AChangeAggregateWithoutGroupsSkipsCyclesThatItsFiltersEmpty) {
  begin({"--as", "change-aggregate", "--column", "n=count(*)", "--changes-where",
         "ibmsnap_operation = 'I'", "--where", "id > 3"});
  change("DELETE FROM stock; INSERT INTO stock VALUES (3, 'c', 0)");
  change("INSERT INTO stock VALUES (4, 'd', 0), (5, 'e', 0)");
  EXPECT_EQ(target.text("SELECT n FROM stock"), "2");
}

TEST_P(TargetKinds, AggregatesThatCannotServeAreRefused) {
  create_stock(source);
  for (const char* aggregate : {"base-aggregate", "change-aggregate"}) {
    EXPECT_TRUE(
        exits(attempt({"--as", aggregate, "--group-by", "name"}), 2, {"something to compute"}));
    EXPECT_TRUE(exits(attempt({"--as", aggregate, "--group-by", "nmae", "--column", "n=count(*)"}),
                      2, {"nmae", "name"}));
    EXPECT_TRUE(exits(attempt({"--as", aggregate, "--group-by", "name", "--column", "n=count + 1"}),
                      2, {"GROUP BY"}));
  }
  EXPECT_TRUE(exits(attempt({"--group-by", "name"}), 2, {"--as base-aggregate"}));
  EXPECT_EQ(target.tables(), Words());
}

TEST_P(TargetKinds, AnArchiveKeepsWhatIsDeletedEvenThroughARefresh) {
  begin({"--changes-where", "ibmsnap_operation <> 'D'"});
  change(
      "INSERT INTO stock VALUES (3, 'c', 30); DELETE FROM stock WHERE id <> 2; UPDATE stock SET "
      "count = 21");
  change("TRUNCATE stock; INSERT INTO stock VALUES (1, 'again', 1)");
  refresh_command(target, {"--later"}).must();
  target.run("UPDATE stock SET count = 0 WHERE id = 1");
  change("INSERT INTO stock VALUES (4, 'd', 40); DELETE FROM stock WHERE id = 4");
  EXPECT_EQ(target.text("SELECT * FROM stock ORDER BY id"), "1|again|1\n2|b|21\n3|c|30\n4|d|40");
  EXPECT_EQ(target.number("SELECT sum(set_reworked) FROM " + target.control("applytrail")), 0);
}

TEST_P(TargetKinds, AnotherKeyAsksForItsOldValues) {
  create_stock(source);
  source.run("ALTER TABLE stock ADD UNIQUE (name)");

  EXPECT_TRUE(exits(attempt({"--key", "colour"}), 2, {"no column"}));
  const Result result = attempt({"--key", "name", "--exclude-column", "stock.id"});
  EXPECT_TRUE(exits(result, 0));
  EXPECT_FALSE(mentions(result.err, {"warning"}));
  replicate(source, target);
  change(
      "UPDATE stock SET id = id + 2; UPDATE stock SET name = 'c' WHERE name = 'a'; DELETE FROM "
      "stock WHERE name = 'b'");
  EXPECT_EQ(target.text("SELECT * FROM stock"), "c|10");
  EXPECT_THROW(target.run("INSERT INTO stock VALUES ('c', 0)"), SqlError);
}

TEST_P(TargetKinds, AKeyThatNothingEnforcesStopsTheSetAtItsFirstDuplicate) {
  create_stock(source, {"--before-images"});
  EXPECT_TRUE(
      exits(attempt({"--key", "name"}), 0, {"nothing in public.stock keeps (name) unique"}));
  replicate(source, target);
  change("UPDATE stock SET name = name || 'x'");
  source.run("INSERT INTO stock VALUES (3, 'ax', 0)");
  EXPECT_TRUE(exits(try_replicate(source, target), 1, {"(ax)", "--key"}));
  EXPECT_TRUE(exits(attempt({"--key", "id"}), 0, {"to be refreshed"}));
  replicate(source, target);
  EXPECT_TRUE(same_rows(source, target, "stock"));
}

TEST_P(TargetKinds, AKeyThatRowsOutsideTheFilterShareAsksForBeforeImages) {
  source.run("CREATE TABLE stock (id int, version int, current bool, PRIMARY KEY (id, version))");
  register_tables(source);
  source.run("INSERT INTO stock VALUES (1, 1, false), (1, 2, true)");
  EXPECT_TRUE(exits(attempt({"--key", "id", "--where", "current"}), 0));
  replicate(source, target);
  change("DELETE FROM stock WHERE version = 1");
  EXPECT_EQ(target.text("SELECT id, version FROM stock"), "1|2");
}

TEST_P(TargetKinds, ANullInAKeyStopsTheSetEvenIfItsColumnTakesIt) {
  create_stock(source, {"--before-images"});
  target.run("CREATE TABLE stock (id int, name varchar(20), count int UNIQUE)");
  source.run("UPDATE stock SET count = NULL WHERE id = 1");
  subscribe(source, target, {"stock", "--key", "count"});
  EXPECT_TRUE(exits(try_replicate(source, target), 1, {"column count", "NULL"}));
}

}  // namespace
}  // namespace harness
