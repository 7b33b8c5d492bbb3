// The standard refresh of a subset of a table without a key. Its rows cannot be matched, but they
// can be counted: the subset is replaced by the snapshot's, and then the changes that the snapshot
// saw are taken back, so that the set can apply them in their turn.
#pragma once

#include "apply/refresh/job.hpp"

namespace synchpoint::apply {

// The predicate is evaluated again for those changes, so it must then say the same. Throws Failure
// if it might not. Not within a transaction.
void require_row_predicate(Source& source, const Member& member);

void stage_keyless_subset(SetInHand& hand, Job& job, const SourceSnapshot& snapshot,
                          ErrorDetail detail);

// In the caller's transaction. Without a tracer no change is in flight.
void replace_keyless_subset(SetInHand& hand, const Job& job, std::optional<Position> tracer);

}  // namespace synchpoint::apply
