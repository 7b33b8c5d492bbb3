// How a member gets its rows, and how they meet the stream of changes. protocol.cpp takes these
// steps in this order, and the other files of this folder do the work. The states are those of
// apply/model/life.hpp. A set mirrors nothing until all its members are past step 6, but for
// newcomers that must wait before step 4.
//
//   1. Flag. A member that is new, has missed changes, or was ordered so, NeedsRefresh.
//   2. Follow. Its mapping and table are brought in line with its registration.
//   3. Start. Capture answers its CAPSTART, so every later commit is in the CD table. A member that
//      the user has loaded is then Loaded, and is checked by a repair.
//   4. Copy. The transactions that were writing before the start are waited out. The tables are
//      read under one snapshot, which is stored with each member. A copy of the whole set is
//      consistent in itself, and is shown at once. Any other is ahead of its siblings, and so is
//      Staged; a repair is Compared.
//   5. Trace. A tracer is sent with that commit. Its position is past all that the snapshot saw.
//   6. Settle. Once the tracer is answered, repairs are written, and an interrupted copy's parts
//      are joined.
//   7. Meet. Up to the tracer, a member takes only the changes that its snapshot did not see. The
//      block that reaches the tracer shows the staged rows.
//   8. Forget. Past the tracer the snapshot has served.
//
// A staged copy is overtaken if its table may have changed since, in a way that the log does not
// show. It is still right as of its snapshot. So it is shown there and not at the tracer, and is
// then refreshed again. Its set thus moves on, however often that happens.
//
// Each step commits with the member's new state, so after a crash the next cycle finds where to go
// on. A tracer that the source has lost is sent again. Refresh-only members have no stream to meet,
// and take only steps 2 and 4.
#pragma once

#include "apply/read/change_queries.hpp"
#include "apply/read/source_state.hpp"
#include "apply/refresh/job.hpp"

namespace synchpoint::apply {

// Steps 1 to 6, as far as one cycle can go. Empty if nothing stands before the next block.
// `snapshot` is that of `state`; it is ended if a step needs that.
std::optional<CycleResult> advance_refreshes(Source& source, LockedSet& set, SourceState& state,
                                             std::unique_ptr<Transaction>& snapshot,
                                             const CycleOptions& options);

// Copies the refresh-only members that are due or flagged. Empty if there is none.
std::optional<CycleResult> recopy_members(Source& source, LockedSet& set,
                                          std::unique_ptr<Transaction>& snapshot,
                                          const CycleOptions& options);

// What stands in for the answer to the tracer while Capture is not running: see
// Source::final_position(). It costs a look at the log, so it is asked once for each tracer.
class FinalPosition {
 public:
  std::optional<Position> of(Source& source, const LockedSet& set);

 private:
  std::optional<std::string> tracer_;
  std::optional<Position> position_;
};

// Step 7, for a block that ends at `end`. The changes that a member takes of it:
std::vector<ChangeRange> ranges_to_take(const Source& source, const SubscriptionSet& set,
                                        const Member& member, std::optional<Position> tracer,
                                        Position end);
// Gives a staged member's job what show_staged_copies() will need. `next` is the set after the
// block.
void prepare_to_show(const Source& source, const Reader& reader, const SubscriptionSet& next,
                     Position end, Job& job);
// In the block's transaction, which then saves the members.
void show_staged_copies(LockedSet& set, Jobs& jobs);

// Step 8, in the transaction of the block that passes the tracer.
void forget_snapshots(LockedSet& set);

}  // namespace synchpoint::apply
