#pragma once

#include "capture/run/batch.hpp"

namespace synchpoint::capture {

// Keeps registrations and CD tables in step with the source's catalogue. Where the log shows no
// DDL, this runs before every commit: progress is never published past a change that went unseen.
class CatalogFollower {
 public:
  CatalogFollower(LogEngine& engine, RegisterCache& cache) : engine_(engine), cache_(cache) {}

  // The registrations that follow() would look at.
  std::vector<int> changed_registrations();
  // How long that took when it was last asked.
  Clock::duration check_time() const { return check_time_; }
  // If a table has changed, the register's destinations are no longer valid afterwards.
  void follow(Batch& batch);

  // The same for changes that the log has shown.
  void follow(Batch& batch, const std::vector<int>& changed, const Inspector& inspect);

 private:
  LogEngine& engine_;
  RegisterCache& cache_;
  Clock::duration check_time_{};
  std::map<int, Deadline> next_attempt_;  // for those that could not be repaired
};

}  // namespace synchpoint::capture
