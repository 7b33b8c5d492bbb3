#include "common/source/register_editor.hpp"

#include "common/control/control_tables.hpp"
#include "common/source/cd_layout.hpp"
#include "common/source/restart.hpp"
#include "common/source/row_detail.hpp"

namespace synchpoint::capture {

void RegisterEditor::require_reload(Registration& registration, const std::string& reason,
                                    const std::vector<RowScope>& scopes) {
  // Later than any copy's position, and no later than any position of this batch.
  const Position first = committed_.next();
  if (!advanced()) take_position();
  registration.reload_scopes.add(first, scopes, registration.reload_synchpoint);
  note_changed(registration);
  if (std::exchange(registration.reload_synchpoint, first) == first) return;
  const bool news = registration.state == RegistrationState::Active;
  if (std::exchange(registration.reload_reason, reason) != reason && news) {
    trace(source_, log::Level::Warning,
          fmt::format("{}: {}, so its targets need a refresh", to_string(registration.source),
                      reason));
  }
}

void RegisterEditor::note_gap(Registration& registration, const std::string& reason) {
  if (gap_position_ != position_) gap_position_ = take_position();
  registration.gap_synchpoint = position_;
  registration.gap_reason = reason;
  note_changed(registration);
}

void RegisterEditor::set_state(Registration& registration, RegistrationState state,
                               const std::string& why) {
  if (registration.state == state && registration.state_info == why) return;
  registration.state = state;
  registration.state_info = why;
  note_changed(registration);
  trace(source_, state == RegistrationState::Stopped ? log::Level::Error : log::Level::Warning,
        fmt::format("{}: {}", to_string(registration.source), why));
}

void RegisterEditor::alter_cd_table(const Registration& before, Registration& after,
                                    const Strings& statements) {
  try {
    change_store(source_)->alter_table(engine_, before, after, statements);
  } catch (const DatabaseError& error) {
    if (error.transient()) throw;
    throw BrokenRegistration(before, error);
  }
}

void RegisterEditor::begin_before_images(Registration& registration) {
  if (registration.identified_by_whole_row()) return;  // it has always had them
  Registration widened = registration;
  alter_cd_table(registration, widened, add_before_images(engine_, widened));
  registration = std::move(widened);
  registration.omissions.before_images = registration.cd_new_synchpoint;
  ++registration.shape_level;
  save_columns(source_, registration);
  trace(source_, log::Level::Info,
        "capturing the before images of " + to_string(registration.source));
}

std::vector<Registration*> RegisterEditor::follow_members() {
  std::map<TableName, RowDetail> wanted = wanted_details(source_);
  std::vector<Registration*> reshaped;
  for (auto& [id, registration] : registrations_) {
    const RowDetail detail = wanted[registration.source];
    if (detail == registration.row_detail || registration.state == RegistrationState::Stopped)
      continue;
    const bool had_images = registration.has_before_images();
    if (detail == RowDetail::BeforeImages && !had_images) begin_before_images(registration);
    registration.row_detail = detail;
    note_changed(registration);
    if (registration.has_before_images() != had_images) reshaped.push_back(&registration);
  }
  return reshaped;
}

std::optional<std::string> RegisterEditor::follow_columns(Registration& registration,
                                                          const Inspection& inspection) {
  Registration evolved = registration;
  const Evolution evolution = evolve(engine_, evolved, inspection.shape.value(), position_);
  alter_cd_table(registration, evolved, evolution.statements);
  registration = std::move(evolved);
  if (!evolution.changes.empty()) {
    save_columns(source_, registration);
    trace(source_, log::Level::Info,
          fmt::format("{}: {}", to_string(registration.source), join(evolution.changes, "; ")));
  }
  if (!evolution.changes.empty() || inspection.types_changed) ++registration.shape_level;
  return evolution.doubt;
}

void RegisterEditor::follow(Registration& registration, const Inspection& inspection) {
  // The log may still hold changes from before the drop, and those are captured.
  if (!inspection.shape)
    return set_state(registration, RegistrationState::Dropped, "the table was dropped");
  const std::optional<std::string> doubt = follow_columns(registration, inspection);

  std::optional<std::string> unlogged = inspection.unlogged_change;
  const bool was_dropped = registration.state == RegistrationState::Dropped;
  if (was_dropped || registration.state == RegistrationState::Stopped) {
    const bool never_started = was_dropped && !registration.cd_old_synchpoint;
    registration.state = never_started ? RegistrationState::Inactive : RegistrationState::Active;
    registration.state_info.reset();
    unlogged = was_dropped ? "its table was dropped and made again" : "its capture had stopped";
    note_gap(registration, *unlogged);
  }
  if (inspection.missed_changes) note_gap(registration, *inspection.missed_changes);
  if (unlogged) registration.writer_horizon = engine_.writer_horizon();
  const bool is_confined = !doubt && unlogged == inspection.unlogged_change;
  if (const auto& reason = doubt ? doubt : unlogged)
    require_reload(registration, *reason,
                   is_confined ? inspection.scopes : std::vector<RowScope>());
  if (inspection.detail_obstacle && inspection.detail_obstacle != registration.detail_obstacle)
    trace(source_, log::Level::Warning, *inspection.detail_obstacle);
  registration.detail_obstacle = inspection.detail_obstacle;
  registration.detail_is_refused = inspection.detail_is_refused;
  registration.fingerprint = inspection.fingerprint;
  note_changed(registration);
}

std::map<int, TableName> with_displaced(const Registrations& all,
                                        std::map<int, TableName> new_names) {
  std::erase_if(new_names, [&all](const auto& entry) {
    return !all.contains(entry.first) || all.at(entry.first).source == entry.second;
  });
  std::map<int, TableName> moves = new_names;
  for (const auto& [id, name] : new_names) {
    if (const Registration* holder = find_registration(all, name))
      moves.try_emplace(holder->id, holder->displaced_name());
  }
  return moves;
}

void RegisterEditor::rename(const std::map<int, TableName>& new_names) {
  Registrations& all = registrations_;
  const std::map<int, TableName> moves = with_displaced(all, new_names);
  const auto store_name = [this](int id, const TableName& name) {
    ControlTables(source_).update("register",
                                  {{"source_owner", name.schema},
                                   {"source_table", name.table},
                                   {"rename_synchpoint", committed_.next()}},
                                  {{"registration_id", id}});
  };
  // Members are found before any is moved, since two tables may have swapped names.
  const ControlTables control(source_);
  std::map<int, RowBatch> members;
  for (const auto& [id, name] : moves) {
    const TableName& old = all.at(id).source;
    members[id] = control.select("pruncntl", "map_id",
                                 {{"source_owner", old.schema}, {"source_table", old.table}});
    // Most engines check that names are unique row by row.
    store_name(id, {"ibmsnap_renaming", std::to_string(id)});
  }
  for (const auto& [id, name] : moves) {
    Registration& registration = all.at(id);
    trace(source_, log::Level::Info,
          fmt::format("{} is now {}", to_string(registration.source), to_string(name)));
    for (const Row member : members[id]) {
      control.update("pruncntl", {{"source_owner", name.schema}, {"source_table", name.table}},
                     {{"map_id", member[0]}});
    }
    store_name(id, name);
    registration.rename(name);
    note_changed(registration);
  }
}

bool RegisterEditor::save() {
  for (const int id : changed_) save_registration(source_, registrations_.at(id));
  return !std::exchange(changed_, {}).empty();
}

}  // namespace synchpoint::capture
