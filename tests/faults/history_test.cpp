// A history has every change exactly once, or says which it lacks.

#include "tests/support/harness.hpp"
#include "tests/support/lingering.hpp"
#include "tests/support/stock.hpp"

namespace harness {
namespace {

struct HistoryGaps : StockTarget {
  HistoryGaps() : StockTarget({"--as", "ccd"}) {}

  void set_count(int count) {
    source.run("UPDATE stock SET count = " + std::to_string(count) + " WHERE id = 1");
    capture_once(source);
  }

  void outlive_the_retention_limit() {
    source.run("UPDATE asn.ibmsnap_capparms SET retention_limit = 0");
    capture_command(source, {"prune"}).must();
  }

  void expect_stop_and_accept(const std::string& cause) {
    for (int attempt = 0; attempt < 2; ++attempt) {
      EXPECT_TRUE(exits(try_replicate(source, target), 1,
                        {"gap", cause, "resume --set main --accept-gap"}));
    }
    EXPECT_TRUE(exits(refresh_command(target).run(), 1, {"--accept-gap"}));
    EXPECT_TRUE(exits(apply_command(target, {"resume", "--set", "main", "--accept-gap"}).run(), 0,
                      {"recorded", cause}));
    EXPECT_EQ(target.count(target.control("history_notes") +
                           " WHERE note_type = 'G' AND after_synchpoint < through_synchpoint"),
              1);
    replicate(source, target);
    set_count(99);
    replicate(source, target);
  }
};
ON_ANY_ENGINE(HistoryGaps);

TEST_P(HistoryGaps, DoNotComeOfTheRetentionLimit) {
  begin();
  set_count(11);
  outlive_the_retention_limit();
  replicate(source, target);
  EXPECT_EQ(history_of(target, "count"), "U|11");
  outlive_the_retention_limit();
  EXPECT_EQ(source.count(cd_table(source, "stock")), 0);
  EXPECT_TRUE(exits(apply_command(target, {"resume", "--set", "main", "--accept-gap"}).run(), 0,
                    {"no gap"}));
}

TEST_P(HistoryGaps, ComeOfItIfTheUserAllowsThat) {
  begin({"--allow-expiry"});
  set_count(11);
  outlive_the_retention_limit();
  expect_stop_and_accept("pruned");
  EXPECT_EQ(history_of(target, "count"), "U|99");
}

SLOW(HistoryGaps, ComeOfACapstopButSpareWhatWasCapturedBefore);
TEST_P(HistoryGaps, ComeOfACapstopButSpareWhatWasCapturedBefore) {
  begin();
  set_count(11);
  send_signal(source, "CMD", "CAPSTOP", "public.stock");
  set_count(12);
  expect_stop_and_accept("CAPSTOP");
  EXPECT_EQ(history_of(target, "count"), "U|11\nU|99");
}

SLOW(HistoryGaps, ComeOfAColdStartAndGetACompleteOneANewCopy);
TEST_P(HistoryGaps, ComeOfAColdStartAndGetACompleteOneANewCopy) {
  begin({"--complete"});
  source.run("DELETE FROM stock WHERE id = 2");
  capture_command(source, {"run", "--once", "--cold"}).must();
  expect_stop_and_accept("cold");
  EXPECT_EQ(history_of(target, "id, count"), "I|1|10\nI|2|20\nT|NULL|NULL\nI|1|10\nU|1|99");
}

SLOW(HistoryGaps, ComeOfATableThatIsMadeAgain);
TEST_P(HistoryGaps, ComeOfATableThatIsMadeAgain) {
  begin();
  set_count(11);
  source.run("DROP TABLE stock");
  replicate(source, target);
  create_stock(source);
  expect_stop_and_accept("another table has taken the name");
  EXPECT_EQ(history_of(target, "count"), "U|11\nU|99");
}

SLOW(HistoryGaps, ReachTheHistoriesThatReadThem);
TEST_P(HistoryGaps, ReachTheHistoriesThatReadThem) {
  begin({"--complete"});
  Database further(Engine::Sqlite);
  subscribe(target, further, {"stock", "--as", "ccd"});
  catch_up(further);
  capture_command(source, {"run", "--once", "--cold"}).must();
  expect_stop_and_accept("cold");
  EXPECT_TRUE(exits(apply_command(further, {"run", "--once"}).run(), 1, {"gap itself"}));
  apply_command(further, {"resume", "--set", "main", "--accept-gap"}).must();
  catch_up(further);
  EXPECT_EQ(history_of(further, "count"), "U|99");
}

TEST_P(HistoryGaps, AreNotedWhenTheSetMovesToAnotherSource) {
  begin();
  set_count(11);
  replicate(source, target);
  Database other;
  create_stock(other);
  refresh_command(target, {"--later", "--source", other.url()}).must();
  replicate(other, target);
  other.run("DELETE FROM stock WHERE id = 2");
  replicate(other, target);
  EXPECT_EQ(target.text("SELECT ibmsnap_operation, id FROM stock ORDER BY id"), "U|1\nD|2");
  EXPECT_EQ(notes_of(target), "GR");
}

SLOW(HistoryGaps, DoNotComeOfKillsOrRefreshes);
// Source, middle tier and target, with refreshes and kills at random while the application writes.
TEST_P(HistoryGaps, DoNotComeOfKillsOrRefreshes) {
  source.run(
      "CREATE TABLE stock (id int PRIMARY KEY, count int); INSERT INTO stock SELECT g, 0 FROM "
      "generate_series(1, 50) g");
  register_tables(source);
  subscribe(source, target, {"stock", "--as", "ccd", "--complete"});
  replicate(source, target);
  Database last(Engine::Sqlite);
  subscribe(target, last);
  subscribe(target, last, {"stock", "--as", "ccd", "--into", "trail"});
  const std::vector<Command> commands = {capture_command(source, {"run", "--prune-interval", "1"}),
                                         apply_command(target, {"run"}),
                                         apply_command(last, {"run"})};
  std::vector<std::optional<Process>> daemons(commands.size());
  for (size_t index = 0; index < commands.size(); ++index) daemons[index].emplace(commands[index]);
  Dice dice;
  const Scratch folder;
  write_file(folder / "add.sql",
             "\\set id random(1, 50)\nUPDATE stock SET count = count + 1 WHERE id = :id;\n");
  Process writers = Command{
      {postgres_program("pgbench"), "-n", "--client=2", "--rate=300", "--time=280", "--file",
       folder / "add.sql",
       source.url()}}.start();
  const std::string total = "SELECT sum(count) FROM stock";
  for (int round = 0; round < rounds(30); ++round) {
    const long goal = source.number(total) + dice.between(1, 80);
    require(eventually([&] { return source.number(total) >= goal; }));
    if (round % 6 == 2) refresh_command(target, {"--later"}).must();
    const size_t victim = dice.between(0, 2);
    require(exits(daemons[victim].value().stop(SIGKILL), kKilled));
    daemons[victim].emplace(commands[victim]);
  }
  stop_writers(writers, source);
  catch_up(target);
  catch_up(last);
  EXPECT_TRUE(same_rows(source, last, "stock"));
  const std::string each_once = source.text(total) + "|" + source.text(total);
  const std::string updates = "SELECT count(*), count(DISTINCT id * 1000000 + count) FROM ";
  EXPECT_EQ(target.text(updates + "stock WHERE ibmsnap_operation = 'U'"), each_once);
  EXPECT_EQ(last.text(updates + "trail"), each_once);
}

}  // namespace
}  // namespace harness
