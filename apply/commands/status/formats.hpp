// A target's status in each format. docs/monitoring.md describes them.
#pragma once

#include "apply/commands/status/status.hpp"
#include "common/status/sheet.hpp"

namespace synchpoint::apply {

Strings set_notes(const SetStatusReport& report);
Sheet qualifier_sheet(const TargetStatus& status);
Sheet set_sheet(const TargetStatus& status);

std::string status_text(const TargetStatus& status);
std::string status_json(const TargetStatus& status);
std::string status_metrics(const TargetStatus& status);

}  // namespace synchpoint::apply
