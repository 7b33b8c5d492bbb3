// Orders to Capture, sent as a DBA sends them: by INSERT.

#include "tests/acceptance/shop.hpp"

namespace harness {
namespace {

struct Signal : OneTarget {
  Signal() {
    source.run(kItems);
    mirror(source, target);
  }

  void add_item(int id) { source.run("INSERT INTO item VALUES (" + std::to_string(id) + ")"); }

  long position_of_item(int id) {
    return source.number("SELECT ibmsnap_commitseq FROM " + cd_table(source, "item") +
                         " WHERE id = " + std::to_string(id));
  }

  long position_of_signal(long id) {
    return source.number("SELECT signal_lsn FROM asn.ibmsnap_signal WHERE signal_id = " +
                         std::to_string(id));
  }

  std::string item_state() {
    return source.text("SELECT state FROM asn.ibmsnap_register WHERE source_table = 'item'");
  }
};

TEST_F(Signal, CapstartIsAnsweredWithItsPosition) {
  EXPECT_EQ(source.text("SELECT signal_state, signal_lsn = synchpoint, signal_login"
                        " FROM asn.ibmsnap_signal JOIN asn.ibmsnap_pruncntl"
                        " ON signal_input_in = map_id::text WHERE signal_subtype = 'CAPSTART'"),
            "C|t|postgres");
}

TEST_F(Signal, CapstopAndCapstartTakeEffectAtTheirPlacesInTheLog) {
  add_item(3);
  const long stop = send_signal(source, "CMD", "CAPSTOP", "public.item");
  add_item(4);
  const long start = send_signal(source, "CMD", "CAPSTART",
                                 source.text("SELECT map_id FROM asn.ibmsnap_pruncntl"));
  add_item(5);
  capture_once(source);

  EXPECT_EQ(changes(source, "item", "id"), "I|3\nI|5");
  EXPECT_EQ(signal_state(source, stop) + signal_state(source, start), "CC");
  replicate(source, target);
  EXPECT_TRUE(same_tables(source, target)) << "the row in the gap must come by a refresh";
}

TEST_F(Signal, AfterCapstopApplyStartsTheTableAgainAndRefreshes) {
  send_signal(source, "CMD", "CAPSTOP", "public.item");
  add_item(3);
  capture_once(source);
  EXPECT_EQ(item_state(), "I");
  EXPECT_EQ(changes(source, "item", "id"), "");

  replicate(source, target);
  EXPECT_EQ(item_state(), "A");
  EXPECT_TRUE(same_tables(source, target));
  EXPECT_EQ(refresh_count(target), 2);
}

TEST_F(Signal, StopCommitsWhatCameBeforeAndIsObeyedOnce) {
  add_item(3);
  const long stop = send_signal(source, "CMD", "STOP");
  add_item(4);
  EXPECT_TRUE(exits(capture_command(source, {"run", "--no-prune"}).run(), 0));
  EXPECT_EQ(changes(source, "item", "id"), "I|3");
  EXPECT_EQ(signal_state(source, stop), "R");

  Process capture = capture_command(source, {"run", "--no-prune"}).start();
  add_item(5);
  EXPECT_TRUE(eventually([&] { return changes(source, "item", "id") == "I|3\nI|4\nI|5"; }));
  EXPECT_TRUE(capture.running());
}

TEST_F(Signal, ARolledBackSignalDoesNothing) {
  source.run("BEGIN");
  send_signal(source, "CMD", "CAPSTOP", "public.item");
  send_signal(source, "CMD", "STOP");
  source.run("ROLLBACK");
  add_item(3);
  capture_once(source);
  EXPECT_EQ(changes(source, "item", "id"), "I|3");
}

TEST_F(Signal, LetterCaseAndOuterBlanksDoNotMatter) {
  const long id = send_signal(source, " cmd ", "CapStop  ", "  public.item ");
  capture_once(source);
  EXPECT_EQ(signal_state(source, id), "C");
  EXPECT_EQ(item_state(), "I");
}

TEST_F(Signal, AUserSignalIsStampedWithItsPlaceAmongTheChanges) {
  add_item(3);
  const long id = send_signal(source, "USER", "END OF DAY", "Friday");
  add_item(4);
  capture_once(source);
  EXPECT_EQ(signal_state(source, id), "R");
  EXPECT_GE(position_of_signal(id), position_of_item(3));
  EXPECT_LT(position_of_signal(id), position_of_item(4));
}

TEST_F(Signal, ActorNamesItsOwnTransactionOnly) {
  source.run("BEGIN");
  add_item(3);
  const long id = send_signal(source, "USER", "ACTOR", "Noor");
  source.run("COMMIT");
  add_item(4);
  capture_once(source);
  EXPECT_EQ(signal_state(source, id), "C");
  EXPECT_EQ(source.text("SELECT id, ibmsnap_authid FROM " + cd_table(source, "item") +
                        " JOIN asn.ibmsnap_uow USING (ibmsnap_commitseq) ORDER BY id"),
            "3|Noor\n4|NULL");
}

TEST_F(Signal, BadSignalsFailWithAReasonAndCaptureGoesOn) {
  const std::vector<long> ids = {
      send_signal(source, "CMD", "DANCE"),
      send_signal(source, "WHISPER", "STOP"),
      send_signal(source, "CMD", "CAPSTART", "987654"),
      send_signal(source, "CMD", "CAPSTART", "not a number"),
      send_signal(source, "CMD", "CAPSTOP", "public.nowhere"),
      send_signal(source, "CMD", "CAPSTOP"),
  };
  add_item(3);
  capture_once(source);

  for (const long id : ids) EXPECT_EQ(signal_state(source, id), "F") << "signal " << id;
  EXPECT_TRUE(mentions(source.text("SELECT description FROM asn.ibmsnap_captrace"),
                       {"DANCE", "WHISPER", "987654", "not a number", "nowhere"}));
  EXPECT_EQ(changes(source, "item", "id"), "I|3");
}

TEST_F(Signal, PrunePrunesNowEvenWithoutAnInterval) {
  add_item(3);
  replicate(source, target);
  const Process capture = capture_command(source, {"run", "--no-prune"}).start();
  const long id = send_signal(source, "CMD", "PRUNE");
  EXPECT_TRUE(eventually([&] { return signal_state(source, id) == "C"; }));
  EXPECT_TRUE(eventually([&] { return changes(source, "item", "id").empty(); }));
}

SLOW(Signal, ReinitRereadsTheParameters);
TEST_F(Signal, ReinitRereadsTheParameters) {
  source.run("UPDATE asn.ibmsnap_capparms SET autoprune = 'N', prune_interval = 1");
  const Process capture = capture_command(source, {"run"}).start();
  add_item(3);
  catch_up(target);
  EXPECT_TRUE(throughout(2s, [&] { return changes(source, "item", "id") == "I|3"; }));

  source.run("UPDATE asn.ibmsnap_capparms SET autoprune = 'Y'");
  const long id = send_signal(source, "CMD", "REINIT");
  EXPECT_TRUE(eventually([&] { return signal_state(source, id) == "C"; }));
  EXPECT_TRUE(eventually([&] { return changes(source, "item", "id").empty(); }));
}

}  // namespace
}  // namespace harness
