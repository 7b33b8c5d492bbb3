#include "apply/cycle/turn_end.hpp"

#include "common/log.hpp"
#include "common/ranges.hpp"

namespace synchpoint::apply {

std::optional<Position> goal_of(SetInHand& hand, const Survey& survey) {
  const Position from = hand.set.synchpoint.value_or(Position());
  if (!hand.turn) return from;
  if (!hand.turn->event) return survey.progress.synchpoint;
  return end_of(hand.source, *hand.turn->event, from, survey.progress.synchpoint);
}

bool end_turn(const SetInHand& hand, SubscriptionSet& next) {
  if (!hand.turn || hand.set.timing.is_continuous() || next.status != SetStatus::Succeeded)
    return false;
  next.last_success = hand.trail.started;
  if (hand.turn->event) next.last_event = hand.turn->event->time;
  return true;
}

void warn_if_past_the_cap(SetInHand& hand, const Survey& survey, const SubscriptionSet& next,
                          Position goal) {
  if (!hand.turn || !hand.turn->event || next.status != SetStatus::Succeeded) return;
  const Event& event = *hand.turn->event;
  // A copy holds what its snapshot saw, which may be all that came before its tracer.
  const bool copied_later =
      (!survey.tracer.position || *survey.tracer.position > goal) &&
      any_of(hand.members, [](const Member& member) { return member.load_snapshot.has_value(); });
  const bool went_further =
      next.synchpoint > goal || (event.end_of_period && hand.set.synchtime > event.end_of_period);
  if (!event.is_capped() || (!copied_later && !went_further)) return;
  hand.trail.message = fmt::format("it {} past the cap of its event of {}",
                                   went_further ? "is" : "was refreshed so late that it may be",
                                   to_string(event.time));
  log::warning("set {}: {}", hand.set.name, *hand.trail.message);
}

}  // namespace synchpoint::apply
