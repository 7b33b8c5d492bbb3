#pragma once

#include "common/db/connection.hpp"
#include "common/db/table_shape.hpp"

namespace synchpoint::capture {

// For each of the table's unique keys, the rowid included: a condition, within a trigger, that a
// row of the table holds NEW's values of that key.
Strings conflict_conditions(Connection& source, const TableShape& table);

// A name of the rowid that no column hides. Empty for a table without.
std::optional<std::string> rowid_name(Connection& source, const TableShape& table);

}  // namespace synchpoint::capture
