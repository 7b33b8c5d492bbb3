#include "apply/cycle/set_memory.hpp"

#include "common/ranges.hpp"

namespace synchpoint::apply {

void Nudger::nudge(Source& source) {
  if (!next_.passed()) return;
  next_ = Deadline(std::chrono::seconds(1));
  const TracerState last = last_tracer_ ? source.control->tracer(*last_tracer_) : TracerState();
  if (!last.exists || last.position) last_tracer_ = source.control->send_tracer();
}

std::optional<Position> FinalPosition::of(SetInHand& hand) {
  if (!hand.set.load_tracer || !any_of(hand.members, &Member::has_stage)) return std::nullopt;
  if (std::exchange(tracer_, hand.set.load_tracer) == hand.set.load_tracer) return position_;
  std::vector<TableName> tables;
  for (const Member& member : hand.members) {
    if (!member.is_set_aside() && (member.load_snapshot || member.has_stage())) {
      for (TableName& table : member.source_tables()) tables.push_back(std::move(table));
    }
  }
  position_.reset();
  if (!hand.source.control->tracer(*tracer_).position)
    position_ = hand.source.final_position(tables);
  return position_;
}

}  // namespace synchpoint::apply
