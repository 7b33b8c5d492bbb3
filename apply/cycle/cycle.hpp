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
  bool has_cleared_up = false;     // after an earlier process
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
