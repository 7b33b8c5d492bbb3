#pragma once

#include <unordered_set>

#include "apply/replica/link.hpp"

namespace synchpoint::apply {

// The rows of a set's replicas that may rightly differ from the master's: those with changes that
// are yet to be uploaded, and those that are unsettled.
class KeysInMotion {
 public:
  // Under the set's lock, and after the replica's snapshot was taken.
  KeysInMotion(Source& master, LockedSet set, SourceState& state, Duration wait);

  // Throws TryLater if that cannot be told, since the replica's Capture is behind.
  bool hold(const Member& member, Row row) const;

 private:
  void read_pending(const LockedSet& set);

  ReplicaLink link_;
  std::map<MemberId, std::shared_ptr<ReplicaTable>> tables_;
  std::unordered_set<Digest> keys_;
  std::optional<std::string> unknown_;  // why
};

}  // namespace synchpoint::apply
