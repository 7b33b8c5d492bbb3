#include "capture/run/catalog_follower.hpp"

namespace synchpoint::capture {
namespace {

constexpr Duration kMendInterval = std::chrono::seconds(2);

}  // namespace

std::vector<int> CatalogFollower::changed_registrations() {
  const Clock::time_point started = Clock::now();
  std::vector<int> changed = engine_.changed_registrations(cache_.registrations());
  check_time_ = Clock::now() - started;
  std::erase_if(changed, [this](int id) { return !next_attempt_[id].passed(); });
  return changed;
}

void CatalogFollower::follow(Batch& batch) {
  follow(batch, changed_registrations(),
         [this](const Registration& registration) { return engine_.inspect(registration); });
}

void CatalogFollower::follow(Batch& batch, const std::vector<int>& changed,
                             const Inspector& inspect) {
  if (changed.empty()) return;
  batch.write_rows();
  RegisterEditor& editor = batch.editor();
  std::map<int, TableName> new_names;
  for (const int id : changed) {
    Registration& registration = editor.registrations().at(id);
    try {
      const Inspection inspection = inspect(registration);
      editor.follow(registration, inspection);
      if (inspection.shape && inspection.shape->name != registration.source)
        new_names[id] = inspection.shape->name;
    } catch (const Failure& error) {
      editor.set_state(registration, RegistrationState::Stopped, error.what());
      next_attempt_[id] = Deadline(kMendInterval);
    }
  }
  editor.rename(new_names);
  cache_.index_tables();
}

}  // namespace synchpoint::capture
