// This engine's implementations of the ports, for the registry.
#pragma once

#include "apply/ports/schema_engine.hpp"
#include "apply/ports/script_style.hpp"
#include "apply/ports/target_engine.hpp"

namespace synchpoint::apply {

std::unique_ptr<SourceEngine> postgresql_source(Connection& source);
Strings postgresql_declarations(const std::vector<NewColumn>& columns);

std::optional<std::string> postgresql_default_sql(const DefaultValue& value,
                                                  const ColumnType& type);
std::unique_ptr<TargetEngine> postgresql_target(Connection& target);
std::unique_ptr<SchemaReader> postgresql_schema_reader(Connection& connection);
std::unique_ptr<SchemaWriter> postgresql_schema_writer(Connection& connection);
std::unique_ptr<ScriptStyle> postgresql_script();

}  // namespace synchpoint::apply
