// Planning a member that the set has, from a request that says all there is to it.
#pragma once

#include "apply/define/member_planner.hpp"

namespace synchpoint::apply {

// Before the request's flags are applied: undoes the choices that it does not repeat. What has only
// followed the source's schema stays.
void restore_defaults(const SubscribeRequest& request, MemberPlan& plan);

// Afterwards: a member that has come out with its old rows and columns is not mapped anew.
void keep_if_same(MemberPlan& plan);

}  // namespace synchpoint::apply
