#pragma once

#include "apply/define/member_planner.hpp"

namespace synchpoint::apply {

// Keeps two programs from defining a target's members at once.
constexpr const char* kDefinitionsLock = "apply definitions";

// Plans the members and stores them, with the set if that is new. The caller holds the set's lock
// and the one above. Throws UsageError, having stored nothing.
std::vector<MemberPlan> store_members(Source& source, Target& target,
                                      const SubscribeRequest& request,
                                      const std::vector<Registration>& registrations);

}  // namespace synchpoint::apply
