// The registry of Apply's engines: the one place that knows which of them implements the ports
// for a connection. That must outlive the answer.
#pragma once

#include "apply/ports/schema_engine.hpp"
#include "apply/ports/script_style.hpp"
#include "apply/ports/target_engine.hpp"
#include "apply/store/source_control.hpp"
#include "common/engines/registry.hpp"

namespace synchpoint::apply {

std::unique_ptr<Connection> connect_target(const Address& address, IfMissing if_missing);
std::unique_ptr<TargetEngine> target_engine(Connection& target);
// The control tables that Capture, or the engine's triggers, keep at a source.
std::unique_ptr<SourceControl> capture_control(Connection& source);
// These four throw UsageError for a database that gets only standard SQL.
std::unique_ptr<SourceEngine> source_engine(Connection& source);
std::unique_ptr<SchemaReader> schema_reader(Connection& connection);
std::unique_ptr<SchemaWriter> schema_writer(Connection& connection);
std::unique_ptr<ScriptStyle> script_style(Connection& source);

// How an engine's tables are declared, for scripts that are written without a connection to it.
struct SchemaStyle {
  std::string_view engine;
  std::string_view preamble;
  Strings (*declare)(const std::vector<NewColumn>&);
  std::string_view table_options;
  bool like_source;  // it has the source's schemas and types

  // For the rest of a table's schema.
  std::optional<std::string> (*default_sql)(const DefaultValue&, const ColumnType&);
  std::string_view numbering;   // follows an integer key's type; {} is the next number
  bool adds_references = true;  // otherwise they are part of CREATE TABLE
  bool limits_keys = false;     // so that it cannot index a long text whole
};

std::vector<SchemaStyle> schema_styles();

}  // namespace synchpoint::apply
