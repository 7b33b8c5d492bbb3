#include "apply/finish/schema_engine.hpp"

#include "apply/mariadb/schema.hpp"
#include "apply/postgresql/schema.hpp"
#include "apply/sqlite/schema.hpp"
#include "common/standard/dialect.hpp"

namespace synchpoint::apply {

std::unique_ptr<SchemaReader> schema_reader(Connection& connection) {
  switch (connection.dialect().engine()) {
    case Engine::Postgresql: return postgresql_schema_reader(connection);
    case Engine::Mariadb: return mariadb_schema_reader(connection);
    case Engine::Standard: standard::refuse_as_source(connection);
    case Engine::Sqlite: break;
  }
  return sqlite_schema_reader(connection);
}

std::unique_ptr<SchemaWriter> schema_writer(Connection& connection) {
  switch (connection.dialect().engine()) {
    case Engine::Postgresql: return postgresql_schema_writer(connection);
    case Engine::Mariadb: return mariadb_schema_writer(connection);
    case Engine::Standard:
      throw UsageError(
          "finish cannot write the DDL of {}, which gets only standard SQL. Add its indexes, "
          "constraints and defaults by hand.",
          connection.address().label());
    case Engine::Sqlite: break;
  }
  return sqlite_schema_writer(connection);
}

Fit fit_to_whole_columns(Index& index, const std::function<bool(const std::string&)>& is_short) {
  if (!index.method.empty()) return {fmt::format("the target has no {} indexes", index.method)};
  for (IndexPart& part : index.parts) {
    if (part.prefix && (index.unique || !is_short(part.column))) {
      return {fmt::format("it is on a prefix of {}, and the target has no prefix indexes",
                          spell(part.column))};
    }
    part.prefix.reset();
  }
  return {};
}

}  // namespace synchpoint::apply
