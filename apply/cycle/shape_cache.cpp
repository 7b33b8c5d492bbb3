#include "apply/cycle/shape_cache.hpp"

#include "apply/member/target_ddl.hpp"
#include "common/ranges.hpp"

namespace synchpoint::apply {

void ShapeCache::complete(Source& source, Registration& registration) {
  if (!registration.columns.empty()) return;
  auto& [level, columns] = columns_[registration.id];
  // A retired column's last position may move without a change of shape.
  if (level != registration.shape_level || any_of(columns, &RegisteredColumn::retired)) {
    columns = read_columns(*source.connection, registration.id);
    level = registration.shape_level;
  }
  registration.columns = columns;
}

void ShapeCache::nudge_capture(Source& source) {
  if (!next_nudge_.passed()) return;
  next_nudge_ = Deadline(std::chrono::seconds(1));
  const TracerState last = last_nudge_ ? source.control->tracer(*last_nudge_) : TracerState();
  if (!last.exists || last.position) last_nudge_ = source.control->send_tracer();
}

std::optional<Position> ShapeCache::final_position(SetInHand& hand) {
  if (!hand.set.load_tracer || !any_of(hand.members, &Member::has_stage)) return std::nullopt;
  if (std::exchange(tracer_, hand.set.load_tracer) == hand.set.load_tracer) return final_position_;
  std::vector<TableName> tables;
  for (const Member& member : hand.members) {
    if (!member.is_set_aside() && (member.load_snapshot || member.has_stage())) {
      for (TableName& table : member.source_tables()) tables.push_back(std::move(table));
    }
  }
  final_position_.reset();
  if (!hand.source.control->tracer(*tracer_).position)
    final_position_ = hand.source.final_position(tables);
  return final_position_;
}

const TableShape& ShapeCache::target_table(Target& target, const Member& member) {
  constexpr Duration kLifetime = std::chrono::seconds(2);
  TargetEntry& entry = tables_[member.id()];
  if (entry.expiry.passed() || entry.shape_level != member.shape_level ||
      entry.load_synchpoint != member.load_synchpoint) {
    entry = {require_target_table(target, member.target), member.shape_level,
             member.load_synchpoint, Deadline(kLifetime)};
  }
  return entry.shape;
}

}  // namespace synchpoint::apply
