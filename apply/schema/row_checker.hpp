#pragma once

#include "apply/schema/report.hpp"
#include "common/db/connection.hpp"

namespace synchpoint::apply {

// Reports the additions that the table's rows contradict, and returns the others. The server
// cannot be left to find out: it would refuse them all for one, a script would break off, and in
// Apply's sessions MariaDB and SQLite do not look for orphans.
Additions allowed_by_rows(Connection& target, const TargetTable& table, Additions additions,
                          SchemaReport& report);

void note_refusal(SchemaReport& report, const TableName& table, const Addition& addition,
                  const std::string& reason);

}  // namespace synchpoint::apply
