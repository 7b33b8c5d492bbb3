#include "capture/run/catalog_follower.hpp"

#include "capture/cd_layout.hpp"
#include "capture/register_store.hpp"
#include "common/control/control_tables.hpp"

namespace synchpoint::capture {
namespace {

constexpr Duration kMendInterval = std::chrono::seconds(2);

}  // namespace

std::vector<int> CatalogFollower::changed_registrations() {
  const Clock::time_point started = Clock::now();
  std::vector<int> changed = engine_.changed_registrations(registry_.registrations());
  check_time_ = Clock::now() - started;
  std::erase_if(changed, [this](int id) { return !next_attempt_[id].passed(); });
  return changed;
}

void CatalogFollower::follow(Batch& batch) {
  Registrations& all = registry_.registrations();
  const std::vector<int> changed = changed_registrations();
  if (changed.empty()) return;

  batch.write_rows();
  std::map<int, TableName> new_names;
  for (const int id : changed) {
    const TableName name = follow_table(batch, all.at(id));
    if (name != all.at(id).source) new_names[id] = name;
  }
  rename(new_names);
  registry_.index_tables();
}

void CatalogFollower::set_state(Registration& registration, RegistrationState state,
                                const std::string& why) {
  if (registration.state == state && registration.state_info == why) return;
  registration.state = state;
  registration.state_info = why;
  registry_.note_changed(registration);
  trace(source_, state == RegistrationState::Stopped ? log::Level::Error : log::Level::Warning,
        fmt::format("{}: {}", to_string(registration.source), why));
}

TableName CatalogFollower::follow_table(Batch& batch, Registration& registration) {
  try {
    const Inspection inspection = engine_.inspect(registration);
    if (inspection.shape) {
      follow_shape(batch, registration, inspection);
      return inspection.shape->name;
    }
    // The log may still hold changes from before the drop, and those are captured.
    set_state(registration, RegistrationState::Dropped, "the table was dropped");
  } catch (const Failure& error) {
    set_state(registration, RegistrationState::Stopped, error.what());
    next_attempt_[registration.id] = Deadline(kMendInterval);
  }
  return registration.source;
}

void CatalogFollower::follow_shape(Batch& batch, Registration& registration,
                                   const Inspection& inspection) {
  Registration evolved = registration;
  const Evolution evolution = evolve(engine_, evolved, *inspection.shape, batch.position());
  try {
    Savepoint savepoint(source_);
    for (const std::string& statement : evolution.statements) source_.execute(statement);
    savepoint.keep();
  } catch (const DatabaseError& error) {
    if (error.transient()) throw;
    throw BrokenRegistration(registration, error);
  }
  registration = std::move(evolved);
  if (!evolution.changes.empty()) {
    save_columns(source_, registration);
    trace(source_, log::Level::Info,
          fmt::format("{}: {}", to_string(registration.source), join(evolution.changes, "; ")));
  }
  if (!evolution.changes.empty() || inspection.types_changed) ++registration.shape_level;

  std::optional<std::string> unlogged = inspection.unlogged_change;
  if (registration.state == RegistrationState::Stopped) {
    registration.state = RegistrationState::Active;
    registration.state_info.reset();
    unlogged = "its capture had stopped";
    batch.note_gap(registration, *unlogged);
  }
  if (inspection.missed_changes) batch.note_gap(registration, *inspection.missed_changes);
  if (unlogged) registration.writer_horizon = engine_.writer_horizon();
  if (const auto& reason = evolution.doubt ? evolution.doubt : unlogged)
    batch.require_reload(registration, *reason);
  registration.fingerprint = inspection.fingerprint;
  registry_.note_changed(registration);
}

void CatalogFollower::rename(const std::map<int, TableName>& new_names) {
  Registrations& all = registry_.registrations();
  std::map<int, TableName> moves = new_names;
  for (const auto& [id, name] : new_names) {
    const Registration* holder = find_registration(all, name);
    if (holder == nullptr || moves.contains(holder->id)) continue;
    moves[holder->id] = {name.schema, fmt::format("{} (former {})", name.table, holder->id)};
  }
  // Members are found before any is moved, since two tables may have swapped names.
  const ControlTables control(source_);
  std::map<int, RowBatch> members;
  for (const auto& [id, name] : moves) {
    const TableName& old = all.at(id).source;
    members[id] = control.select("pruncntl", "map_id",
                                 {{"source_owner", old.schema}, {"source_table", old.table}});
  }
  for (const auto& [id, name] : moves) {
    Registration& registration = all.at(id);
    trace(source_, log::Level::Info,
          fmt::format("{} is now {}", to_string(registration.source), to_string(name)));
    for (const Row member : members[id]) {
      control.update("pruncntl", {{"source_owner", name.schema}, {"source_table", name.table}},
                     {{"map_id", member[0]}});
    }
    registration.source = name;
    ++registration.shape_level;
    registry_.note_changed(registration);
  }
}

}  // namespace synchpoint::capture
