#pragma once

#include "common/source/source_engine.hpp"

// Makes and removes Capture's tables and registrations.
namespace synchpoint::capture {

// The control tables that all engines have alike, which are all but the signal table.
void create_capture_tables(Connection& source);
void drop_capture_tables(Connection& source);

void make_cd_table(Source& source, Registration& planned);
// Where DDL commits by itself, a CD table is made before its registration and outlasts it. This
// drops those that have none. Not within a transaction.
void drop_stray_cd_tables(Connection& source);

// The next two run in the caller's transaction, which has locked RESTART.

// Gives a planned registration its id, and its CD table unless DDL commits by itself. Has the log
// carry its table's changes.
// Returns notes on what was done to the user's table.
Strings create_registration(Source& source, Registration& planned);

// Removes the register's rows and the CD table; the user's table is left alone.
void erase_registration(Connection& source, const Registration& registration);

// A plan with the same options and columns, for the table that now has the registration's name.
Registration plan_again(Source& source, const Registration& old, const TableShape& table);

}  // namespace synchpoint::capture
