#pragma once

#include "common/db/connection.hpp"
#include "common/db/table_shape.hpp"

namespace synchpoint::sqlite {

// Both are empty if there is no such table. SQLite's names ignore letter case.
std::optional<std::string> stored_name(Connection& connection, const TableName& name);
// A column's `base` type is its affinity.
std::optional<TableShape> describe_table(Connection& connection, const TableName& name);

}  // namespace synchpoint::sqlite
