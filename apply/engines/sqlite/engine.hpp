// This engine's implementations of the ports, for the registry.
#pragma once

#include "apply/ports/schema_engine.hpp"
#include "apply/ports/script_style.hpp"
#include "apply/ports/target_engine.hpp"
#include "apply/store/source_control.hpp"

namespace synchpoint::apply {

std::unique_ptr<SourceEngine> sqlite_source(Connection& source);
Strings sqlite_declarations(const std::vector<NewColumn>& columns);

std::optional<std::string> sqlite_default_sql(const DefaultValue& value, const ColumnType& type);
std::unique_ptr<TargetEngine> sqlite_target(Connection& target);
std::unique_ptr<SchemaReader> sqlite_schema_reader(Connection& connection);
std::unique_ptr<SchemaWriter> sqlite_schema_writer(Connection& connection);
std::unique_ptr<ScriptStyle> sqlite_script();
// The control tables of a source whose triggers capture its changes. Apply answers its own signals
// there.
std::unique_ptr<SourceControl> trigger_control(Connection& source);

}  // namespace synchpoint::apply
