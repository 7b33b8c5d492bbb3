// Takes the steps of name_plan.hpp, by which each member stays with the name that was asked for.
#pragma once

#include "apply/cycle/survey.hpp"

namespace synchpoint::apply {

enum class NameOutcome {
  Settled,
  Changed,    // the hand is out of date
  Postponed,  // a history has yet to take the changes of the table that it is to leave
};

// With `has_caught_up` the set has all that the survey shows, and nothing is postponed.
NameOutcome follow_names(SetInHand& hand, const Survey& survey, bool has_caught_up = false);

}  // namespace synchpoint::apply
