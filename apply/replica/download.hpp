#pragma once

#include "apply/replica/link.hpp"
#include "apply/write/target_kind.hpp"

namespace synchpoint::apply {

// Writes the replicas' changes of a block, within the caller's transaction, and counts them in the
// trail. Of each key it writes the master's latest row only if the replica has the very row that
// the other writers' changes began from. Any other row that differs is left as it is, and becomes
// unsettled.
void download(SetInHand& hand, Survey& survey, const std::vector<MemberChanges>& changes);

}  // namespace synchpoint::apply
