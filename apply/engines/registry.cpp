#include "apply/engines/registry.hpp"

#include "apply/engines/mariadb/engine.hpp"
#include "apply/engines/mariadb/types.hpp"
#include "apply/engines/postgresql/engine.hpp"
#include "apply/engines/sqlite/engine.hpp"
#include "apply/engines/standard/engine.hpp"
#include "apply/store/capture_control.hpp"
#include "common/engines/standard/dialect.hpp"

namespace synchpoint::apply {

std::unique_ptr<TargetEngine> target_engine(Connection& target) {
  switch (target.dialect().engine()) {
    case Engine::Postgresql: return postgresql_target(target);
    case Engine::Mariadb: return mariadb_target(target);
    case Engine::Standard: return standard_target(target);
    case Engine::Sqlite: break;
  }
  return sqlite_target(target);
}

std::unique_ptr<SourceControl> capture_control(Connection& source) {
  if (source.dialect().engine() == Engine::Sqlite) return trigger_control(source);
  return std::make_unique<CaptureControl>(source);
}

std::unique_ptr<SourceEngine> source_engine(Connection& source) {
  switch (source.dialect().engine()) {
    case Engine::Postgresql: return postgresql_source(source);
    case Engine::Mariadb: return mariadb_source(source);
    case Engine::Standard: standard::refuse_as_source(source);
    case Engine::Sqlite: break;
  }
  return sqlite_source(source);
}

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

std::vector<SchemaStyle> schema_styles() {
  const auto for_mariadb = [](const std::vector<NewColumn>& columns) {
    return mariadb_declarations(columns, mariadb_collations());
  };
  return {{"postgresql", "", postgresql_declarations, "", true},
          {"mariadb", "SET NAMES utf8mb4, sql_mode = 'ANSI_QUOTES';\n", for_mariadb,
           kMariadbTableOptions, false},
          {"sqlite", "", sqlite_declarations, "", false}};
}

}  // namespace synchpoint::apply
