#pragma once

#include "apply/refresh/job.hpp"

namespace synchpoint::apply {

// Logs and writes the jobs' staged differences, as their modes say, in the caller's transaction.
// The jobs come parents first. Each member gets its result.
void write_differences(LockedSet& set, const std::vector<Job*>& jobs);

}  // namespace synchpoint::apply
