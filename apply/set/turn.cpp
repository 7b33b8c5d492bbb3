#include "apply/set/turn.hpp"

#include <algorithm>
#include "common/base/ranges.hpp"

namespace synchpoint::apply {
namespace {

// Cron starts a job a little sooner or later each time, which must not cost a whole round.
constexpr std::chrono::seconds kSlack{5};

// Those that have come, oldest first. One with a period comes when that has ended too.
std::vector<Event> past_events(const Target& target, const std::string& name,
                               std::optional<Timestamp> after) {
  // SQLite compares times as text, in whatever spelling, so the query only narrows the choice.
  const RowBatch rows = ControlTables(target.store())
                            .query(
                                "SELECT event_time, end_synchpoint, end_of_period FROM "
                                "{subs_event} WHERE event_name = ? AND event_time > ?",
                                {name, after.value_or(Timestamp()) - std::chrono::days(1)});
  std::vector<Event> events = map_to(rows, [](Row row) {
    Fields fields(row);
    return Event{fields.time(), fields.optional(&Fields::position), fields.optional(&Fields::time)};
  });
  std::erase_if(events, [after](const Event& event) { return event.time <= after; });
  std::sort(events.begin(), events.end(), [](auto& a, auto& b) { return a.time < b.time; });
  events.erase(std::find_if(events.begin(), events.end(),
                            [now = current_time()](const Event& event) {
                              return event.time > now || event.end_of_period > now;
                            }),
               events.end());
  return events;
}

// The last position that the event lets the set reach, among those up to `captured`. Empty until
// Capture has read beyond the cap.
std::optional<Position> end_of(Source& source, const Event& event, Position from,
                               Position captured) {
  std::optional<Position> end;
  if (event.end_synchpoint <= captured) end = event.end_synchpoint;
  if (!event.end_of_period) return event.end_synchpoint ? end : captured;

  const Position limit = end.value_or(captured);
  if (const auto later = source.control->first_after(from, limit, *event.end_of_period))
    return later->previous();
  const std::vector<CaptureCommit> latest = source.control->commits_from(captured, 1);
  return !latest.empty() && latest.front().synchtime > *event.end_of_period ? limit : end;
}

}  // namespace

std::optional<Turn> due_turn(const Target& target, const SubscriptionSet& set) {
  const auto& [minutes, event_name] = set.timing;
  if (event_name) {
    // Events from before a set's first are not its business.
    const std::vector<Event> events = past_events(target, *event_name, set.last_event);
    if (!events.empty()) return Turn{set.last_event ? events.front() : events.back()};
  }
  const bool slept =
      minutes && (set.timing.is_continuous() || !set.last_success ||
                  current_time() + kSlack >= *set.last_success + std::chrono::minutes(*minutes));
  return slept ? std::optional(Turn()) : std::nullopt;
}

bool is_held_at_a_cap(const Target& target, const SubscriptionSet& set) {
  if (set.timing.sleep_minutes) return false;
  const std::vector<Event> events =
      past_events(target, set.timing.event_name.value(), std::nullopt);
  return !events.empty() && events.back().is_capped();
}

std::optional<Position> goal_of(Source& source, const std::optional<Turn>& turn,
                                const SubscriptionSet& set, Position captured) {
  const Position from = set.synchpoint.value_or(Position());
  if (!turn) return from;
  return turn->event ? end_of(source, *turn->event, from, captured) : captured;
}

}  // namespace synchpoint::apply
