// What InnoDB's foreign keys do reaches CCDs too, and a set moves on where it cannot be reproduced.

#include "tests/support/stock.hpp"

namespace harness {
namespace {

struct Cascades : testing::TestWithParam<Engine> {
  Cascades() {
    source.run(
        "CREATE TABLE shelf (id int PRIMARY KEY);"
        "CREATE TABLE jar (id int PRIMARY KEY, shelf int, label varchar(9), FOREIGN KEY (shelf) "
        "REFERENCES shelf (id) ON DELETE CASCADE ON UPDATE CASCADE);"
        "CREATE TABLE lid (id int PRIMARY KEY, jar int, FOREIGN KEY (jar) REFERENCES jar (id) ON "
        "DELETE SET NULL ON UPDATE CASCADE);"
        "INSERT INTO shelf VALUES (1), (2), (3);"
        "INSERT INTO jar VALUES (1, 1, 'fig'), (2, 1, 'yam'), (3, 1, 'pea'), (4, 1, 'nut'), (5, 3, "
        "'oat');"
        "INSERT INTO lid VALUES (1, 1), (2, 2), (5, 5)");
    register_tables(source);
  }

  void subscribe(const Words& words) const { subscribe_command(source, target, words).must(); }
  long refreshes() {
    return target.count(target.control("applytrail") + " WHERE full_refresh = 'Y'");
  }

  Database source{Engine::MariaDb};
  Database target{GetParam()};
};
ON_EVERY_ENGINE(Cascades);

TEST_P(Cascades, ACompleteHistoryGetsTheChildrensRows) {
  subscribe({"jar", "lid", "--as", "ccd", "--complete"});
  replicate(source, target);
  const std::string copied = target.text("SELECT max(ibmsnap_commitseq) FROM jar");
  source.run(
      "UPDATE jar SET shelf = 2 WHERE id = 2; DELETE FROM jar WHERE id = 3; UPDATE jar SET id = 6 "
      "WHERE id = 4;"
      "DELETE FROM shelf WHERE id = 1; UPDATE shelf SET id = 7 WHERE id = 2");
  replicate(source, target);
  const std::string later = " WHERE ibmsnap_commitseq > " + copied;
  EXPECT_EQ(target.text("SELECT ibmsnap_operation, id, shelf, label FROM jar" + later +
                        " ORDER BY ibmsnap_commitseq, id"),
            "U|2|2|yam\nD|3|1|pea\nU|6|1|nut\nD|1|1|fig\nD|6|1|nut\nU|2|7|yam");
  EXPECT_EQ(target.text("SELECT ibmsnap_operation, id, x_id FROM lid" + later + " AND jar IS NULL"),
            "U|1|1");
  EXPECT_EQ(target.count("(SELECT DISTINCT ibmsnap_commitseq, ibmsnap_intentseq FROM jar" + later +
                         ") AS places"),
            6);
  EXPECT_EQ(refreshes(), 1);
}

TEST_P(Cascades, AStagingCopyMarksTheChildren) {
  subscribe({"jar", "lid", "--as", "ccd", "--complete", "--condensed"});
  replicate(source, target);
  source.run("DELETE FROM shelf WHERE id = 3");
  replicate(source, target);
  EXPECT_EQ(target.text("SELECT id FROM jar WHERE ibmsnap_operation = 'D'"), "5");
  EXPECT_EQ(target.text("SELECT id FROM lid WHERE jar IS NULL AND ibmsnap_operation = 'U'"), "5");
  EXPECT_EQ(refreshes(), 1);
}

TEST_P(Cascades, AHistoryStopsAtAGapIfATableOnTheWayIsNoMember) {
  subscribe({"lid", "--as", "ccd", "--complete"});
  replicate(source, target);
  source.run("DELETE FROM shelf WHERE id = 3");
  EXPECT_TRUE(exits(try_replicate(source, target), 1, {"there is a gap", "cascaded"}));
  apply_command(target, {"resume", "--set", "main", "--accept-gap"}).must();
  replicate(source, target);
  EXPECT_EQ(target.text("SELECT id FROM lid WHERE jar IS NULL AND ibmsnap_operation = 'I'"), "5");
}

SLOW(Cascades, FromCronASetMovesOnThoughEachRoundNeedsARepair);
TEST_P(Cascades, FromCronASetMovesOnThoughEachRoundNeedsARepair) {
  subscribe({"shelf", "lid"});
  replicate(source, target);
  const auto cascade = [this](int number) {
    const std::string id = std::to_string(number);
    source.run("INSERT INTO shelf VALUES (" + id + "), (-" + id + "); INSERT INTO jar VALUES (" +
               id + ", -" + id +
               ", '');"
               "INSERT INTO lid VALUES (" +
               id + ", " + id + "); DELETE FROM shelf WHERE id = -" + id);
  };
  for (int round = 0; round < 4; ++round) {
    cascade(10 + round);
    capture_command(source, {"run", "--once"}).must();
    cascade(20 + round);
    EXPECT_TRUE(exits(apply_command(target, {"run", "--once", "--wait", "0"}).run(), kTryLater));
    // It has all that the last round's copy saw, in both tables.
    EXPECT_EQ(target.count("shelf WHERE id >= 10"), 2 * round);
    EXPECT_EQ(target.count("lid WHERE id >= 10"), 2 * round);
    EXPECT_EQ(target.count("lid WHERE jar >= 10"), 0);
  }
}

}  // namespace
}  // namespace harness
