#pragma once

#include "common/db/connection.hpp"
#include "common/db/table_shape.hpp"

namespace synchpoint::sqlite {

// Both are empty if there is no such table. SQLite's names ignore letter case.
std::optional<std::string> stored_name(Connection& connection, const TableName& name);
// A column's `base` type is its affinity.
std::optional<TableShape> describe_table(Connection& connection, const TableName& name);

std::string affinity_of(const std::string& declaration);

// Dialect::describe_source(), which knows views too; the type that it gives a column; and that
// column's declaration.
std::optional<TableShape> describe_as_source(Connection& connection, const TableName& name);
ColumnType source_type(const std::string& declaration, const std::string& collation = "");
std::string declaration_of(const ColumnType& source);

}  // namespace synchpoint::sqlite
