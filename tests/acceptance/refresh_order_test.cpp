// When flagged members are refreshed, and what goes on meanwhile.

#include "tests/acceptance/shop.hpp"

namespace harness {
namespace {

struct RefreshOrder : OneTarget {
  RefreshOrder() {
    source.run(
        "CREATE TABLE c (id int PRIMARY KEY); CREATE TABLE b (id int PRIMARY KEY REFERENCES c);"
        "CREATE TABLE a (id int PRIMARY KEY REFERENCES b); CREATE TABLE d (id int PRIMARY KEY);"
        "INSERT INTO c VALUES (1); INSERT INTO b VALUES (1); INSERT INTO a VALUES (1); INSERT INTO "
        "d VALUES (1)");
    register_tables(source);
    subscribe(source, target, {"--all", "--fire-triggers"});
    replicate(source, target);
    target.run("CREATE TABLE seen (name text)");
    for (const std::string name : {"a", "b", "c", "d"}) {
      target.run("CREATE TRIGGER on_" + name + " AFTER INSERT ON " + name +
                 " BEGIN INSERT INTO seen VALUES ('" + name + "'); END");
    }
  }

  std::string order_of_refresh(const Words& tables = {}) {
    target.run("DELETE FROM seen");
    refresh_command(target, tables).must();
    return target.text("SELECT group_concat(name, '') FROM (SELECT name FROM seen ORDER BY rowid)");
  }
};

TEST_F(RefreshOrder, IsParentsFirstByDefault) {
  EXPECT_EQ(order_of_refresh(), "cbad");
  EXPECT_EQ(order_of_refresh({"a", "b"}), "ba");
}

TEST_F(RefreshOrder, IsTheUsersWhereThereIsOne) {
  subscribe(source, target, {"d", "--refresh-order", "1"});
  target.run("UPDATE ibmsnap_subs_membr SET refresh_order = 2 WHERE target_table = 'a'");
  EXPECT_EQ(order_of_refresh(), "dacb");
  EXPECT_EQ(order_of_refresh({"a", "c", "d"}), "dac");
}

struct FlaggedMembers : EveryTarget {};
ON_ANY_ENGINE(FlaggedMembers);

TEST_P(FlaggedMembers, KeepAStateThatTheUserSetsInMidCycle) {
  source.run(std::string(kItems) + kSuppliers);
  mirror(source, target);
  source.run("UPDATE item SET stock = 0");
  capture_once(source);
  // This cycle passes the first refresh's tracer, and so saves every member.
  Process apply =
      apply_command(target, {"run", "--once"}).with_fault("apply-after-read:stop").start();
  apply.wait_until_frozen();
  target.run("DELETE FROM supplier; UPDATE " + target.control("subs_membr") +
             " SET member_state = 'N' WHERE target_table = 'supplier'");
  ASSERT_TRUE(exits(apply.stop(SIGCONT), 0));
  replicate(source, target);
  EXPECT_TRUE(same_tables(source, target));
}

struct LongRefresh : EveryTarget {};
ONE_PARAMETER_WILL_DO(LongRefresh);
INSTANTIATE_TEST_SUITE_P(, LongRefresh, testing::Values(Engine::Postgres, Engine::MariaDb),
                         testing::PrintToStringParamName());

TEST_P(LongRefresh, LetsTheDaemonsOtherSetsMirror) {
  source.run(std::string(kItems) + kSuppliers +
             "CREATE FUNCTION gate() RETURNS int LANGUAGE sql AS 'SELECT 1 FROM "
             "pg_advisory_xact_lock_shared(1)'");
  register_tables(source);
  subscribe(source, target, {"item", "--column", "gate=gate()"});
  subscribe(source, target, {"supplier"}, "other");
  const Process capture = capture_command(source, {"run"}).start();
  Process apply = apply_command(target, {"run"}).start();
  catch_up(target);

  source.run("SELECT pg_advisory_lock(1)");
  refresh_command(target, {"--later"}).must();
  const auto held_up = [&] {
    return source.count(
               "pg_locks WHERE locktype = 'advisory' AND NOT granted AND database = "
               "(SELECT oid FROM pg_database WHERE datname = current_database())") == 1;
  };
  ASSERT_TRUE(eventually(held_up));
  source.run("INSERT INTO supplier VALUES (2, 'York'); UPDATE item SET stock = 0");
  EXPECT_TRUE(eventually([&] { return same_rows(source, target, "supplier"); }));
  EXPECT_TRUE(held_up());
  EXPECT_EQ(target.number("SELECT sum(stock) FROM item"), 30);

  source.run("SELECT pg_advisory_unlock(1)");
  catch_up(target);
  EXPECT_TRUE(same_tables(source, target));
  EXPECT_EQ(target.count(target.control("applytrail") + " WHERE status = -1"), 0);
  EXPECT_TRUE(exits(apply.stop(), 0));
}

}  // namespace
}  // namespace harness
