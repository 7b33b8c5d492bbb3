// Takes the steps of name_plan.hpp, by which each member stays with the name that was asked for.
#pragma once

#include "apply/read/source_state.hpp"
#include "apply/set/locked_set.hpp"

namespace synchpoint::apply {

enum class NameOutcome {
  Settled,
  Changed,    // the set's members must be read again
  Postponed,  // a history has yet to take the changes of the table that it is to leave
};

// With `has_caught_up` the set has all that `state` shows, and nothing is postponed.
NameOutcome follow_names(Source& source, LockedSet& set, const SourceState& state,
                         bool has_caught_up = false);

}  // namespace synchpoint::apply
