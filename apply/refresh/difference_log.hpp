// Log tables, which docs/refresh.md describes.
#pragma once

#include "apply/refresh/job.hpp"

namespace synchpoint::apply {

// Returns its name, which is beside the control tables.
std::string create_log_table(SetInHand& hand, const BoundMember& bound);

TableName log_table_of(const Target& target, const Member& member);

// Copies the staged differences to the member's log table, before they are written.
RowCounts log_differences(SetInHand& hand, const Job& job);

}  // namespace synchpoint::apply
