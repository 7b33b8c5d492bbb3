#include "common/control/leftovers.hpp"

#include <filesystem>

#include "common/base/log.hpp"
#include "common/base/ranges.hpp"
#include "common/control/control_tables.hpp"
#include "common/db/dialect.hpp"

namespace synchpoint {

void drop_unused_register(Connection& connection) {
  const ControlTables control(connection);
  if (control.exists("restart")) return;
  if (control.exists("register") &&
      !control.select("register", "1", {{"source_structure", 3}, {"source_complete", true}})
           .empty())
    return;
  for (const char* table : {"register", "regcols", "pruncntl", "prune_set"}) {
    if (control.exists(table)) control.execute(fmt::format("DROP TABLE {{{}}}", table));
  }
}

void remove_leftovers(Connection& connection) {
  const Dialect& dialect = connection.dialect();
  const std::string schema = dialect.control_table("").schema;
  if (any_of(dialect.tables_beside_control(connection), [&schema](const std::string& name) {
        return !schema.empty() || name.starts_with("ibmsnap_");
      }))
    return;
  if (connection.address().scheme() == Address::Scheme::Sqlite) {
    std::error_code ignored;
    std::filesystem::remove(connection.address().location() + "-synchpoint.lock", ignored);
  }
  if (schema.empty()) return;
  const std::string statement = "DROP SCHEMA IF EXISTS " + schema;
  try {
    connection.execute(statement);
  } catch (const DatabaseError& error) {
    if (error.transient()) throw;
    log::warning("the schema {} stays: {}. Its owner can still run: {};", schema, error.what(),
                 statement);
  }
}

}  // namespace synchpoint
