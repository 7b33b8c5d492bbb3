// Altering a column of a PostgreSQL table that has views and defaults hanging on it.
#pragma once

#include "common/db/connection.hpp"
#include "common/db/table_shape.hpp"

namespace synchpoint::apply {

bool is_integer_type(const std::string& declaration);

void alter_column(Connection& target, const TableShape& table, const Column& column,
                  const std::string& action);

// In the caller's transaction. Returns false if the new type cannot hold the column's default,
// which is then gone.
bool change_type(Connection& target, const TableShape& table, const Column& column,
                 const std::string& declaration);

}  // namespace synchpoint::apply
