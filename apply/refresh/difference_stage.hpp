// What a comparison found is kept at the target, so that it outlasts the process: the source's
// version of each missing or differing row in the stage table, and the keys of extra rows in the
// gone table.
#pragma once

#include "apply/read/spool.hpp"
#include "apply/refresh/job.hpp"

namespace synchpoint::apply {

// Compares the member with its source, in the snapshot that the source's connection holds, and
// creates its log table if its mode keeps one. In standard mode every row counts as differing.
void stage_differences(Source& source, LockedSet& set, Job& job, ErrorDetail detail);

// Takes out the keys that these changes will write anyway. In the caller's transaction.
// Returns whether one of those differences may be in a large value that its change leaves alone.
bool discount_differences(Target& target, const Job& job, const Spool& changes);

// Throws MemberError, naming them, if keys are in one side's subset and outside the other's.
void require_same_subset(Target& target, const Job& job);

}  // namespace synchpoint::apply
