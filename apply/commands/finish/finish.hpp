// `finish` gives a set's copies the rest of their sources' schemas, and tells what it could not.
#pragma once

#include "apply/commands/run/run.hpp"
#include "apply/schema/report.hpp"

namespace synchpoint::apply {

// With `print_sql` it changes nothing, and prints a script. It fails too if the set is not
// healthy. `waived` names what the user can do without.
ExitCode finish(const RunRequest& run, const SetChoice& choice, bool print_sql,
                const Strings& waived);

// For a set with --whole-schema: how its target's differs from its source's.
Strings look_for_drift(const SetChoice& choice);

// Its parts, for `cutover`. This one prints each step.
SchemaReport finish_schema(const SetChoice& choice, Occasion occasion);
void print_lists(const SchemaReport& report);

}  // namespace synchpoint::apply
