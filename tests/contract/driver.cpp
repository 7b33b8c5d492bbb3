#include "tests/contract/driver.hpp"
#include "common/engines/registry.hpp"

namespace synchpoint {

std::unique_ptr<Connection> Contract::open() const {
  return connect(Address(GetParam().odbc_address ? database.odbc_url() : database.url()),
                 IfMissing::Create);
}

std::string Contract::choose(const char* postgresql, const char* mariadb,
                             const char* sqlite) const {
  if (on(harness::Engine::Postgres)) return postgresql;
  return on(harness::Engine::MariaDb) ? mariadb : sqlite;
}

harness::Rows to_rows(const RowBatch& batch) {
  harness::Rows rows;
  for (const Row row : batch) {
    harness::Row& values = rows.emplace_back();
    for (size_t column = 0; column < batch.width(); ++column) values.emplace_back(row[column]);
  }
  return rows;
}

RowBatch to_batch(const harness::Rows& rows) {
  RowBatch batch(rows.front().size());
  for (const harness::Row& row : rows) {
    for (const harness::Value& value : row) batch.add(value);
  }
  return batch;
}

std::optional<Fault> fault_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const DatabaseError& error) {
    return error.fault();
  }
  return std::nullopt;
}

}  // namespace synchpoint
