#pragma once

#include "apply/replica/link.hpp"

namespace synchpoint::apply {

// What is left of the unsettled rows.
struct Settlement {
  int64_t waiting = 0;  // for the replica's Capture
  int64_t blocked = 0;
  std::string obstacle;
  std::optional<Wait> wait;  // why it did not get through them all
};

// Gives the replica's unsettled rows the values that the master has now. A row is overwritten only
// once the master has seen the write that made it: it is as the last uploaded change left it, or as
// it was before a tracer that the uploads have passed.
Settlement correct_replica(ReplicaLink& link, Source& source, LockedSet& set, SourceState& state);

}  // namespace synchpoint::apply
