#pragma once

#include "common/db/connection.hpp"

// Where the server cannot compute a value, it may go on with NULL or with a part of it, and only
// warn. So a warning on reading or writing rows is an error, unless its code is known to be
// harmless.
namespace synchpoint::mariadb {

// Whether the statement reads or writes a table's rows. The catalogue is no such table: it warns
// of every broken view and table that it passes over.
bool touches_rows(std::string_view sql);

// Both throw DatabaseError for a warning of the last statement. The first is for a client that
// knows that there are some; the second is for the ODBC driver, which does not tell.
void refuse_listed_warnings(Connection& connection);
void refuse_last_warning(Connection& connection);

}  // namespace synchpoint::mariadb
