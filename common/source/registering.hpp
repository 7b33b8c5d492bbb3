#pragma once

#include <functional>
#include "common/source/register_request.hpp"

namespace synchpoint::capture {

Strings texts_of(const Findings& findings, Finding::Severity severity);

// Registers the plan's tables, all or none, and installs the control tables if they are missing.
// Returns what it did, a line each, and then the lines of `last_step`. Throws UsageError if the
// plan has found an error. The caller holds lock_definitions().
Strings carry_out(Source& source, RegisterPlan plan,
                  const std::function<Strings()>& last_step = {});

}  // namespace synchpoint::capture
