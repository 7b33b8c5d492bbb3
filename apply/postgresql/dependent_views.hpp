#pragma once

#include <functional>

#include "common/db/connection.hpp"
#include "common/db/table_shape.hpp"

namespace synchpoint::apply {

// PostgreSQL will not retype a column that a view reads. This drops such views, calls `alter`, and
// makes them again with their owners, options, grants and comments, in the caller's transaction.
// If one has more than that, all stay, and the server's refusal names one.
void keeping_views(Connection& target, const TableShape& table, const Column& column,
                   const std::function<void()>& alter);

}  // namespace synchpoint::apply
