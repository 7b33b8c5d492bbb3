#pragma once

#include "apply/commands/status/history.hpp"
#include "apply/commands/status/status.hpp"

namespace synchpoint::apply {

// One HTML page, which loads nothing and runs no script.
std::string status_page(const TargetStatus& status, const History& history);

}  // namespace synchpoint::apply
