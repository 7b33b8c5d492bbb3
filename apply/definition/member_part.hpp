// From a member to its section of a definition, and from there to a request.
#pragma once

#include "apply/define/request.hpp"
#include "apply/definition/file.hpp"
#include "apply/engine/target_engine.hpp"

namespace synchpoint::apply {

// The fewest keys that would make the member again, whatever the target's engine.
Part describe_member(TargetEngine& engine, const Member& member, const Mapping& mapping);

// `base` with what a member's section says, or a rule's. Excluded columns are as typed, with or
// without their table. Throws UsageError.
SubscribeRequest member_request(const Part& part, SubscribeRequest base);

}  // namespace synchpoint::apply
