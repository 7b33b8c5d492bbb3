#pragma once

#include "common/db/connection.hpp"
#include "common/db/table_shape.hpp"

namespace synchpoint::capture {

// A CREATE INDEX statement taken apart. Only that has an index's expressions and its condition.
struct IndexText {
  explicit IndexText(const std::string& sql);

  Strings parts;
  std::optional<std::string> condition;
};

// For each of the table's unique keys, the rowid included: a condition, within a trigger, that a
// row of the table holds NEW's values of that key.
Strings conflict_conditions(Connection& source, const TableShape& table);

// A name of the rowid that no column hides. Empty for a table without.
std::optional<std::string> rowid_name(Connection& source, const TableShape& table);

// From a column's default as the catalogue has it.
std::string default_expression(std::string_view declared);

}  // namespace synchpoint::capture
