// What InnoDB asks of indexes and foreign keys.
#pragma once

#include "apply/finish/schema_engine.hpp"

namespace synchpoint::apply {

// Gives long strings a prefix, so that the index stays within InnoDB's limit. In a key that others
// refer to they get a shorter type instead, as those of a primary key have.
Fit fit_mariadb_index(const TargetTable& table, Addition& addition, bool is_mariadb);

// Gives the columns their parents' types if need be. No value is lost, since each is in the parent.
Fit fit_mariadb_reference(const TargetTable& table, Addition& addition);

}  // namespace synchpoint::apply
