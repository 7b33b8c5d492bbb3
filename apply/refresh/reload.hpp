// The copy of whole tables: step 4 of protocol.hpp. Both return what they must wait for, if the
// source cannot be read just now.
//
// The rows commit with the member's new state, so an interrupted copy leaves the old rows and a
// member that still needs its refresh. Stage tables are filled before that transaction, and so can
// be filled side by side. A differential refresh stages only what differs from the target's rows.
// One that goes with a schema change alters the table as it shows the rows; see reshape.hpp.
#pragma once

// How a refresh of whole tables meets the stream.
//
//   1. Capture has answered the member's CAPSTART, so every later commit is in the CD table. The
//      transactions that were writing the table before that are waited out.
//   2. The tables are copied under one snapshot, which is stored with each member. Of the later CD
//      rows the member takes only those whose transaction that snapshot did not see.
//   3. A tracer is sent. Once the set has passed it, it has passed all that the snapshot saw, and
//      the snapshot is forgotten.
//
// If the whole set is copied, the copy is consistent in itself and is shown at once. Otherwise it
// is ahead of its siblings: it waits in a stage table, and the cycle that brings the set up to the
// tracer moves it into place. Either way the rows commit with the member's new state, so an
// interrupted copy leaves the old rows and a member that still needs its refresh. Stage
// tables are filled before that transaction, and so can be filled side by side.
//
// A differential refresh is the same, but stages only what differs from the target's rows. One
// that goes with a schema change alters the table as it shows the rows; see reshape.hpp.

#include "apply/read/source_state.hpp"
#include "apply/refresh/job.hpp"

namespace synchpoint::apply {

// Refreshes the members that want a reload.
std::optional<Wait> reload_members(Source& source, LockedSet& set, SourceState& state,
                                   const CycleOptions& options);

// The same for refresh-only members, which have no stream to meet.
std::optional<Wait> reload_uncaptured(Source& source, LockedSet& set, Jobs jobs,
                                      const CycleOptions& options);

}  // namespace synchpoint::apply
