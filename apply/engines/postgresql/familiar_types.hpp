// The types that an application expects on PostgreSQL, and how other engines' values go into them.
#pragma once

#include "apply/engines/postgresql/collations.hpp"
#include "apply/ports/target_types.hpp"

namespace synchpoint::apply {

// As TargetTypes::familiar_types.
Strings postgresql_familiar_types(Connection& target, TargetCollations& collations,
                                  const TableName& table, const NewColumn& column,
                                  const Meaning& meaning);

// For a column of a type that other engines have no counterpart of.
std::optional<ValueRule> rule_for_other(const ColumnType& source, const ColumnType& type);

}  // namespace synchpoint::apply
