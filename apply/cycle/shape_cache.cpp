#include "apply/cycle/shape_cache.hpp"

#include "apply/mapping/target_tables.hpp"
#include "common/base/ranges.hpp"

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
