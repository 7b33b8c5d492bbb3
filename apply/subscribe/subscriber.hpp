#pragma once

#include "apply/subscribe/member_planner.hpp"

namespace synchpoint::apply {

// Plans the members and stores them, with the set if that is new. The caller holds the set's lock
// and kDefinitionsLock. Throws UsageError, having stored nothing.
std::vector<MemberPlan> store_members(Source& source, Target& target,
                                      const SubscribeRequest& request,
                                      const std::vector<Registration>& registrations);

// Its two halves, for a caller that plans the members itself. The first gives the set as it will
// be, and throws UsageError if that reads another source.
SubscriptionSet plan_set(Source& source, const SubscribeRequest& request,
                         const std::optional<SubscriptionSet>& old_set);
// `write_settings` runs in the same transaction, once the set has its row. The replicas' way back
// is left to the caller.
void store_plans(Source& source, Target& target, const SubscribeRequest& request,
                 std::vector<MemberPlan>& plans, const std::function<void()>& write_settings);

}  // namespace synchpoint::apply
