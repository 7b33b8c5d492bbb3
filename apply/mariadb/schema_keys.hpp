// What InnoDB asks of indexes and foreign keys.
#pragma once

#include "apply/finish/schema_engine.hpp"

namespace synchpoint::apply {

// Gives long strings a prefix, so that the index stays within InnoDB's limit.
Fit fit_mariadb_index(const TargetTable& table, Index& index, bool is_mariadb);

Fit fit_mariadb_reference(const TargetTable& table, Addition& addition);

// The columns of a foreign key that must take their parents' types, with those. No value is lost,
// since each is in the parent.
std::map<std::string, ColumnType> types_to_match(const TargetTable& table,
                                                 const Addition& addition);

}  // namespace synchpoint::apply
