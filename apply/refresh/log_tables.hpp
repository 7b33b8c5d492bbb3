// Log tables, which docs/refresh.md describes.
#pragma once

#include "apply/refresh/job.hpp"
#include "apply/set/endpoints.hpp"

namespace synchpoint::apply {

// Gives the member a new one, beside the control tables.
void create_log_table(LockedSet& set, Member& member, const BoundMember& bound);
// Also drops it, if its refresh never got to fill it. Not within a transaction.
void forget_log_table(Target& target, Member& member);

TableName log_table_of(const Target& target, const Member& member);

// Copies the staged differences to the member's log table, before they are written.
RowCounts log_differences(Target& target, const Job& job);

// The end of the log tables that refreshes leave. None of these is called within a transaction.

// Spares those of sets that are at work, and of refreshes that have yet to fill theirs.
void drop_old_log_tables(Target& target, Timestamp cutoff);

// Those of one table, or without one all of the set's. The caller holds the set's lock.
void drop_log_tables(Target& target, const std::string& set_name,
                     const std::optional<TableName>& table);

}  // namespace synchpoint::apply
