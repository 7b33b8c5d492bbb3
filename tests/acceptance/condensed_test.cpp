// Condensed CCDs: the latest change to each key.

#include "tests/support/harness.hpp"
#include "tests/support/stock.hpp"

namespace harness {
namespace {

struct CondensedCcds : StockTarget {
  CondensedCcds() : StockTarget({"--as", "ccd", "--condensed"}) {}

  void follow_random_changes(const std::string& filter) {
    Dice dice;
    for (int round = 0; round < rounds(8); ++round) {
      for (int step = 0; step < 12; ++step) change_stock(source, dice);
      capture_once(source);
      EXPECT_TRUE(exits(validate_command(target).run(), 0, {"equal"}));
      replicate(source, target);
      ASSERT_EQ(target.text(
                    "SELECT id, name, count FROM stock WHERE ibmsnap_operation <> 'D' ORDER BY id"),
                source.text("SELECT * FROM stock WHERE " + filter + " ORDER BY id"));
    }
    EXPECT_EQ(refresh_count(target), 1);
  }
};
ON_ANY_ENGINE(CondensedCcds);

TEST_P(CondensedCcds, ThatAreNotCompleteHaveOnlyTheChangedRows) {
  begin();
  change(
      "UPDATE stock SET count = count + 1 WHERE id = 1; UPDATE stock SET count = count + 1 WHERE "
      "id = 1");
  EXPECT_EQ(latest_of(target, "id, count"), "U|1|12");
  change(
      "DELETE FROM stock; INSERT INTO stock VALUES (3, 'c', 30), (4, 'd', 40); DELETE FROM stock "
      "WHERE id = 4");
  EXPECT_EQ(latest_of(target, "id, count"), "D|1|12\nD|2|NULL\nI|3|30\nD|4|NULL");
  change("INSERT INTO stock VALUES (1, 'a', 1)");
  EXPECT_EQ(latest_of(target, "count", "stock WHERE id = 1"), "I|1");
}

TEST_P(CondensedCcds, ShowAKeyChangeAsADeleteAndAnInsert) {
  begin(
      {"--complete", "--column", "gone=CASE ibmsnap_operation WHEN 'D' THEN 'yes' ELSE 'no' END"});
  change("UPDATE stock SET id = 3 WHERE id = 1");
  EXPECT_EQ(latest_of(target, "id, name, gone"), "D|1|a|yes\nI|2|b|no\nI|3|a|no");
  EXPECT_EQ(target.number("SELECT count(DISTINCT ibmsnap_commitseq) FROM stock WHERE id <> 2"), 1);
}

TEST_P(CondensedCcds, MarkTheirRowsDeletedAtATruncationOrARefresh) {
  begin({"--complete"});
  change("TRUNCATE stock; INSERT INTO stock VALUES (2, 'c', 1), (3, 'd', 2)");
  EXPECT_EQ(latest_of(target, "id, name"), "D|1|a\nI|2|c\nI|3|d");
  target.run("UPDATE stock SET ibmsnap_operation = 'U', name = 'wrong'");
  EXPECT_TRUE(exits(validate_command(target).run(), 3, {"0 missing, 1 extra, 2 differing"}));
  EXPECT_TRUE(exits(validate_command(target, {"--repair"}).run(), 0));
  EXPECT_EQ(latest_of(target, "id, name"), "D|1|wrong\nI|2|c\nI|3|d");
}

TEST_P(CondensedCcds, AreRefreshedBesideTheirSiblings) {
  begin({"--complete"});
  subscribe(source, target, {"stock", "--into", "trail", "--as", "ccd"});
  replicate(source, target);
  refresh_command(target, {"--later"}).must();
  change("DELETE FROM stock WHERE id = 1");
  EXPECT_EQ(latest_of(target, "id"), "D|1\nI|2");
  EXPECT_EQ(history_of(target, "id", "trail"), "D|1");
}

SLOW(CondensedCcds, FollowRandomChanges);
TEST_P(CondensedCcds, FollowRandomChanges) {
  begin({"--complete"});
  follow_random_changes("true");
}

TEST_P(CondensedCcds, FollowRandomChangesThroughAFilter) {
  begin({"--complete", "--where", "count % 2 = 0"});
  follow_random_changes("count % 2 = 0");
}

SLOW(CondensedCcds, FollowRandomChangesThroughAFilterWithBeforeImages);
TEST_P(CondensedCcds, FollowRandomChangesThroughAFilterWithBeforeImages) {
  begin({"--complete", "--where", "count % 2 = 0"}, {"--before-images"});
  follow_random_changes("count % 2 = 0");
}

SLOW(CondensedCcds, ThatAreCompleteFollowATypeOrKeyThatTheirOldRowsDoNotFit);
TEST_P(CondensedCcds, ThatAreCompleteFollowATypeOrKeyThatTheirOldRowsDoNotFit) {
  begin({"--complete"});
  change("ALTER TABLE stock ALTER name TYPE int USING length(name)");
  EXPECT_EQ(latest_of(target, "id, name"), "I|1|1\nI|2|1");
  change("DELETE FROM stock WHERE id = 2; INSERT INTO stock VALUES (3, 3, 20)");
  change("ALTER TABLE stock DROP CONSTRAINT stock_pkey, ADD PRIMARY KEY (count)");
  change("DELETE FROM stock WHERE id = 1");
  EXPECT_EQ(latest_of(target, "id, count"), "D|1|10\nI|3|20");
}

TEST_P(CondensedCcds, NeedAKey) {
  source.run("CREATE TABLE stock (id int, count int)");
  register_tables(source);
  const Words flags = {"stock", "--as", "ccd", "--condensed"};
  EXPECT_TRUE(exits(subscribe_command(source, target, flags).run(), 2, {"needs a key", "--key"}));
  subscribe(source, target, flags + Words{"--key", "id"});
  change("INSERT INTO stock VALUES (1, 1); UPDATE stock SET count = 2");
  EXPECT_EQ(latest_of(target, "id, count"), "U|1|2");
}

}  // namespace
}  // namespace harness
