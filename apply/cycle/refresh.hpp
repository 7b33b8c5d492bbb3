#pragma once

// How a refresh meets the stream.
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

#include "apply/cycle/set_in_hand.hpp"
#include "apply/cycle/survey.hpp"
#include "apply/member/bound_member.hpp"

namespace synchpoint::apply {

// Copies the members that need it, or says what that waits for.
CycleResult refresh_members(SetInHand& hand, Survey& survey, const CycleOptions& options);

}  // namespace synchpoint::apply
