#include "apply/commands/finish/standstill.hpp"

#include "apply/read/source_state.hpp"

namespace synchpoint::apply {

bool Standstill::look(Source& source, const std::vector<Member>& members, Duration wait) {
  const Timestamp now = current_time();
  await_tracer(source, source.control->send_tracer(), wait);
  source.control->gather_changes();
  const Transaction snapshot(source.store(), Access::Snapshot);
  SourceState state = read_source_state(source, {});
  std::string marks;
  Position newest;
  for (const Member& member : members) {
    const Registration* table = state.registration_of(member);
    if (table == nullptr) continue;
    const Position position =
        std::max({table->cd_new_synchpoint, table->cascade_synchpoint, table->reload_synchpoint})
            .value_or(Position());
    newest = std::max(newest, position);
    marks += fmt::format("{} {} {},", table->id, table->shape_level, position.value);
  }
  const Timestamp before = std::exchange(last_look_, now);
  if (std::exchange(state_, marks) == marks) return false;
  is_quiet_at_ = Deadline(quiet_);
  // The source's clock may differ from ours.
  last_write_ = std::clamp(source.control->commit_time(newest).value_or(before),
                           std::min(before, now), std::max(now, current_time()));
  return true;
}

Duration Standstill::outage() const {
  return std::chrono::duration_cast<Duration>(current_time() - last_write_);
}

void Standstill::begin_again() {
  is_quiet_at_ = Deadline(quiet_);
  last_write_ = current_time();
}

}  // namespace synchpoint::apply
