// This engine's implementations of the ports, for the registry.
#pragma once

#include "apply/ports/schema_engine.hpp"
#include "apply/ports/script_style.hpp"
#include "apply/ports/target_engine.hpp"

namespace synchpoint::apply {

std::unique_ptr<SourceEngine> mariadb_source(Connection& source);
std::unique_ptr<TargetEngine> mariadb_target(Connection& target);
std::unique_ptr<SchemaReader> mariadb_schema_reader(Connection& connection);
std::unique_ptr<SchemaWriter> mariadb_schema_writer(Connection& connection);
std::unique_ptr<ScriptStyle> mariadb_script();

// With its names in the quotes that need no ANSI_QUOTES.
std::string with_backticked_names(std::string_view sql);
// The name of the table's database, as an expression.
std::string mariadb_schema_sql(const TableName& table);

}  // namespace synchpoint::apply
