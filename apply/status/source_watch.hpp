#pragma once

#include "apply/status/status.hpp"

namespace synchpoint::apply {

// Fills in what only the sources of the status's sets can tell, asking each once.
void watch_sources(const StatusRequest& request, TargetStatus& status);

}  // namespace synchpoint::apply
