#pragma once

#include "capture/source_engine.hpp"

// Writes registrations. Every function runs in the caller's transaction, which has locked RESTART.
namespace synchpoint::capture {

// Gives a planned registration its id and CD table, and has the log carry its table's changes.
// Returns notes on what was done to the user's table.
Strings create_registration(Source& source, Registration& planned);

// Removes the register's rows and the CD table; the user's table is left alone.
void erase_registration(Connection& source, const Registration& registration);

// All of the register's row but cd_old_synchpoint, which is the pruner's, and the DBA's settings.
void save_registration(Connection& source, const Registration& registration);

// A plan with the same options and columns, for the table that now has the registration's name.
Registration plan_again(Source& source, const Registration& old, const TableShape& table);

}  // namespace synchpoint::capture
