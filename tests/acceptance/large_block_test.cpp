// A block of many changes is written in statements of many rows, while it is still being read.

#include "tests/support/harness.hpp"

namespace harness {
namespace {

struct ManyRows : EveryTarget {
  ManyRows() {
    source.run(
        "CREATE TABLE seat (hall varchar(9), id int, ticket int, price numeric(6, 2), "
        "PRIMARY KEY (hall, id));"
        "INSERT INTO seat SELECT hall, g, ascii(hall) * 1000 + length(hall) * 500 + g, 1 "
        "FROM unnest('{a,A,\"a \"}'::text[]) hall, generate_series(-70, 70) g");
    mirror(source, target);
  }

  long reworked() {
    return target.number("SELECT sum(set_reworked) FROM " + target.control("applytrail"));
  }
};
ON_ANY_ENGINE(ManyRows);

TEST_P(ManyRows, AreFoundByTheirExactKeys) {
  source.run(
      "UPDATE seat SET price = nullif(id % 3, 0) / 4.0 WHERE hall = 'a';"
      "DELETE FROM seat WHERE hall = 'A' AND id < 7;"
      "UPDATE seat SET price = price WHERE hall = 'a '");
  replicate(source, target);
  EXPECT_TRUE(same_tables(source, target));
  EXPECT_EQ(reworked(), 0);
}

TEST_P(ManyRows, AreReworkedWhereTheTargetLacksThem) {
  target.run("DELETE FROM seat WHERE hall = 'a' AND id IN (-3, 5)");
  source.run("UPDATE seat SET price = 2");
  replicate(source, target);
  EXPECT_TRUE(same_tables(source, target));
  EXPECT_EQ(reworked(), 2);
}

// An upsert of the missing row would meet the other one, and take its place.
TEST_P(ManyRows, DoNotMistakeAnotherRowWithTheirUniqueValueForTheirOwn) {
  target.run(
      "CREATE UNIQUE INDEX one_ticket ON seat (ticket);"
      "UPDATE seat SET id = 999 WHERE hall = 'a' AND id = 5");
  source.run("UPDATE seat SET price = 2");
  EXPECT_TRUE(exits(try_replicate(source, target), 1, {"seat"}));
  EXPECT_EQ(target.count("seat WHERE id = 999 AND price = 1"), 1);
}

TEST_P(ManyRows, MayShiftThroughAUniqueIndexOfTheTarget) {
  target.run("CREATE UNIQUE INDEX one_ticket ON seat (ticket)");
  source.run("UPDATE seat SET ticket = ticket + 1, price = id");
  replicate(source, target);
  EXPECT_TRUE(same_tables(source, target));
}

struct LargeBlock : EveryTarget {
  LargeBlock() {
    source.run("CREATE TABLE page (id int PRIMARY KEY, body text, words int)");
    register_tables(source);
  }

  // Enough that the first rows are written before the last are read.
  void write_pages() {
    source.run(
        "INSERT INTO page SELECT g, rpad('', 1500, md5(g::text)), 8000 - g "
        "FROM generate_series(1, 8000) g");
    capture_once(source);
  }

  const Command once = apply_command(target, {"run", "--once"});
};
ON_ANY_ENGINE(LargeBlock);

TEST_P(LargeBlock, WhoseLastRowCannotBeReadLeavesNothing) {
  subscribe(source, target, {"page", "--column", "density=1500 / words"});
  replicate(source, target);
  write_pages();
  EXPECT_TRUE(exits(once.run(), 1, {"cannot read", "division by zero"}));
  EXPECT_EQ(target.count("page"), 0);
}

SLOW(LargeBlock, WhoseFirstRowIsRefusedNamesItAndGoesOnOnceMended);
TEST_P(LargeBlock, WhoseFirstRowIsRefusedNamesItAndGoesOnOnceMended) {
  mirror(source, target);
  target.run(
      "CREATE UNIQUE INDEX one_length ON page (words); INSERT INTO page VALUES (0, '', 7999)");
  write_pages();
  EXPECT_TRUE(exits(once.run(), 1, {"page", "key (id) = (1)"}));
  EXPECT_EQ(target.count("page"), 1);
  target.run("DELETE FROM page");
  once.must();
  EXPECT_TRUE(same_tables(source, target));
}

SLOW(LargeBlock, IsReadAgainIfItsTableIsAlteredMeanwhile);
TEST_P(LargeBlock, IsReadAgainIfItsTableIsAlteredMeanwhile) {
  mirror(source, target);
  source.run("INSERT INTO page VALUES (0, 'early', 0)");
  capture_once(source);
  Process apply = once.with_fault("apply-after-read:stop").start();
  apply.wait_until_frozen();
  source.run("ALTER TABLE page RENAME body TO content");
  write_pages();
  apply.signal(SIGCONT);
  EXPECT_TRUE(exits(apply.wait(), 0));
  EXPECT_TRUE(same_tables(source, target));
}

}  // namespace
}  // namespace harness
