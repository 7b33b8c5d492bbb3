#include "common/source/change_store.hpp"

#include "common/control/control_tables.hpp"
#include "common/db/dialect.hpp"

namespace synchpoint::capture {

Position PruneBounds::of(const Registration& registration) const {
  const auto held = applied.find(registration.source);
  const Position bound =
      held == applied.end() ? captured : std::min(captured, std::max(held->second, expired));
  const auto floor = kept.find(registration.source);
  return floor == kept.end() ? bound : std::min(bound, floor->second);
}

Position PruneBounds::of_units() const {
  Position least = captured;
  for (const auto& [id, registration] : registrations) {
    const Position bound = of(registration);
    if (registration.cd_new_synchpoint > bound) least = std::min(least, bound);
  }
  return least;
}

std::unique_ptr<ChangeStore> change_store(Connection& source) {
  return source.dialect().packs_changes() ? pack_store(source) : row_store(source);
}

void note_pruned(Connection& source, int registration_id, Position last) {
  ControlTables(source).execute(
      "UPDATE {register} SET cd_old_synchpoint = ? WHERE registration_id = ? "
      "AND (cd_old_synchpoint IS NULL OR cd_old_synchpoint < ?)",
      {last, registration_id, last});
}

}  // namespace synchpoint::capture
