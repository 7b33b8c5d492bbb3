// A process's database sessions outlive it until their server notices.
#pragma once

#include "tests/support/programs.hpp"

namespace harness {

// Runs again while the answer is "try later", as it is while a killed program's locks remain.
[[nodiscard]] Result run_when_free(const Command& command);

// Ends pgbench, which must not have failed, and returns once its last commit is behind it.
void stop_writers(Process& pgbench, Database& source);

}  // namespace harness
