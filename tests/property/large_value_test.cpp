// Random changes beside large values that the log omits, to copies that must keep them.

#include "tests/support/dice.hpp"
#include "tests/support/harness.hpp"

namespace harness {
namespace {

// Each leaves one or both of the large columns alone. Keys are few, so they are reused.
std::string random_change(Dice& dice) {
  const auto number = [&dice](int most) { return std::to_string(dice.between(1, most)); };
  const auto large = [&] {
    return dice.one_in(5) ? "'small'" : "repeat('" + number(999) + "', 3000)";
  };
  const std::string row = " WHERE id = " + number(12);
  const std::string key = number(12);
  switch (dice.between(0, 8)) {
    case 0: return "DELETE FROM page" + row;
    case 1:
      return "UPDATE page SET id = " + key + row +
             " AND NOT EXISTS (SELECT FROM page WHERE id = " + key + ")";
    case 2: return "UPDATE page SET body = " + large() + row;
    case 3: return "UPDATE page SET notes = " + large() + row;
    case 4: return "UPDATE page SET place = -place";
    // The order is reversed, which only the source's deferred constraint allows.
    case 5: return "UPDATE page SET place = (SELECT max(place) + min(place) FROM page) - place";
    case 6: return "UPDATE page SET shown = NOT shown" + row;
    default:
      return "INSERT INTO page SELECT " + key + ", coalesce(max(place), 0) + 1, true, " + large() +
             ", " + large() + " FROM page ON CONFLICT (id) DO NOTHING";
  }
}

struct LargeValues : EveryTarget {};
ON_ANY_ENGINE(LargeValues);

SLOW(LargeValues, AreKeptThroughAnyChanges);
TEST_P(LargeValues, AreKeptThroughAnyChanges) {
  Dice dice;
  source.run(
      "CREATE TABLE page (id int PRIMARY KEY, place int UNIQUE DEFERRABLE, shown boolean, body "
      "text, notes text,"
      "  body_size int GENERATED ALWAYS AS (length(body)) STORED,"
      "  weight int GENERATED ALWAYS AS (length(body) + length(notes) + place) STORED);"
      "ALTER TABLE page ALTER body SET STORAGE EXTERNAL, ALTER notes SET STORAGE EXTERNAL;"
      "CREATE VIEW shown AS SELECT * FROM page WHERE shown");
  register_tables(source);
  subscribe(source, target, {"page"});
  subscribe(source, target, {"page", "--into", "shown", "--where", "shown"}, "filtered");
  replicate(source, target);
  target.run("CREATE UNIQUE INDEX one_in_each_place ON page (place)");
  for (int round = 0; round < rounds(30); ++round) {
    for (int step = 0; step < 25; ++step) {
      source.run(random_change(dice));
      if (step == 15) capture_once(source);
    }
    // The source is ahead of what Apply reads, and so is each value that it reads again.
    apply_command(target, {"run", "--once"}).must();
    replicate(source, target);
    ASSERT_TRUE(same_rows(source, target, "page")) << "in round " << round;
    ASSERT_TRUE(same_rows(source, target, "shown")) << "in round " << round;
  }
  EXPECT_EQ(source.text("SELECT relreplident FROM pg_class WHERE relname = 'page'"), "d");
  EXPECT_EQ(refresh_count(target), 2);
}

}  // namespace
}  // namespace harness
