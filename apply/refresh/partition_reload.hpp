// A refresh of only the partitions that were truncated, dropped, detached or attached.
//
// It takes steps 4 to 8 of protocol.hpp, with two differences. The member stays Loaded until the
// rows are staged. And it skips no change: the block that shows the stage first writes those that
// the snapshot saw, then replaces the rows within the partitions' bounds, and then writes the rest.
#pragma once

#include "apply/read/source_state.hpp"
#include "apply/set/locked_set.hpp"

namespace synchpoint::apply {

// The rows that the member needs again, if it needs some and not all.
std::optional<Subset> partitions_to_reload(Source& source, const LockedSet& set, SourceState& state,
                                           const Member& member);

// The condition for the rows of its table that a staged member's copy replaces; empty for all.
std::optional<std::string> replaced_rows(const Member& member);

}  // namespace synchpoint::apply
