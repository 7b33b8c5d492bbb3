// A column that is added is unknown to the triggers until they are made anew. The rows have its
// default, but for those that were written meanwhile. Those have changes that are not yet
// published, the last of which is given the row's present value. So no copy needs a refresh.
#pragma once

#include "common/control/registration.hpp"

namespace synchpoint::capture {

// Gives the table's new columns their initial values. Returns false if that does not tell what all
// its rows have.
bool find_initial_values(Connection& source, const Registration& registration, TableShape& table);

// Once the registration has followed its table, and the CD table has the columns that `before`
// lacks.
void complete_recent_changes(Connection& source, const Registration& before,
                             Registration& registration, const TableName& table);

}  // namespace synchpoint::capture
