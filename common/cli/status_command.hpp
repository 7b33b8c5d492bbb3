// What the `status` commands of both programs have in common.
#pragma once

#include "common/cli/program.hpp"
#include "common/status/presence.hpp"

namespace synchpoint {

enum class StatusFormat { Text, Json, Prometheus, Html, Problems };

// Its reader sees no standard error, so it gets a report even when the database cannot be asked.
inline bool is_for_monitors(StatusFormat format) {
  return format != StatusFormat::Text && format != StatusFormat::Problems;
}

// `formats` are the names that --format takes, in the order above.
std::vector<Flag> with_status_flags(std::vector<Flag> others, const Strings& formats);
// Both throw UsageError.
StatusFormat status_format(const Arguments& arguments, const Strings& formats);
ThresholdFlags threshold_flags(const Arguments& arguments);

// A line for each.
std::string spell_problems(const Strings& problems);
// The last lines of the text format.
std::string spell_verdict(const Strings& notes, const Strings& problems);

}  // namespace synchpoint
