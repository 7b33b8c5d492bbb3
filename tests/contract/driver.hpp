// The fixture of the contract: a new database, reached through each kind of connection in turn.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <optional>

#include "common/db/transaction.hpp"
#include "tests/support/database.hpp"

namespace synchpoint {

struct Driver {
  const char* name;
  harness::Engine engine;
  bool odbc_address;
};

constexpr std::array<Driver, 5> kDrivers{{{"libpq", harness::Engine::Postgres, false},
                                          {"postgresql_odbc", harness::Engine::Postgres, true},
                                          {"libmariadb", harness::Engine::MariaDb, false},
                                          {"mariadb_odbc", harness::Engine::MariaDb, true},
                                          {"sqlite", harness::Engine::Sqlite, false}}};

struct Contract : testing::TestWithParam<Driver> {
  std::unique_ptr<Connection> open() const;
  // The word for this engine.
  std::string choose(const char* postgresql, const char* mariadb, const char* sqlite) const;
  bool on(harness::Engine engine) const { return GetParam().engine == engine; }
  // In the connection's default schema.
  TableName table(const std::string& name) const { return {choose("public", "", ""), name}; }

  harness::Database database{GetParam().engine};  // the independent witness
  std::unique_ptr<Connection> connection = open();
};

#define ON_EVERY_DRIVER(suite)                                   \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::ValuesIn(kDrivers), \
                           [](const auto& named) { return named.param.name; })

harness::Rows to_rows(const RowBatch& batch);
RowBatch to_batch(const harness::Rows& rows);

// The kind of DatabaseError that `work` throws, if any.
std::optional<Fault> fault_of(const std::function<void()>& work);

}  // namespace synchpoint
