// What both programs may need in one database, and so goes only with the last of them.
#pragma once

#include "common/db/connection.hpp"

namespace synchpoint {

// The tables of register_tables.sql, unless Capture or a complete CCD makes the database a source.
void drop_unused_register(Connection& connection);

// The schema of the control tables, or a SQLite file's lock file, if no control table is left.
void remove_leftovers(Connection& connection);

}  // namespace synchpoint
