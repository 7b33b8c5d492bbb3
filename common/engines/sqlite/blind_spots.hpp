// Where a trigger that runs before a write cannot tell which rows will be in its way.
#pragma once

#include <string>

#include "common/db/connection.hpp"
#include "common/db/table_shape.hpp"

namespace synchpoint::capture {

// Conditions on NEW, within such a trigger. If one holds, REPLACE may delete a row that none of
// conflict_conditions() has found. `table` is described as a source.
Strings blind_spots(Connection& source, const TableShape& table);

}  // namespace synchpoint::capture
