// How a registration comes to give what its members need, and no more.
//
//   1. Each member writes the RowDetail that it needs into its rows of ibmsnap_pruncntl, and sends
//      a ROWS signal if that is news.
//   2. Capture gives each registration the most that any of its members needs: at that signal, at
//      CAPSTART and whenever it starts. For before images it adds columns to the CD table.
//   3. If the engine's log does not carry that much, Capture has it do so: on PostgreSQL by
//      REPLICA IDENTITY FULL. It takes that back once no member needs it, or when it would make
//      the application's writes fail.
//
// The log from before 3 has less. So the register keeps the newest position at which a CD row falls
// short of each detail, and only a member that needs such a row has a gap.
#pragma once

#include <map>
#include "common/control/registration.hpp"
#include "common/db/connection.hpp"

namespace synchpoint::capture {

// By the tables' names. A table that is missing has no members.
std::map<TableName, RowDetail> wanted_details(Connection& source);
RowDetail wanted_detail(Connection& source, const TableName& table);

}  // namespace synchpoint::capture
