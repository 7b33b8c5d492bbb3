// Random values of every type arrive as the type mapping says, through a refresh and through the
// log, whatever either database has set. values.sql draws them.

#include "tests/support/dice.hpp"
#include "tests/support/harness.hpp"

namespace harness {
namespace {

constexpr int kRowsPerStep = 25;

const std::array<Words, 6> kHostileSettings = {{
    {"DateStyle = 'SQL, DMY'", "DateStyle = 'German'", "DateStyle = 'Postgres, MDY'"},
    {"TimeZone = 'Asia/Kathmandu'", "TimeZone = 'America/St_Johns'", "TimeZone = 'Pacific/Apia'"},
    {"extra_float_digits = -15", "extra_float_digits = -3", "extra_float_digits = 0"},
    {"IntervalStyle = sql_standard", "IntervalStyle = iso_8601",
     "IntervalStyle = postgres_verbose"},
    {"bytea_output = escape"},
    {"array_nulls = off", "xmloption = document", "standard_conforming_strings = off"},
}};

// Each family of types has two tables. In the one without a key, Apply finds rows by every value.
struct RandomValues : EveryTarget {
  RandomValues() {
    source.run(read_file(source_folder() / "tests/property/values.sql"));
    source.run("SELECT setseed(" + std::to_string(dice.seed()) + " / 4294967296.0)");
    if (GetParam() != Engine::Postgres) source.run("DROP VIEW draw.extremes");
    for (const Row& view :
         source.run("SELECT viewname FROM pg_views WHERE schemaname = 'draw' ORDER BY 1")) {
      create_tables(families.emplace_back(to_text(view)));
    }
    make_hostile(source);
    if (GetParam() == Engine::Postgres) make_hostile(target);
  }

  void create_tables(const std::string& family) {
    source.run("CREATE TABLE " + family + " (id serial PRIMARY KEY, LIKE draw." + family + ")");
    source.run("CREATE TABLE keyless_" + family + " (LIKE draw." + family + ")");
  }

  void make_hostile(Database& database) {
    for (const Words& choices : kHostileSettings) {
      database.run("ALTER DATABASE " + database.name() + " SET " + dice.pick(choices));
    }
  }

  void change(const std::string& table, const std::string& family) {
    const Words columns = source.columns("draw." + family);
    const std::string list = "(" + join(columns, ", ") + ")";
    const std::string drawn = " SELECT * FROM draw." + family;
    Words statements(kRowsPerStep, "INSERT INTO " + table + list + drawn);
    for (const std::string& column : columns) {
      statements.push_back("UPDATE " + table + " SET " + column + " = NULL WHERE random() < 0.04");
    }
    statements.push_back("UPDATE " + table + " SET " + list + " = (" + drawn +
                         ") WHERE random() < 0.1");
    statements.push_back("DELETE FROM " + table + " WHERE random() < 0.2");
    source.run(join(statements, ";"));
  }

  void change_every_table() {
    for (const std::string& family : families) {
      change(family, family);
      change("keyless_" + family, family);
    }
  }

  void expect_equal_tables(const char* road) {
    for (const std::string& table : user_tables(source)) {
      EXPECT_TRUE(same_rows(source, target, table)) << "through " << road;
    }
  }

  void expect_round_trips(const Url& source_url, const Url& target_url) {
    change_every_table();
    mirror(source_url, target_url);
    expect_equal_tables("a refresh");
    for (int round = 0; round < 2 && !HasFailure(); ++round) {
      change_every_table();
      replicate(source_url, target_url);
      expect_equal_tables("the log");
    }
    EXPECT_EQ(refresh_count(target), 1);
    EXPECT_EQ(target.number("SELECT sum(set_reworked) FROM " + target.control("applytrail")), 0);
    EXPECT_TRUE(exits(validate_command(target_url).run(), 0));

    change_every_table();
    capture_command(source_url, {"run", "--once", "--cold"}).must();
    replicate(source_url, target_url);
    expect_equal_tables("the differential refresh that heals a gap");
  }

  Dice dice;
  Words families;
};
ON_EVERY_ENGINE(RandomValues);

SLOW_SUITE(RandomValues);

TEST_P(RandomValues, MakeTheRoundTrip) { expect_round_trips(source, target); }

TEST_P(RandomValues, MakeTheRoundTripThroughFiles) {
  const Scratch scratch;
  change_every_table();
  register_tables(source);
  const Process capture = capture_command(source, {"run"}).start();
  apply_program(
      {"snapshot", "--source", source.url(), "--set", "main", "--all", "--to", scratch / "files"})
      .must();
  apply_command(target, {"load", "--from", scratch / "files"}).must();
  expect_equal_tables("a snapshot");

  change_every_table();
  EXPECT_TRUE(exits(validate_command(target).run(), 0, {"in flight"}));
}

TEST_P(RandomValues, MakeTheRoundTripThroughOdbc) {
  expect_round_trips(source.odbc_url(), target.odbc_url());
}

}  // namespace
}  // namespace harness
