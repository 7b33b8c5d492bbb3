// When a set is due. A turn lasts, through any number of blocks and runs, until the set has all
// that Capture had committed, or has reached its event's cap.
#pragma once

#include "apply/set/endpoints.hpp"

namespace synchpoint::apply {

// A row of ibmsnap_subs_event.
struct Event {
  Timestamp time;
  std::optional<Position> end_synchpoint;
  std::optional<Timestamp> end_of_period;

  bool is_capped() const { return end_synchpoint || end_of_period; }
};

struct Turn {
  std::optional<Event> event;
};

// Empty if the set is not due.
std::optional<Turn> due_turn(const Target& target, const SubscriptionSet& set);

// Whether the set runs only on events, and the latest of them keeps it short of the source.
bool is_held_at_a_cap(const Target& target, const SubscriptionSet& set);

// How far the turn takes the set, of all up to `captured`; without a turn it stays where it is.
// Empty while Capture has yet to read beyond the event's cap.
std::optional<Position> goal_of(Source& source, const std::optional<Turn>& turn,
                                const SubscriptionSet& set, Position captured);

}  // namespace synchpoint::apply
