// What a cycle leaves behind for `status`, at both ends.
//
// A set is stalled from the moment at which it has work that it has not finished: a member to load,
// or a cycle that waits or ends where it began. Its row says since when, until a cycle gets it
// further. A long copy, a wait, a loop and a cycle that hangs thus all look alike, and are judged
// by their length alone. While a set mirrors, nothing is written.
#pragma once

#include <functional>

#include "apply/cycle/set_in_hand.hpp"

namespace synchpoint::apply {

// Runs the cycle. If that fails for good, the set's source is told; the next prune point that is
// written there takes this back.
CycleResult watch_cycle(const Source& source, const Target& target, const SubscriptionSet& set,
                        const CycleOptions& options, const std::function<CycleResult()>& cycle);

}  // namespace synchpoint::apply
