#include "apply/commands/run/trace.hpp"

#include <list>

namespace synchpoint::apply {
namespace {

constexpr Duration kShortestLook{2};
constexpr Duration kLongestLook{200};

// One for each source.
struct Tracer {
  std::pair<std::string, SourceUse> origin;
  Source source;
  std::string token;
  Clock::time_point sent;
  std::optional<Position> position;
  std::optional<double> captured;

  double seconds() const {
    return std::chrono::duration<double>(std::chrono::round<Duration>(Clock::now() - sent)).count();
  }
};

std::vector<SubscriptionSet> traced_sets(const Target& target, const RunRequest& request) {
  target.require_control_tables();
  std::vector<SubscriptionSet> sets =
      request.set ? std::vector{target.control.require_set(*request.set)} : target.control.sets();
  std::erase_if(sets, [&request](const SubscriptionSet& set) {
    return !set.active || !set.has_captured_member ||
           request.qualifier.value_or(set.qualifier) != set.qualifier;
  });
  if (!sets.empty()) return sets;
  throw UsageError(
      "{} has no such set to trace: it must be active, and have a member that is not refresh-only",
      request.target.label());
}

}  // namespace

std::vector<Trace> trace(const RunRequest& request) {
  const Target target(request.target);
  std::list<Tracer> tracers;
  std::vector<Trace> traces;
  std::vector<const Tracer*> followed;
  for (const SubscriptionSet& set : traced_sets(target, request)) {
    const std::pair origin{set.source_address, source_use(set)};
    const Tracer* tracer = find_by(tracers, &Tracer::origin, origin);
    if (tracer == nullptr)
      tracer = &tracers.emplace_back(Tracer{origin, Source(set, request.source)});
    if (tracer->source.control->progress().source_id != set.source_id)
      throw UsageError("{} is not the source of set {}",
                       tracer->source.connection->address().label(), set.name);
    traces.push_back({set.name});
    followed.push_back(tracer);
  }
  for (Tracer& tracer : tracers) {
    tracer.token = tracer.source.control->send_tracer();
    tracer.sent = Clock::now();
  }

  const Clock::time_point started = Clock::now();
  for (const Deadline limit(request.wait);;) {
    for (Tracer& tracer : tracers) {
      if (tracer.position) continue;
      tracer.position = tracer.source.control->tracer(tracer.token).position;
      if (tracer.position) tracer.captured = tracer.seconds();
    }
    const std::vector<SubscriptionSet> sets = target.control.sets();
    for (size_t index = 0; index < traces.size(); ++index) {
      const Tracer& tracer = *followed[index];
      const SubscriptionSet* set = find_by(sets, &SubscriptionSet::name, traces[index].set_name);
      traces[index].to_cd_table = tracer.captured;
      if (!traces[index].to_target && tracer.position && set != nullptr &&
          set->has_reached(*tracer.position))
        traces[index].to_target = tracer.seconds();
    }
    if (limit.passed() || !any_of(traces, [](const Trace& each) { return !each.to_target; }))
      return traces;
    pause_for(std::clamp(std::chrono::ceil<Duration>(Clock::now() - started) / 50, kShortestLook,
                         kLongestLook));
  }
}

}  // namespace synchpoint::apply
