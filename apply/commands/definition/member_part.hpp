// From a member to its section of a definition, and from there to a request.
#pragma once

#include "apply/commands/definition/file.hpp"
#include "apply/ports/target_types.hpp"
#include "apply/subscribe/request.hpp"

namespace synchpoint::apply {

// The fewest keys that would make the member again, whatever the target's engine.
Part describe_member(TargetTypes& engine, const Member& member, const Mapping& mapping);

// `base` with what a member's section says, or a rule's. Excluded columns are as typed, with or
// without their table. Throws UsageError.
SubscribeRequest member_request(const Part& part, SubscribeRequest base);

}  // namespace synchpoint::apply
