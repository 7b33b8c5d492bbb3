// The SQL views of the facts that `status` shows. No program reads them.
#pragma once

#include "common/db/connection.hpp"

namespace synchpoint {

// Both do nothing for an engine without an age.sql in its folder of sql/. A login that may not
// create views goes without them. Those that exist are brought up to date.
void create_views(Connection& connection, std::string_view script);
// Throws UsageError if a view of the user's depends on one. Not within a transaction.
void require_droppable_views(Connection& connection, std::string_view script);
void drop_views(Connection& connection, std::string_view script);

}  // namespace synchpoint
