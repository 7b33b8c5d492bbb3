// Whether a target is healthy. Every command that says so, in any format or by its exit code, has
// its answer from judge_health(), by way of read_status(). They differ only in their Concern:
//
//   run --catch-up     Rows. It has seen for itself that its sets move, whoever else does not run.
//   validate, finish   Failures, of the one set and the tables that were named.
//   status             Timeliness, and so everything.
//
// What the target's own tables show comes from sql/set_problems.sql, which the views read too. A
// parked member and a paused set are the user's wish, and no problem; but --catch-up refuses both.
#pragma once

#include "apply/commands/status/status.hpp"
#include "common/base/error.hpp"

namespace synchpoint::apply {

// Adds the problems of the target and its sets to those that its sources have told.
void judge_health(Target& target, const StatusRequest& request, TargetStatus& status);

// For a command that has done its own work: logs the problems, and returns Failed if there are any.
ExitCode check_health(const StatusRequest& request);

// "synchpoint-apply VERB --target TARGET --set NAME", for a shell.
std::string set_command(std::string_view verb, const std::string& target_label,
                        const std::string& set_name);

}  // namespace synchpoint::apply
