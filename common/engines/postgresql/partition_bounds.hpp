#pragma once

#include <map>
#include "common/control/row_scope.hpp"
#include "common/db/connection.hpp"

namespace synchpoint::capture {

// From a partition's FOR VALUES clause. Of several columns it takes the first. Empty for a hash or
// a default partition.
std::optional<ColumnBounds> parse_bounds(int column_id, const std::string& clause);

// For each leaf partition of a table, by its OID.
std::map<int64_t, RowScope> read_partition_scopes(Connection& source, int64_t table);

}  // namespace synchpoint::capture
