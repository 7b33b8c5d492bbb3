// The rights that a set's first run will need, apart from those on its members' own tables.
#pragma once

#include "apply/set/endpoints.hpp"
#include "apply/subscribe/member_planner.hpp"
#include "apply/subscribe/misfits.hpp"

namespace synchpoint::apply {

// On the source's control tables, if the set reads changes that Capture stores.
void check_source_rights(Source& source, bool reads_changes, Misfits& misfits);
// To make the plans' tables, and to make, fill and drop control and stage tables. Returns whether
// it has them.
bool check_target_rights(Target& target, bool is_installed, const std::vector<MemberPlan>& plans,
                         Misfits& misfits);

}  // namespace synchpoint::apply
