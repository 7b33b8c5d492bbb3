#pragma once

#include "apply/subscribe/member_planner.hpp"

namespace synchpoint::apply {

// Completes a plan whose columns are chosen, by what its kind of target needs, and throws
// UsageError if the source cannot give that. `table` is the target's, if it exists; `local` if that
// is in the source's database.
void fit_to_kind(Target& target, const KindRequest& kind, const TableShape* table, bool local,
                 MemberPlan& plan);

}  // namespace synchpoint::apply
