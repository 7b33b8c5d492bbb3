#pragma once

#include <future>
#include <list>
#include "apply/commands/run/run.hpp"
#include "apply/commands/run/worker.hpp"

namespace synchpoint::apply {

// A daemon's long work, on threads and connections of its own, so that other sets keep mirroring.
// Only the daemon's thread calls it. Destruction waits for the work, which a stop signal cuts
// short.
class Background {
 public:
  struct Cycle {
    SubscriptionSet set;
    Clock::time_point started;
    std::future<CycleResult> result;  // throws what the cycle threw
  };

  explicit Background(const RunRequest& request) : request_(request) {}

  bool runs_cycle_of(const std::string& set_name) const;
  // Returns false while too many are under way.
  bool try_cycle(const SubscriptionSet& set, const CycleOptions& options);
  std::vector<Cycle> take_ended_cycles();

  // One runs at a time.
  bool may_validate() const;
  void start_validation(const std::string& set_name);

 private:
  struct Lane {
    Worker worker;
    Deadline kept_until;         // once idle; a set that waits for Capture soon comes back
    std::optional<Cycle> cycle;  // last, since destroying it waits for the thread
  };

  const RunRequest& request_;
  std::list<Lane> lanes_;
  std::future<void> validation_;
};

}  // namespace synchpoint::apply
