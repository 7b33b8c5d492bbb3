// The end of the log tables that refreshes leave. None of these is called within a transaction.
#pragma once

#include "apply/set/endpoints.hpp"

namespace synchpoint::apply {

// Spares those of sets that are at work, and of refreshes that have yet to fill theirs.
void drop_old_log_tables(Target& target, Timestamp cutoff);

// Those of one table, or without one all of the set's. The caller holds the set's lock.
void drop_log_tables(Target& target, const std::string& set_name,
                     const std::optional<TableName>& table);

}  // namespace synchpoint::apply
