#pragma once

#include "apply/compare/pending.hpp"
#include "apply/cycle/survey.hpp"
#include "apply/refresh/job.hpp"

namespace synchpoint::apply {

// The changes that a snapshot of the source saw and a set had yet to apply. It has a connection of
// its own, whose snapshot keeps them readable while Apply and pruning go on.
class InFlight {
 public:
  // After the snapshot was taken. If Capture is running, this waits for its answer.
  InFlight(const Address& source, SubscriptionSet set, const std::vector<TableName>& tables,
           std::string snapshot, Duration wait);

  // Throws TryLater if Capture does not answer, or if the changes are not all there. It waits
  // for that answer only once.
  std::unique_ptr<PendingChanges> changes_of(const Job& job);

 private:
  void open(Position end);

  Source source_;
  SubscriptionSet set_;
  std::string snapshot_;
  Duration wait_;
  std::string tracer_;
  std::optional<Transaction> transaction_;
  Survey survey_;
  Position end_;
};

// Returns the tracer's position. Throws TryLater once Capture has made no progress for `wait`.
Position await_tracer(Source& source, const std::string& tracer, Duration wait);

}  // namespace synchpoint::apply
