#pragma once

#include "apply/subscribe/member_planner.hpp"

namespace synchpoint::apply {

// All throw UsageError.

// Settles how the member gets its first rows, and what becomes of those that `table` has. That is
// null if there is none yet.
void decide_on_rows(Source& source, Target& target, const SubscribeRequest& request,
                    const TableShape* table, MemberPlan& plan);
// That the table, which exists, can take the member; adds warnings.
void check_target_table(Target& target, MemberPlan& plan);

// The rows that no refresh would delete, as a FROM clause has them: those that --replace gives up
// in a table which keeps its rows, and those that a new --target-where leaves behind.
std::optional<std::string> rows_to_clear(Target& target, const SubscribeRequest& request,
                                         const MemberPlan& plan);
// Deletes them, in the caller's transaction.
void clear_share(Target& target, const SubscribeRequest& request, const MemberPlan& plan);

}  // namespace synchpoint::apply
