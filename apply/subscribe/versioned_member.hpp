#pragma once

#include "apply/subscribe/member_planner.hpp"

namespace synchpoint::apply {

// Throws UsageError for what only a target that keeps versions can do, or only another. Returns
// what the member needs of each change on that account. `table` is null if it is yet to be made.
RowDetail fit_to_versions(const Target& target, const SubscribeRequest& request,
                          const TableShape* table, const MemberPlan& plan);

}  // namespace synchpoint::apply
