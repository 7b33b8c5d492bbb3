// The first CCD in a source's own database that is not complete serves the other sets.

#include "tests/support/harness.hpp"
#include "tests/support/stock.hpp"

namespace harness {
namespace {

struct InternalCcds : testing::TestWithParam<bool> {
  void begin(const Words& flags = {}, const Words& registration = {}) {
    create_stock(source, registration);
    require(exits(subscribe_command(source, source,
                                    Words{"stock", "--as", "ccd", "--into", "inner_ccd"} + flags +
                                        (GetParam() ? Words{"--condensed"} : Words()))
                      .run(),
                  0, {"its internal CCD"}));
    replicate(source, source);
  }

  void add_reader(const Words& flags = {}, const std::string& set = "main") const {
    subscribe(source, target, Words{"stock"} + flags, set);
    replicate(source, target);
    replicate(source, source);
    replicate(source, target);
  }

  Database source;
  Database target{Engine::Sqlite};
};
ONE_PARAMETER_WILL_DO(InternalCcds);
INSTANTIATE_TEST_SUITE_P(, InternalCcds, testing::Bool(),
                         [](const auto& test) { return test.param ? "condensed" : "history"; });

SLOW(InternalCcds, GiveOtherSetsTheSourceAsOfTheirLastCycle);
TEST_P(InternalCcds, GiveOtherSetsTheSourceAsOfTheirLastCycle) {
  begin();
  add_reader();
  source.run("UPDATE stock SET count = 11 WHERE id = 1");
  replicate(source, target);
  EXPECT_EQ(target.text("SELECT count FROM stock WHERE id = 1"), "10");
  replicate(source, source);
  source.run(
      "UPDATE inner_ccd SET name = 'from the CCD'; UPDATE stock SET count = 12 WHERE id = 1");
  replicate(source, target);
  EXPECT_EQ(target.text("SELECT name, count FROM stock WHERE id = 1"), "from the CCD|11");
  const Process capture = capture_command(source, {"run"}).start();
  EXPECT_TRUE(exits(apply_command(target, {"run", "--once", "--catch-up", "--wait", "1"}).run(),
                    kTryLater, {"internal CCD"}));
  const Process feeder = apply_command(source, {"run"}).start();
  catch_up(target);
  EXPECT_TRUE(same_rows(source, target, "stock"));
}

SLOW(InternalCcds, PassOnRandomChanges);
TEST_P(InternalCcds, PassOnRandomChanges) {
  begin();
  add_reader();
  add_reader({"--into", "even", "--where", "count % 2 = 0", "--as", "point-in-time"}, "even");
  Dice dice;
  for (int round = 0; round < 8; ++round) {
    for (int step = 0; step < 12; ++step) change_stock(source, dice);
    if (round == 3) source.run("TRUNCATE stock");
    if (round == 5) source.run("ALTER TABLE stock ADD colour int; UPDATE stock SET colour = id");
    replicate(source, source);
    replicate(source, target);
    ASSERT_TRUE(same_rows(source, target, "stock"));
    ASSERT_EQ(target.text("SELECT id, count FROM even ORDER BY id"),
              source.text("SELECT id, count FROM stock WHERE count % 2 = 0 ORDER BY id"));
  }
  EXPECT_EQ(refresh_count(target), 2);
}

SLOW(InternalCcds, ServeOnlyTheSetsThatTheyHoldEnoughFor);
TEST_P(InternalCcds, ServeOnlyTheSetsThatTheyHoldEnoughFor) {
  begin({"--exclude-column", "stock.name"}, {"--before-images"});
  const Words narrow = {"--exclude-column", "stock.name"};
  add_reader(narrow + Words{"--into", "served"}, "served");
  add_reader({"--into", "wide"}, "wide");
  add_reader(narrow + Words{"--into", "old", "--column", "was=x_count"}, "old");
  add_reader(narrow + Words{"--into", "who", "--column", "who=ibmsnap_authid"}, "who");
  add_reader(narrow + Words{"--into", "trail", "--as", "ccd"}, "trail");
  source.run("UPDATE stock SET count = 0");
  replicate(source, target);
  for (const auto& [table, changed] : {std::pair{"served", 0},
                                       {"wide", 2},
                                       {"old", 2},
                                       {"who", 2},
                                       {"trail", GetParam() ? 2 : 0}}) {
    EXPECT_EQ(target.count(std::string(table) + " WHERE count = 0"), changed) << table;
  }
}

SLOW(InternalCcds, ThatHaveAFilterOrAreParkedOrGoneServeNobody);
TEST_P(InternalCcds, ThatHaveAFilterOrAreParkedOrGoneServeNobody) {
  begin();
  add_reader();
  int count = 0;
  for (const Words& words : {Words{"park", "--set", "main"}, Words{"unsubscribe", "--set", "main"},
                             Words{"subscribe", "--source", source.url(), "--set", "main", "stock",
                                   "--as", "ccd", "--into", "few", "--where", "id > 1"}}) {
    apply_command(source, words).must();
    if (words.front() == "subscribe") replicate(source, source);
    source.run("UPDATE stock SET count = " + std::to_string(++count));
    replicate(source, target);
    EXPECT_TRUE(same_rows(source, target, "stock"));
  }
}

SLOW(InternalCcds, CannotBeNamedAsASourceAndAreNotPrunedPastAReader);
TEST_P(InternalCcds, CannotBeNamedAsASourceAndAreNotPrunedPastAReader) {
  begin();
  add_reader();
  EXPECT_TRUE(exits(subscribe_command(source, target, {"inner_ccd"}).run(), 2, {"internal CCD"}));
  EXPECT_TRUE(exits(capture_command(source, {"register", "inner_ccd"}).run(), 2, {"CCD"}));
  source.run("DELETE FROM stock");
  replicate(source, source);
  const Command prune = apply_command(source, {"prune", "--set", "main", "--older-than", "0s"});
  EXPECT_TRUE(exits(prune.run(), 0, {"pruned 0 rows", "still needs"}));
  replicate(source, target);
  EXPECT_TRUE(exits(prune.run(), 0, {"pruned 2 rows"}));
  EXPECT_EQ(target.count("stock"), 0);
}

}  // namespace
}  // namespace harness
