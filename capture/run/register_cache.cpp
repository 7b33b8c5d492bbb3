#include "capture/run/register_cache.hpp"

#include "common/control/control_tables.hpp"

namespace synchpoint::capture {

void RegisterCache::load() {
  fed_.clear();

  registrations_ = read_whole_register(source_);
  index_tables();
}

void RegisterCache::index_tables() {
  ++version_;
  destinations_.clear();
  tables_.clear();
  waiting_bytes_ = 0;
  for (auto& [id, registration] : registrations_) {
    CapturedTable& table =
        tables_.emplace(id, CapturedTable(registration, engine_.cd_binding())).first->second;
    const int64_t own_id = engine_.table_id(registration);
    for (const int64_t log_id : engine_.log_ids(registration)) {
      destinations_[log_id].push_back({&table, log_id != own_id});
    }
  }
}

std::span<RegisterCache::Destination> RegisterCache::destinations(int64_t log_id) {
  const auto found = destinations_.find(log_id);
  if (found == destinations_.end()) return {};
  return found->second;
}

void RegisterCache::note_rows_added(CapturedTable& table, size_t bytes) {
  fed_.insert(table.registration().id);
  waiting_bytes_ += bytes;
}

size_t RegisterCache::write_rows() {
  size_t written = 0;
  for (const int id : fed_) {
    CapturedTable& table = tables_.at(id);
    try {
      written += table.write(source_);
    } catch (const DatabaseError& error) {
      if (error.transient()) throw;
      throw BrokenRegistration(table.registration(), error);
    }
    if (table.take_columns_changed()) save_columns(source_, table.registration());
  }
  waiting_bytes_ = 0;
  return written;
}

void RegisterCache::write_register() {
  if (fed_.empty()) return;
  const std::string cases = join(fed_, " ", [this](int id) {
    const Position newest = registrations_.at(id).cd_new_synchpoint.value_or(Position());
    return fmt::format("WHEN {} THEN {}", id, newest.value);
  });
  ControlTables(source_).execute(
      fmt::format("UPDATE {{register}} SET cd_new_synchpoint = CASE registration_id {} END "
                  "WHERE registration_id IN ({})",
                  cases, join(fed_, ", ", [](int id) { return std::to_string(id); })));
  fed_.clear();
}

}  // namespace synchpoint::capture
