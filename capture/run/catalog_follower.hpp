#pragma once

#include "capture/run/batch.hpp"

namespace synchpoint::capture {

// Keeps registrations and CD tables in step with the source's catalogue. The log shows no DDL, so
// this runs before every commit: progress is never published past a change that went unseen.
class CatalogFollower {
 public:
  CatalogFollower(Connection& source, SourceEngine& engine, Registry& registry)
      : source_(source), engine_(engine), registry_(registry) {}

  // The registrations that follow() would look at.
  std::vector<int> changed_registrations();
  // How long that took when it was last asked.
  Clock::duration check_time() const { return check_time_; }
  // If a table has changed, the registry's destinations are no longer valid afterwards.
  void follow(Batch& batch);

 private:
  // Returns the table's present name.
  TableName follow_table(Batch& batch, Registration& registration);
  void follow_shape(Batch& batch, Registration& registration, const Inspection& inspection);
  void set_state(Registration& registration, RegistrationState state, const std::string& why);
  void rename(const std::map<int, TableName>& new_names);

  Connection& source_;
  SourceEngine& engine_;
  Registry& registry_;
  Clock::duration check_time_{};
  std::map<int, Deadline> next_attempt_;  // for those that could not be mended
};

}  // namespace synchpoint::capture
