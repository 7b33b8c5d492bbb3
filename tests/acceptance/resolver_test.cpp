// The resolvers other than the master's word.

#include <thread>

#include "tests/acceptance/tills.hpp"

namespace harness {
namespace {

struct Resolvers : EveryTill {};
ON_REPLICA_PAIRS(Resolvers);

TEST_P(Resolvers, LetTheReplicaWin) {
  resolve_goods_by("replica");
  master.run(
      "UPDATE goods SET stock = 11, price = 3 WHERE id = 1; DELETE FROM goods WHERE id = 2; UPDATE "
      "goods SET stock = 31 WHERE id = 3; INSERT INTO goods VALUES (4, 'oil', 1, 1)");
  run_transaction(till,
                  "UPDATE goods SET stock = 9 WHERE id = 1; UPDATE goods SET stock = 19 WHERE id = "
                  "2; DELETE FROM goods WHERE id = 3; INSERT INTO goods VALUES (4, 'figs', 2, 2)");
  settle();
  EXPECT_EQ(stock(), "1|9\n2|19\n4|2");
  EXPECT_EQ(master.count("goods WHERE price = 2.5"), 1);
  EXPECT_EQ(
      conflict_list(master),
      "update-update replica\nupdate-delete replica\ndelete-update replica\ninsert-insert replica");
}

SLOW(Resolvers, LetTheLatestCommitWinAmongAll);
TEST_P(Resolvers, LetTheLatestCommitWinAmongAll) {
  Database other(Engine::Sqlite);
  begin({"--resolver", "latest"});
  make_replica(master, other, {"--all", "--resolver", "latest"});
  // MariaDB's log has whole seconds.
  const bool is_coarse = master.engine() == Engine::MariaDb || till.engine() == Engine::MariaDb;
  const auto let_time_pass = [is_coarse] {
    std::this_thread::sleep_for(is_coarse ? 1100ms : 20ms);
  };
  run_apart(till, "UPDATE goods SET stock = 1 WHERE id = 1");
  master.run("UPDATE goods SET stock = 2 WHERE id = 2");
  other.run("UPDATE goods SET stock = 3 WHERE id = 3");
  capture_once(master);
  let_time_pass();
  master.run("UPDATE goods SET stock = 11 WHERE id = 1");
  run_apart(till, "UPDATE goods SET stock = 12 WHERE id = 2");
  run_apart(till, "UPDATE goods SET stock = 13 WHERE id = 3");
  let_time_pass();
  exchange(master, other);
  converge(master, {&till, &other});
  EXPECT_EQ(stock(), "1|11\n2|12\n3|13");
  EXPECT_TRUE(same_tables(master, till));
  EXPECT_TRUE(same_tables(master, other));
  EXPECT_EQ(conflict_list(master),
            "update-update rejected\nupdate-update replica\nupdate-update replica");
}

TEST_P(Resolvers, MergeChangesToDifferentColumns) {
  resolve_goods_by("merge");
  master.run(
      "UPDATE goods SET name = 'chai' WHERE id = 1; UPDATE goods SET stock = 21 WHERE id = 2");
  run_apart(till, "UPDATE goods SET stock = 9 WHERE id = 1");
  run_apart(till, "UPDATE goods SET stock = 19, name = 'bran' WHERE id = 2");
  settle();
  EXPECT_EQ(master.text("SELECT name, stock FROM goods WHERE id < 3 ORDER BY id"),
            "chai|9\nrice|21");
  EXPECT_EQ(conflict_list(master), "update-update merged\nupdate-update rejected");
}

SLOW(Resolvers, AddUpCounters);
TEST_P(Resolvers, AddUpCounters) {
  resolve_goods_by("additive:stock,price");
  master.run(
      "UPDATE goods SET stock = stock - 1, price = 2.75, name = 'chai' WHERE id = 1; UPDATE goods "
      "SET stock = 1 WHERE id = 2");
  run_apart(till, "UPDATE goods SET stock = stock - 1, price = 2, name = 'mate' WHERE id = 1");
  run_apart(till, "UPDATE goods SET stock = stock - 3 WHERE id = 1");
  run_apart(till, "UPDATE goods SET stock = stock - 2 WHERE id = 2");

  settle();
  EXPECT_EQ(master.text("SELECT name, stock, price FROM goods WHERE id < 3 ORDER BY id"),
            "chai|5|2.25\nrice|1|1.25");
  EXPECT_EQ(conflict_list(master), "update-update merged\nupdate-update merged\nvalue rejected");
}

PARAMETER_MATTERS(Resolvers, AskTheUsersQuery, sqlite_to_postgresql);
TEST_P(Resolvers, AskTheUsersQuery) {
  resolve_goods_by(
      "sql:SELECT CASE WHEN r.stock > 0 THEN r.id END AS id, m.name, m.stock + r.stock + b.stock "
      "AS stock, r.price FROM master m, replica r, base b WHERE m.stock <> 21");
  master.run("UPDATE goods SET stock = stock + 1");
  for (const char* statement :
       {"UPDATE goods SET stock = 100 WHERE id = 1", "UPDATE goods SET stock = 100 WHERE id = 2",
        "UPDATE goods SET stock = 0 WHERE id = 3"})
    run_apart(till, statement);
  settle();
  EXPECT_EQ(stock(), "1|121\n2|21");
  EXPECT_EQ(conflict_list(master),
            "update-update merged\nupdate-update rejected\nupdate-update merged");
}

SLOW(Tills, LoseAResolvedRowWithItsTransaction);
TEST_F(Tills, LoseAResolvedRowWithItsTransaction) {
  resolve_goods_by("additive:stock");
  master.run(
      "UPDATE goods SET stock = 5 WHERE id = 1; UPDATE customer SET name = 'Al' WHERE id = 1");
  run_transaction(till,
                  "UPDATE goods SET stock = stock - 1 WHERE id = 1; UPDATE customer SET name = "
                  "'Ann' WHERE id = 1");
  run_transaction(till, "UPDATE goods SET stock = stock - 2 WHERE id = 1");
  settle();
  EXPECT_EQ(stock(), "1|3\n2|20\n3|30");
  EXPECT_EQ(conflict_list(master),
            "transaction rejected\nupdate-update rejected\nupdate-update merged");
}

SLOW(Tills, StopAtAQueryThatFailsAndLoseNothing);
TEST_F(Tills, StopAtAQueryThatFailsAndLoseNothing) {
  resolve_goods_by("sql:SELECT id, name, 1 / (stock - 9) AS stock, price FROM replica");
  master.run("UPDATE goods SET stock = 5 WHERE id = 1");
  till.run("UPDATE goods SET stock = 9 WHERE id = 1");
  EXPECT_TRUE(exits(try_exchange(master, till), 1, {"--resolver", "division by zero"}));
  subscribe(master, till, {"goods", "--resolver", "replica"});
  settle();
  EXPECT_EQ(stock(), "1|9\n2|20\n3|30");
}

}  // namespace
}  // namespace harness
