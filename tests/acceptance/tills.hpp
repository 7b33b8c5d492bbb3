// A master and a replica with goods, customers and their orders.
#pragma once

#include "tests/support/harness.hpp"
#include "tests/support/replicas.hpp"

namespace harness {

struct Tills : testing::Test {
  explicit Tills(Engine master_engine = Engine::Postgres, Engine replica_engine = Engine::Sqlite)
      : master(master_engine), till(replica_engine) {
    master.run(
        "CREATE TABLE goods (id int PRIMARY KEY, name varchar(20) NOT NULL UNIQUE, stock int CHECK "
        "(stock >= 0), price decimal(8,2));"
        "CREATE TABLE customer (id int PRIMARY KEY, name varchar(20));"
        "CREATE TABLE sale (id int PRIMARY KEY, customer int, note varchar(20), FOREIGN KEY "
        "(customer) REFERENCES customer (id));"
        "INSERT INTO goods VALUES (1, 'tea', 10, 2.50), (2, 'rice', 20, 1.25), (3, 'salt', 30, "
        "0.75);"
        "INSERT INTO customer VALUES (1, 'Ada'), (2, 'Bo')");
  }

  void begin(const Words& flags = {}) { make_replica(master, till, Words{"--all"} + flags); }
  void resolve_goods_by(const std::string& resolver) {
    begin();
    subscribe(master, till, {"goods", "--resolver", resolver});
  }
  void settle() {
    converge(master, {&till});
    require(same_tables(master, till));
  }
  std::string stock() { return master.text("SELECT id, stock FROM goods ORDER BY id"); }

  Database master;
  Database till;
};

// Each engine is once a master and once a replica beside a PostgreSQL master. Use TEST_P, and
// ON_REPLICA_PAIRS once.
struct EveryTill : Tills, testing::WithParamInterface<std::tuple<Engine, Engine>> {
  EveryTill() : Tills(std::get<0>(GetParam()), std::get<1>(GetParam())) {}
};
#define ON_REPLICA_PAIRS(suite)                                                            \
  ONE_PARAMETER_WILL_DO(suite);                                                            \
  INSTANTIATE_TEST_SUITE_P(, suite,                                                        \
                           testing::Values(std::tuple(Engine::Postgres, Engine::Sqlite),   \
                                           std::tuple(Engine::Postgres, Engine::Postgres), \
                                           std::tuple(Engine::Postgres, Engine::MariaDb),  \
                                           std::tuple(Engine::MariaDb, Engine::Sqlite),    \
                                           std::tuple(Engine::Sqlite, Engine::Postgres)),  \
                           pair_name)

}  // namespace harness
