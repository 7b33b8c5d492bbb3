// Log tables, which docs/refresh.md describes.
#pragma once

#include "apply/refresh/job.hpp"

namespace synchpoint::apply {

// Gives the member a new one, beside the control tables.
void create_log_table(LockedSet& set, Member& member, const BoundMember& bound);
// Also drops it, if its refresh never got to fill it. Not within a transaction.
void forget_log_table(Target& target, Member& member);

TableName log_table_of(const Target& target, const Member& member);

// Copies the staged differences to the member's log table, before they are written.
RowCounts log_differences(Target& target, const Job& job);

}  // namespace synchpoint::apply
