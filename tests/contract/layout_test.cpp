// Migration of the control tables, with a made-up history of three levels.

#include "common/control/layout.hpp"

#include "tests/contract/driver.hpp"

namespace synchpoint {
namespace {

template <int Step>
void note_step(Connection& connection) {
  connection.execute("INSERT INTO steps SELECT count(*), ? FROM steps", {Step});
}

void fail(Connection& connection) { connection.execute("DELETE FROM nowhere"); }

constexpr std::array<Migration, 3> kHistory{{{Side::Target, 2, note_step<2>},
                                             {Side::Source, 2, note_step<99>},
                                             {Side::Target, 3, note_step<3>}}};
constexpr Layout kLevelThree{3, kHistory};

struct Migrations : Contract {
  void install(int level) {
    if (on(harness::Engine::Postgres)) database.run("CREATE SCHEMA asn");
    database.run("CREATE TABLE steps (place int, step int)");
    for (const char* name : {"target", "subs_set"}) {
      database.run("CREATE TABLE " + database.control(name) + " (arch_level int); INSERT INTO " +
                   database.control(name) + " VALUES (" + std::to_string(level) + ")");
    }
  }

  bool open_at(Layout layout) { return open_control_tables(*connection, Side::Target, layout); }
  std::string steps() { return database.text("SELECT step FROM steps ORDER BY place"); }
  std::string levels() {
    return database.text("SELECT * FROM " + database.control("target") + ", " +
                         database.control("subs_set"));
  }
};
ON_EVERY_DRIVER(Migrations);

TEST_P(Migrations, MissingOrUnfinishedTablesAreNotOpened) {
  EXPECT_FALSE(open_at(kLevelThree));
  install(1);
  database.run("DELETE FROM " + database.control("target"));
  database.run("DELETE FROM " + database.control("subs_set"));
  EXPECT_FALSE(open_at(kLevelThree));
  EXPECT_EQ(steps(), "");
}

TEST_P(Migrations, ThisSidesStepsRunInOrderAndOnce) {
  install(1);
  EXPECT_TRUE(open_at(kLevelThree));
  EXPECT_TRUE(open_at(kLevelThree));
  EXPECT_EQ(steps(), "2\n3");
  EXPECT_EQ(levels(), "3|3");
}

TEST_P(Migrations, StepsUpToTheStoredLevelAreSkipped) {
  install(2);
  EXPECT_TRUE(open_at(kLevelThree));
  EXPECT_EQ(steps(), "3");
}

TEST_P(Migrations, AFailedStepLeavesTheOldLevel) {
  install(1);
  const std::array<Migration, 2> broken{{kHistory[0], {Side::Target, 3, fail}}};
  EXPECT_THROW(open_at({3, broken}), DatabaseError);
  EXPECT_EQ(steps(), "");
  EXPECT_EQ(levels(), "1|1");
}

TEST_P(Migrations, ANewerLevelIsRefusedUntouched) {
  install(4);
  EXPECT_THROW(open_at(kLevelThree), UsageError);
  EXPECT_EQ(levels(), "4|4");
}

}  // namespace
}  // namespace synchpoint
