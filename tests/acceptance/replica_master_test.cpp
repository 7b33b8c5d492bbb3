// What the master's own triggers, cascades, types and schema changes do to an upload.

#include "tests/acceptance/tills.hpp"

namespace harness {
namespace {

struct BusyMasters : Tills {
  BusyMasters() {
    master.run(
        "ALTER TABLE sale DROP CONSTRAINT sale_customer_fkey, ADD FOREIGN KEY (customer) "
        "REFERENCES customer ON DELETE CASCADE; INSERT INTO sale VALUES (1, 1, 'old')");
  }

  void add_trigger(const std::string& when, const std::string& body) {
    master.run("CREATE FUNCTION act() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN " + body +
               "; END$$; CREATE TRIGGER act " + when + " FOR EACH ROW EXECUTE FUNCTION act()");
  }
};

// It makes an upload halve its changes.
constexpr const char* kRefusedInsert = "INSERT INTO goods VALUES (7, 'air', -1, 0)";

SLOW(BusyMasters, TakeAReplaceForAnUpdate);
TEST_F(BusyMasters, TakeAReplaceForAnUpdate) {
  add_trigger("BEFORE UPDATE ON customer", "RETURN NEW");
  resolve_goods_by("additive:stock");
  master.run("UPDATE goods SET stock = 9 WHERE id = 1");
  till.run(
      "REPLACE INTO customer VALUES (1, 'Al'); REPLACE INTO goods VALUES (1, 'tea', 8, '2.50')");
  settle();
  EXPECT_EQ(master.text("SELECT name, note FROM customer, sale WHERE customer.id = 1"), "Al|old");
  EXPECT_EQ(stock(), "1|7\n2|20\n3|30");
  EXPECT_EQ(conflict_list(master), "update-update merged");
}

SLOW(BusyMasters, AddTheStepsOfTheirTriggersToTheReplicas);
TEST_F(BusyMasters, AddTheStepsOfTheirTriggersToTheReplicas) {
  add_trigger("AFTER INSERT ON sale", "UPDATE goods SET stock = stock - 2; RETURN NULL");
  resolve_goods_by("additive:stock");
  till.run(
      "INSERT INTO sale VALUES (2, 1, 'new'); UPDATE goods SET stock = stock + 5 WHERE id = 1");
  // The replica takes another step before it hears of the trigger's.
  EXPECT_TRUE(
      exits(apply_command(till, {"run", "--once"}).with_fault("upload-after-commit:kill").run(),
            kKilled));
  till.run("UPDATE goods SET stock = stock + 1 WHERE id = 1");
  settle();
  EXPECT_EQ(stock(), "1|14\n2|18\n3|28");
}

SLOW(BusyMasters, RecordAnUpdateWhoseRowACascadeHasTaken);
TEST_F(BusyMasters, RecordAnUpdateWhoseRowACascadeHasTaken) {
  add_trigger("BEFORE UPDATE ON customer", "RETURN NEW");
  begin();
  run_apart(till, "DELETE FROM customer WHERE id = 1; UPDATE sale SET customer = 2");
  settle();
  EXPECT_EQ(conflict_list(master), "update-delete rejected");
}

TEST_F(BusyMasters, RecordWhatTheirTriggersSkipOrRefuse) {
  add_trigger("BEFORE INSERT OR UPDATE OR DELETE ON goods",
              "IF TG_OP = 'INSERT' THEN RAISE 'no' USING ERRCODE = 'U0001'; END IF; RETURN NULL");
  begin();
  till.run(
      "UPDATE goods SET stock = 9 WHERE id = 1; DELETE FROM goods WHERE id = 2; UPDATE goods SET "
      "id = 5 WHERE id = 3; INSERT INTO goods VALUES (4, 'oil', 1, 1)");
  settle();
  EXPECT_EQ(stock(), "1|10\n2|20\n3|30");
  EXPECT_EQ(conflict_list(master),
            "value rejected\nvalue rejected\nvalue rejected\nvalue rejected");
}

SLOW(BusyMasters, FindTheRowsWhoseKeysTheyHaveRespelt);
TEST_F(BusyMasters, FindTheRowsWhoseKeysTheyHaveRespelt) {
  master.run("CREATE TABLE card (id uuid PRIMARY KEY, owner text)");
  begin();
  run_apart(
      till,
      "INSERT INTO card VALUES (hex(zeroblob(15)) || 'AA', 'Ada'), (hex(zeroblob(15)) || 'BB', "
      "'Bo')");
  run_apart(till, kRefusedInsert);
  run_apart(till, "DELETE FROM card WHERE owner = 'Ada'; UPDATE card SET owner = 'Bea'");
  settle();
  EXPECT_EQ(till.text("SELECT * FROM card"), "00000000-0000-0000-0000-0000000000bb|Bea");
  EXPECT_EQ(conflict_list(master), "value rejected");
}

SLOW(BusyMasters, TakeChangesFromBeforeAChangeOfType);
TEST_F(BusyMasters, TakeChangesFromBeforeAChangeOfType) {
  begin();
  run_apart(till,
            "UPDATE goods SET name = 'chai' WHERE id = 1; UPDATE goods SET stock = 19 WHERE id = "
            "2; UPDATE goods SET stock = 19 WHERE id = 3");
  master.run(
      "ALTER TABLE goods ALTER stock TYPE numeric(6,1); UPDATE goods SET stock = 31 WHERE id = 3");
  settle();
  EXPECT_EQ(master.text("SELECT name, stock FROM goods ORDER BY id"),
            "chai|10.0\nrice|19.0\nsalt|31.0");
  EXPECT_EQ(conflict_list(master), "update-update rejected");
}

struct LaggingTills : Tills {
  LaggingTills() : Tills(Engine::Postgres, Engine::Postgres) {}
};

SLOW(LaggingTills, LeaveANewColumnToTheMasterUntilTheyHaveItsValues);
TEST_F(LaggingTills, LeaveANewColumnToTheMasterUntilTheyHaveItsValues) {
  begin();
  till.run(
      "UPDATE customer SET name = 'Al' WHERE id = 1; DELETE FROM customer WHERE id = 2; INSERT "
      "INTO customer VALUES (3, 'Cy')");
  master.run("ALTER TABLE customer ADD rank int DEFAULT 7");
  replicate(master, till);
  settle();
  till.run("INSERT INTO customer VALUES (4, 'Di', NULL)");
  settle();
  EXPECT_EQ(master.text("SELECT * FROM customer ORDER BY id"), "1|Al|7\n3|Cy|7\n4|Di|NULL");
  EXPECT_EQ(conflict_list(master), "");
  EXPECT_EQ(till.count(till.control("subs_membr") + " WHERE added_columns IS NOT NULL"), 0);
}

struct MariaDbMasters : Tills {
  MariaDbMasters() : Tills(Engine::MariaDb, Engine::Sqlite) {}
};

TEST_F(MariaDbMasters, RejectAnInsertThatLacksAnExcludedColumn) {
  begin({"--exclude-column", "goods.name"});
  run_apart(till,
            "INSERT INTO goods VALUES (4, 1, '1.00'); UPDATE goods SET stock = 9 WHERE id = 1");
  converge(master, {&till});
  EXPECT_EQ(stock(), "1|9\n2|20\n3|30");
  EXPECT_EQ(conflict_list(master), "value rejected");
}

struct MariaDbTills : Tills {
  MariaDbTills() : Tills(Engine::Postgres, Engine::MariaDb) {}
};

SLOW(MariaDbTills, LeaveTheirUnloggedCascadesToTheMaster);
TEST_F(MariaDbTills, LeaveTheirUnloggedCascadesToTheMaster) {
  master.run(
      "ALTER TABLE sale DROP CONSTRAINT sale_customer_fkey, ADD FOREIGN KEY (customer) REFERENCES "
      "customer ON DELETE CASCADE; INSERT INTO sale VALUES (1, 1, 'goes'), (2, 2, 'stays')");
  begin();
  till.run(
      "ALTER TABLE sale ADD FOREIGN KEY (customer) REFERENCES customer (id) ON DELETE CASCADE");
  settle();
  till.run("DELETE FROM customer WHERE id = 1; INSERT INTO sale VALUES (3, 2, 'new')");
  settle();
  EXPECT_EQ(master.text("SELECT note FROM sale ORDER BY id"), "stays\nnew");
}

}  // namespace
}  // namespace harness
