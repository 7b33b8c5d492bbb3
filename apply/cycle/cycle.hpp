// Apply's cycle, for one set.
//
//   1. One snapshot of the source gives the register and the CD rows, so that no pruning can come
//      between the check for a gap and the reading. If a member is not ready, the cycle takes
//      the next steps of apply/refresh/protocol.hpp instead, and ends.
//   2. One transaction at the target locks the set's row, gives up unless that is as it was read,
//      and writes the rows, the new synchpoint and the trail. It may begin before 1 has read all
//      of a large block, but commits only afterwards.
//   3. Only then is the prune point written at the source.
//
// A crash before 2 commits leaves nothing, and the same block is read again. After it the next
// cycle starts from the new synchpoint, which is also how it learns the outcome of a commit whose
// reply was lost. A crash before 3 only keeps CD rows for longer.
#pragma once

#include <functional>
#include "apply/cycle/block.hpp"
#include "apply/refresh/protocol.hpp"
#include "apply/replica/link.hpp"

namespace synchpoint::apply {

// What one process keeps from one cycle of a set to the next. Forgetting it costs only time.
struct SetMemory {
  ShapeCache shapes;
  FinalPosition final_position;
  // Whether stage tables left by an earlier process have been dropped.
  bool has_cleared_up = false;
  std::vector<MemberId> released;  // parked members whose CD rows have been released

  // The rules are followed after each change to the register, and now and then for the sake of a
  // table that the target has refused.
  std::optional<int64_t> rules_level;
  Deadline next_rules;

  // The last tracer that was sent to move Capture's clock on.
  std::optional<std::string> heartbeat;
  Deadline next_heartbeat;
};

// `link` is called only for a set with replicas, whose cycle apply/replica/exchange.hpp describes.
CycleResult run_cycle(Source& source, Target& target, const std::string& set_name,
                      SetMemory& memory, const CycleOptions& options,
                      const std::function<ReplicaLink&()>& link);

}  // namespace synchpoint::apply
