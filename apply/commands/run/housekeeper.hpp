#pragma once

#include "apply/set/endpoints.hpp"
#include "common/status/presence.hpp"

namespace synchpoint::apply {

// What the Apply that holds a qualifier does besides its cycles. Its failures are only logged,
// since replication goes on without it.
class Housekeeper {
 public:
  // `target` must outlive it.
  Housekeeper(Target& target, std::string qualifier)
      : target_(target), qualifier_(std::move(qualifier)) {}

  // Once in each monitor_interval: reports, sums up the trail, and deletes what is old.
  void tend(RunMode mode);
  // As often for each set: reports to its source. Throws if that is locked or away.
  void tend(const SubscriptionSet& set, Source& source);

  // Tells a daemon that was stopped from one that has died.
  void sign_off();

 private:
  void report(RunMode mode);
  void trim();

  Target& target_;
  std::string qualifier_;
  std::chrono::seconds interval_{60};
  Deadline next_;
  std::map<std::string, Deadline> next_of_set_;
};

}  // namespace synchpoint::apply
