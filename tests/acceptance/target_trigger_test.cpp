// A target's own triggers never fire a second time unasked.

#include "tests/support/harness.hpp"
#include "tests/support/replicas.hpp"

namespace harness {
namespace {

constexpr const char* kShop =
    "CREATE TABLE goods (id int PRIMARY KEY, stock int); CREATE TABLE sale (id int PRIMARY KEY, "
    "amount int)";

// Each sale takes its amount from the stock, unless the condition is false.
void add_trigger(Database& database, const std::string& condition = "1 = 1") {
  const std::string take = "UPDATE goods SET stock = stock - NEW.amount WHERE " + condition;
  const std::string head = "CREATE TRIGGER take AFTER INSERT ON sale FOR EACH ROW ";
  switch (database.engine()) {
    case Engine::Postgres:
      database.run("CREATE FUNCTION take() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN " + take +
                   "; RETURN NULL; END$$;" + head + "EXECUTE FUNCTION take()");
      break;
    case Engine::MariaDb: database.run(head + take); break;
    case Engine::Clickhouse:
    case Engine::Sqlite: database.run(head + "BEGIN " + take + "; END"); break;
  }
}

struct TargetTriggers : EveryTarget {
  TargetTriggers() {
    source.run(std::string(kShop) + "; INSERT INTO goods VALUES (1, 10)");
    add_trigger(source);
    source.run("INSERT INTO sale VALUES (1, 1)");
    register_tables(source);
    target.run(kShop);
  }

  // A login that cannot suspend triggers, where there is one.
  std::string ordinary_url() {
    if (GetParam() != Engine::Postgres) return target.url();
    const std::string user = target.create_user();
    target.run("GRANT ALL ON DATABASE " + target.name() + " TO " + user +
               "; GRANT ALL ON ALL TABLES IN SCHEMA public TO " + user);
    return target.url(user);
  }
};
INSTANTIATE_TEST_SUITE_P(, TargetTriggers, testing::ValuesIn(kEngines),
                         testing::PrintToStringParamName());

SLOW(TargetTriggers, AreSuspendedOrElseStopTheSetUntilTheyStandAside);
TEST_P(TargetTriggers, AreSuspendedOrElseStopTheSetUntilTheyStandAside) {
  const std::string url = ordinary_url();
  subscribe(source, url);
  replicate(source, url);
  add_trigger(target);
  source.run("INSERT INTO sale VALUES (2, 2)");
  if (GetParam() != Engine::Sqlite) {
    const bool is_postgres = GetParam() == Engine::Postgres;
    const std::string condition =
        is_postgres ? "current_setting('synchpoint.apply', true) IS DISTINCT FROM 'on'"
                    : "@synchpoint_apply IS NULL";
    EXPECT_TRUE(exits(try_replicate(source, url), 1, {"(take)", "--fire-triggers", condition}));
    target.run(is_postgres ? "DROP FUNCTION take CASCADE" : "DROP TRIGGER take");
    add_trigger(target, condition);
  }
  replicate(source, url);
  EXPECT_TRUE(same_tables(source, target));
  refresh_command(url).must();
  EXPECT_TRUE(same_tables(source, target));
  target.run("INSERT INTO sale VALUES (9, 7)");
  EXPECT_EQ(target.number("SELECT stock FROM goods"), 0) << "it still fires for the application";
}

TEST_P(TargetTriggers, FireForTheSetThatAsksAndNoOther) {
  add_trigger(target);
  target.run("INSERT INTO goods VALUES (1, 100)");
  if (GetParam() == Engine::MariaDb) {
    EXPECT_TRUE(
        exits(subscribe_command(source, target, {"sale"}).run(), 2, {"(take)", "--fire-triggers"}));
  }
  subscribe(source, target, {"goods", "--into", "plain"}, "another");
  subscribe(source, target, {"sale", "--fire-triggers"});
  replicate(source, target);
  source.run("INSERT INTO sale VALUES (2, 2)");
  replicate(source, target);
  EXPECT_EQ(target.number("SELECT stock FROM goods"), 97);
  EXPECT_TRUE(
      mentions(apply_command(target, {"export", "--set", "main"}).must().out, {"fire-triggers"}));
}

SLOW(SqliteTriggers, ThatCaptureStillFireWhileTheApplicationsDoNot);
TEST(SqliteTriggers, ThatCaptureStillFireWhileTheApplicationsDoNot) {
  Database source;
  Database middle(Engine::Sqlite);
  Database end(Engine::Sqlite);
  source.run(std::string(kShop) + "; INSERT INTO goods VALUES (1, 10)");
  add_trigger(source);
  mirror(source, middle);
  add_trigger(middle);
  mirror(middle, end);
  for (const char* change : {"INSERT INTO sale VALUES (1, 1)",
                             "ALTER TABLE sale ADD note text; INSERT INTO sale VALUES (2, 2, 'n')",
                             "ALTER TABLE goods RENAME TO wares; DELETE FROM sale WHERE id = 1"}) {
    source.run(change);
    replicate(source, middle);
    replicate(middle, end);
    EXPECT_TRUE(same_tables(source, end)) << change;
  }
}

TEST(ReplicaTriggers, SeeEachChangeInOrderAndTheirVetoStands) {
  Database source;
  Database target;
  source.run("CREATE TABLE item (id int PRIMARY KEY, v int); INSERT INTO item VALUES (1, 0)");
  mirror(source, target);
  target.run(
      "CREATE TABLE seen (n serial, what text); CREATE FUNCTION see() RETURNS trigger LANGUAGE "
      "plpgsql AS $$BEGIN "
      "INSERT INTO seen (what) VALUES (left(tg_op, 1) || coalesce(new.v, old.v)); "
      "RETURN CASE WHEN tg_op = 'DELETE' THEN old WHEN new.v < 10 THEN new END; END$$;"
      "CREATE TRIGGER see BEFORE INSERT OR UPDATE OR DELETE ON item FOR EACH ROW EXECUTE FUNCTION "
      "see();"
      "ALTER TABLE item ENABLE REPLICA TRIGGER see");
  source.run(
      "UPDATE item SET v = 1; UPDATE item SET v = 20; INSERT INTO item VALUES (2, 7), (3, 30); "
      "DELETE FROM item WHERE id = 2");
  replicate(source, target);
  EXPECT_EQ(target.text("SELECT string_agg(what, ' ' ORDER BY n) FROM seen"), "U1 U20 I7 I30 D7");
  EXPECT_EQ(target.text("SELECT * FROM item"), "1|1");
}

}  // namespace
}  // namespace harness
