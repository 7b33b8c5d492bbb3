#pragma once

#include "apply/finish/schema_engine.hpp"

namespace synchpoint::apply {

std::unique_ptr<SchemaReader> sqlite_schema_reader(Connection& connection);
std::unique_ptr<SchemaWriter> sqlite_schema_writer(Connection& connection);

}  // namespace synchpoint::apply
