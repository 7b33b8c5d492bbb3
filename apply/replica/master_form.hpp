// The way back for values: from a replica's column to its master's.
#pragma once

#include "apply/ports/target_types.hpp"

namespace synchpoint::apply {

// Appends the replica's value as the master would spell it, as far as that is known. Whether the
// master can hold it is judged when it is written.
void add_in_master_form(Field value, const ColumnType& replica, const ColumnType& master,
                        RowBatch& out);

// For such values of that type, into the master's own column.
ValueRule master_rule(TargetTypes& master, const ColumnType& type, const Column& column);

}  // namespace synchpoint::apply
