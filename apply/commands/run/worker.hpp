#pragma once

#include "apply/cycle/cycle.hpp"
#include "apply/replica/link.hpp"

namespace synchpoint::apply {

// Runs cycles, one at a time, on connections that it opens as needed and drops after a failure.
class Worker {
 public:
  // `source` takes the place of the address that each set remembers.
  Worker(Address target, std::optional<Address> source)
      : target_address_(std::move(target)), source_address_(std::move(source)) {}

  Source& source_of(const SubscriptionSet& set);
  ReplicaLink& link_of(const SubscriptionSet& set);
  CycleResult run_cycle(const SubscriptionSet& set, CycleOptions options);
  // For a set with --whole-schema that is current. Returns whether it has changed anything, or
  // nothing if another program holds the set.
  std::optional<bool> follow_schema(const SubscriptionSet& set);
  // After an error nothing is known of the state of the set's connections.
  void disconnect(const SubscriptionSet& set);

 private:
  // Under the set's lock, on the rows that it has then.
  std::optional<bool> with_set(const SubscriptionSet& set,
                               const std::function<bool(Source&, LockedSet&)>& work);

  Address target_address_;
  std::optional<Address> source_address_;
  std::unique_ptr<Target> target_;
  std::map<std::pair<std::string, SourceUse>, std::unique_ptr<Source>>
      sources_;                                                // by remembered address
  std::map<std::string, SetMemory> memories_;                  // by set
  std::map<std::string, std::unique_ptr<ReplicaLink>> links_;  // likewise; they refer to target_
  // Likewise: the last error for which the way was cleared, and how often running.
  std::map<std::string, std::pair<std::string, int>> clearings_;
};

// Records in the set's row, and with `add_to_trail` in the trail, that a cycle has failed.
// Returns false if the target would not take that either.
bool record_failure(Target& target, const SubscriptionSet& set, const Error& error,
                    bool add_to_trail);

// Runs a set's work. Whatever else it throws becomes an Error, which fails that set alone.
void as_errors(const std::function<void()>& work);

}  // namespace synchpoint::apply
