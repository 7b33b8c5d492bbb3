#pragma once

#include "apply/finish/schema_engine.hpp"

namespace synchpoint::apply {

std::unique_ptr<SchemaReader> mariadb_schema_reader(Connection& connection);
std::unique_ptr<SchemaWriter> mariadb_schema_writer(Connection& connection);

// The name of the table's database, as an expression.
std::string mariadb_schema_sql(const TableName& table);

}  // namespace synchpoint::apply
