// How refreshed rows get into a table that keeps versions. They are always staged first, and the
// stage stays until the control tables have committed, so that the step can be repeated.
#pragma once

#include "apply/refresh/job.hpp"

namespace synchpoint::apply {

// Not within a transaction.
void create_versioned_stage(LockedSet& set, Job& job);

void place_versions(LockedSet& set, Job& job);

// For a stage of differences. Returns what it has written.
RowCounts mend_versions(LockedSet& set, const Job& job);

}  // namespace synchpoint::apply
