// The copy of whole tables: step 4 of protocol.hpp. Both functions return what they must wait for,
// if the source cannot be read just now.
//
// The rows commit with the member's new state, so an interrupted copy leaves the old rows and a
// member that still needs its refresh. Stage tables are filled before that transaction, and so can
// be filled side by side. A differential refresh stages only what differs from the target's rows.
// One that goes with a schema change alters the table as it shows the rows; see reshape.hpp.
#pragma once

#include "apply/read/source_state.hpp"
#include "apply/refresh/job.hpp"

namespace synchpoint::apply {

// Refreshes the members that want a reload, of all their rows or of some partitions.
[[nodiscard]] std::optional<Wait> reload_members(Source& source, LockedSet& set, SourceState& state,
                                                 const CycleOptions& options);

// The same for refresh-only members, which have no stream to meet.
[[nodiscard]] std::optional<Wait> reload_uncaptured(Source& source, LockedSet& set, Jobs jobs,
                                                    const CycleOptions& options);

}  // namespace synchpoint::apply
