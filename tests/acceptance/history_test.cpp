// CCDs that are not condensed: audit trails and full histories.

#include "tests/support/harness.hpp"
#include "tests/support/stock.hpp"

namespace harness {
namespace {

struct Histories : StockTarget {
  Histories() : StockTarget({"--as", "ccd"}) {}
};
ON_ANY_ENGINE(Histories);

TEST_P(Histories, HaveEveryChangeSinceTheSubscriptionOnceAndInOrder) {
  create_stock(source);
  subscribe(source, target, {"stock", "--as", "ccd"});
  source.run("INSERT INTO stock VALUES (3, 'c', 30); UPDATE stock SET count = 31 WHERE id = 3");
  source.run("UPDATE stock SET id = 4 WHERE id = 3; DELETE FROM stock WHERE id = 1");
  source.run("BEGIN; DELETE FROM stock; ROLLBACK");
  change("TRUNCATE stock; INSERT INTO stock VALUES (1, 'z', 0)");
  replicate(source, target);
  EXPECT_EQ(history_of(target, "id, count, x_id"),
            "I|3|30|NULL\nU|3|31|3\nU|4|31|3\nD|1|10|NULL\nT|NULL|NULL|NULL\nI|1|0|NULL");
  EXPECT_EQ(target.number("SELECT count(DISTINCT ibmsnap_commitseq) FROM stock"), 3);
  EXPECT_EQ(target.number("SELECT count(DISTINCT ibmsnap_logmarker) FROM stock"), 3);
  EXPECT_EQ(refresh_count(target), 0);
}

TEST_P(Histories, ThatAreCompleteBeginWithACopyAndGetAnotherAtARefresh) {
  begin({"--complete"});
  source.run("DELETE FROM stock WHERE id = 1");
  const Process capture = capture_command(source, {"run"}).start();
  refresh_command(target).must();
  refresh_command(target).must();
  source.run("UPDATE stock SET count = 21");
  catch_up(target);
  // The delete may have been captured before the copy or after it, and only once.
  EXPECT_EQ(target.count("stock WHERE ibmsnap_operation = 'D'"), 1);
  EXPECT_EQ(history_of(target, "id, count", "stock WHERE ibmsnap_operation <> 'D'"),
            "I|1|10\nI|2|20\nT|NULL|NULL\nI|2|20\nT|NULL|NULL\nI|2|20\nU|2|21");
  EXPECT_EQ(notes_of(target), "RRR");
}

TEST_P(Histories, ThatAreNotCompleteOnlyNoteARefresh) {
  begin();
  change("DELETE FROM stock WHERE id = 1");
  source.run("DELETE FROM stock WHERE id = 2");
  capture_once(source);
  EXPECT_TRUE(exits(refresh_command(target).run(), 0, {"holds only changes"}));
  EXPECT_EQ(history_of(target, "id"), "D|1\nD|2");
  EXPECT_EQ(notes_of(target), "R");
  EXPECT_TRUE(
      exits(refresh_command(target, {"--mode", "differential"}).run(), 2, {"only as a whole"}));
}

TEST_P(Histories, MissNothingWhenTheSetsSynchpointIsReset) {
  begin();
  subscribe(source, target, {"stock", "--into", "copy"});
  replicate(source, target);
  source.run("UPDATE stock SET count = 11 WHERE id = 1");
  target.run("UPDATE " + target.control("subs_set") +
             " SET synchpoint = NULL, synchtime = NULL, lastsuccess = NULL; DELETE FROM copy");
  change("UPDATE stock SET count = 12 WHERE id = 1");
  EXPECT_EQ(history_of(target, "count"), "U|11\nU|12");
  EXPECT_TRUE(same_rows(source, target, "stock", {.target = "copy"}));
}

TEST_P(Histories, HaveBeforeImagesAndActors) {
  begin({"--before-images", "--uow-columns", "--column", "gain=count - x_count"},
        {"--before-images"});
  const std::string transaction = source.text(
      "BEGIN; UPDATE stock SET count = 15 WHERE id = 1; INSERT INTO asn.ibmsnap_signal "
      "(signal_type, signal_subtype, signal_input_in) "
      "VALUES ('USER', 'ACTOR', 'o''hara'); SELECT pg_current_xact_id()");
  source.run("COMMIT");
  change("DELETE FROM stock WHERE id = 2");
  EXPECT_EQ(history_of(target, "name, count, x_name, x_count, gain, ibmsnap_authid"),
            "U|a|15|a|10|5|o'hara\nD|b|20|b|20|0|NULL");
  EXPECT_EQ(target.text("SELECT ibmsnap_uowid FROM stock WHERE id = 1"), transaction);
}

TEST_P(Histories, ShowRowsEnteringAndLeavingTheirFilter) {
  begin({"--where", "count >= 20"}, {"--before-images"});
  change("UPDATE stock SET count = 30 - count; UPDATE stock SET name = 'x'; DELETE FROM stock");
  EXPECT_EQ(history_of(target, "id, name, count, x_id"),
            "I|1|a|20|NULL\nD|2|b|20|2\nU|1|x|20|1\nD|1|x|20|1");
}

TEST_P(Histories, OfATableWithoutAKeyHaveAllOldValues) {
  source.run("CREATE TABLE stock (id int, count int); INSERT INTO stock VALUES (1, 1), (1, 1)");
  register_tables(source);
  EXPECT_TRUE(exits(subscribe_command(source, target, {"stock", "--as", "ccd", "--complete"}).run(),
                    0, {"cannot be a source"}));
  replicate(source, target);
  change("UPDATE stock SET count = 2");
  EXPECT_EQ(history_of(target, "count, x_count"), "I|1|NULL\nI|1|NULL\nU|2|1\nU|2|1");
}

SLOW(Histories, GoOnFromWhereTheyWereParked);
TEST_P(Histories, GoOnFromWhereTheyWereParked) {
  begin();
  subscribe(source, target, {"stock", "--into", "copy"});
  replicate(source, target);
  source.run("UPDATE asn.ibmsnap_capparms SET retention_limit = 0");
  target.run("UPDATE " + target.control("subs_membr") +
             " SET member_state = 'P' WHERE target_table = 'stock'");
  change("UPDATE stock SET count = 11 WHERE id = 1");
  change("UPDATE stock SET count = 12 WHERE id = 1");
  capture_command(source, {"prune"}).must();
  EXPECT_EQ(target.count("stock"), 0);
  EXPECT_TRUE(
      exits(apply_command(target, {"resume", "--set", "main"}).run(), 0, {"where it was parked"}));
  replicate(source, target);
  EXPECT_EQ(history_of(target, "count"), "U|11\nU|12");
  capture_command(source, {"prune"}).must();
  EXPECT_EQ(source.count(cd_table(source, "stock")), 0);
}

TEST_P(Histories, RecordATruncationUnlessTheirFilterIsAgainstIt) {
  begin({"--changes-where", "id > 1"});
  change("DELETE FROM stock; TRUNCATE stock");
  EXPECT_EQ(history_of(target, "id"), "D|2\nT|NULL");
}

TEST_P(Histories, HaveNoValuesFromAfterARowLeftTheirFilter) {
  begin({"--where", "id < 3"});
  change("UPDATE stock SET id = 3, name = 'secret' WHERE id = 1");
  EXPECT_EQ(history_of(target, "id, name"), "D|1|NULL");
}

TEST_P(Histories, PutACopyAfterTheChangesThatItSawAndAfterEarlierRows) {
  begin();
  change("UPDATE stock SET count = 11 WHERE id = 1");
  apply_command(target, {"unsubscribe", "--set", "main"}).must();
  source.run("DELETE FROM stock WHERE id = 1");
  subscribe(source, target, {"stock", "--as", "ccd", "--complete"});
  replicate(source, target);
  refresh_command(target, {"--later"}).must();
  source.run("UPDATE stock SET count = 21");
  EXPECT_TRUE(exits(apply_command(target, {"run", "--once", "--wait", "0"}).run(), kTryLater));
  change("UPDATE stock SET count = 22");
  EXPECT_EQ(history_of(target, "count"), "U|11\nT|NULL\nI|20\nU|21\nT|NULL\nI|21\nU|22");
}

}  // namespace
}  // namespace harness
