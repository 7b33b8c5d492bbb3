// How far a set's turn takes it, and what ends that turn.
#pragma once

#include "apply/cycle/survey.hpp"

namespace synchpoint::apply {

// Empty while Capture has yet to read beyond the event's cap. Within the survey's snapshot.
std::optional<Position> goal_of(SetInHand& hand, const Survey& survey);

// Makes `next` end a scheduled set's turn, if it has reached its goal. Returns whether it does.
bool end_turn(const SetInHand& hand, SubscriptionSet& next);

// A refresh or an interval may have taken the set further than its event allows.
void warn_if_past_the_cap(SetInHand& hand, const Survey& survey, const SubscriptionSet& next,
                          Position goal);

}  // namespace synchpoint::apply
