// Each kind of target, and `validate`, from MariaDB and SQLite to every engine.

#include "tests/support/stock.hpp"

namespace harness {
namespace {

struct KindsFrom : EveryPair {
  // Each member's first word is its target table.
  void begin(const std::vector<Words>& members, const Words& registration = {}) {
    create_stock(source, registration);
    for (const Words& member : members)
      subscribe(source, target, Words{"stock", "--into"} + member);
    replicate(source, target);
  }

  void change(const std::string& sql) {
    source.run(sql);
    replicate(source, target);
  }

  std::string rows(const std::string& columns, const std::string& table) {
    return target.text("SELECT " + columns + " FROM " + table + " ORDER BY 1, 2");
  }
};
ON_ANY_PAIR(KindsFrom);

TEST_P(KindsFrom, CopiesTakeFiltersExpressionsAndCommitTimes) {
  begin({{"timed", "--as", "point-in-time"},
         {"plenty", "--where", "count >= 20", "--column", "twice=count * 2", "--column",
          "name=upper(name)"},
         {"archive", "--changes-where", "ibmsnap_operation <> 'D'"}});
  change(
      "UPDATE stock SET count = 30 - count; INSERT INTO stock VALUES (3, 'c', 30), (4, NULL, "
      "NULL)");
  EXPECT_EQ(rows("id, name, twice", "plenty"), "1|A|40\n3|C|60");
  change("DELETE FROM stock WHERE id = 1; UPDATE stock SET count = 31 WHERE id = 3");

  EXPECT_EQ(rows("id, name, twice", "plenty"), "3|C|62");
  EXPECT_EQ(rows("id, count", "archive"), "1|20\n2|10\n3|31\n4|NULL");
  EXPECT_TRUE(same_rows(source, target, "stock", {.target = "timed"}));
  EXPECT_EQ(target.count("timed WHERE ibmsnap_logmarker > '2020-01-01'"), 3);
  EXPECT_EQ(target.count("timed a, timed b WHERE a.id = 3 AND b.id = 2"
                         " AND a.ibmsnap_logmarker >= b.ibmsnap_logmarker"),
            1);
  EXPECT_TRUE(exits(validate_command(target).run(), 0));
}

TEST_P(KindsFrom, CcdsHaveEachChangeOrTheLatestWithItsOldValues) {
  begin({{"trail", "--as", "ccd", "--before-images"},
         {"history", "--as", "ccd", "--complete"},
         {"changed", "--as", "ccd", "--condensed"},
         {"latest", "--as", "ccd", "--condensed", "--complete"}},
        {"--before-images"});
  source.run("INSERT INTO stock VALUES (3, 'c', 30); UPDATE stock SET count = 31 WHERE id = 3");
  source.run("BEGIN; DELETE FROM stock; ROLLBACK");
  change("UPDATE stock SET id = 4 WHERE id = 3; DELETE FROM stock WHERE id = 1");

  EXPECT_EQ(history_of(target, "id, count, x_id, x_count", "trail"),
            "I|3|30|NULL|NULL\nU|3|31|3|30\nU|4|31|3|31\nD|1|10|1|10");
  // The rows of the first copy have no order among themselves.
  EXPECT_EQ(history_of(target, "id", "history WHERE id <> 2"), "I|1\nI|3\nU|3\nU|4\nD|1");
  EXPECT_EQ(history_of(target, "count", "history WHERE id = 2"), "I|20");
  EXPECT_EQ(latest_of(target, "id", "changed"), "D|1\nD|3\nI|4");
  EXPECT_EQ(latest_of(target, "id", "latest"), "D|1\nI|2\nD|3\nI|4");
  EXPECT_TRUE(exits(validate_command(target).run(), 0));
}

TEST_P(KindsFrom, AggregatesAddUpTheTableAndItsChanges) {
  begin({{"moves", "--as", "change-aggregate", "--group-by", "ibmsnap_operation", "--column",
          "changes=count(*)", "--column", "gain=sum(count - coalesce(x_count, 0))"}},
        {"--before-images"});
  subscribe(source, target,
            {"stock", "--into", "totals", "--as", "base-aggregate", "--group-by", "name",
             "--column", "total=sum(count)", "--where", "count > 10"},
            "totals");
  source.run(
      "INSERT INTO stock VALUES (3, 'b', 30), (4, 'd', 40); UPDATE stock SET count = 15 WHERE id = "
      "1");
  capture_once(source);
  apply_command(target, {"run", "--once"}).must();
  EXPECT_EQ(rows("ibmsnap_operation, changes, gain", "moves"), "I|2|70\nU|1|5");
  EXPECT_EQ(rows("name, total", "totals"), "a|15\nb|50\nd|40");
}

TEST_P(KindsFrom, ValidateNamesAndRepairsDifferencesAndPassesOverChangesInFlight) {
  begin({{"stock"}});
  source.run("INSERT INTO stock VALUES (5, 'e', 50); UPDATE stock SET count = 21 WHERE id = 2");
  const Process capture = capture_command(source, {"run"}).start();
  EXPECT_TRUE(exits(validate_command(target).run(), 0));
  catch_up(target);

  target.run(
      "DELETE FROM stock WHERE id = 1; UPDATE stock SET name = 'B' WHERE id = 2;"
      "INSERT INTO stock VALUES (3, 'c', 1)");
  EXPECT_TRUE(exits(validate_command(target).run(), 3,
                    {"1 missing, 1 extra, 1 differing", "missing (id) = (1)", "extra (id) = (3)",
                     "name is 'b' at the source, 'B' at the target"}));
  EXPECT_TRUE(exits(validate_command(target, {"--repair"}).run(), 0));
  EXPECT_TRUE(same_tables(source, target));
}

struct ViewsOf : testing::TestWithParam<Engine> {
  Database source{GetParam()};
  Database target{Engine::Postgres};
};
FROM_MARIADB_AND_SQLITE(ViewsOf);

TEST_P(ViewsOf, ThatCannotBeFollowedAreCopiedWhole) {
  create_stock(source);
  source.run("CREATE VIEW scarce AS SELECT DISTINCT id, name FROM stock WHERE count < 15");
  EXPECT_TRUE(exits(subscribe_command(source, target, {"scarce"}).run(), 2, {"--refresh-only"}));
  subscribe(source, target, {"scarce", "--refresh-only"});
  subscribe(source, target, {"stock"});
  source.run("UPDATE stock SET count = 1");
  replicate(source, target);
  EXPECT_TRUE(same_rows(source, target, "scarce"));
  EXPECT_TRUE(same_tables(source, target));
}

}  // namespace
}  // namespace harness
