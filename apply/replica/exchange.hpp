// The cycle of a set with replicas.
//
//   1. Upload. One transaction at the master locks the set's row of ibmsnap_uploads, judges a block
//      of the replica's changes, and commits the accepted rows, the conflicts and the new position.
//      A row that the replica now has wrong is noted with them, in ibmsnap_unsettled. Only then are
//      the verdicts and the prune point written at the replica; after a crash they are read back.
//   2. Correction. Unsettled rows get the values that the master has now.
//   3. Download: an ordinary cycle. It skips what this replica uploaded, and overwrites only rows
//      that are as the master's changes expect. Any other row that differs, even from the replica's
//      own upload, becomes unsettled.
//   4. While rows are unsettled, 1 and 2 again.
//
// Apply marks its own transactions at both ends with the set's origin, so none comes back.
//
// Whatever is written at the replica is in its CD tables, and so is judged sooner or later. If a
// refresh has overwritten it by then and the master accepts it, 3 finds the row wrong and 2 repairs
// it.
#pragma once

#include "apply/replica/link.hpp"

namespace synchpoint::apply {

// What is left of the unsettled rows.
struct Settlement {
  int64_t waiting = 0;  // for the replica's Capture
  int64_t blocked = 0;
  std::string obstacle;
  std::optional<Wait> wait;  // why it did not get through them all
};

// Gives the replica's unsettled rows the values that the master has now. A row is overwritten only
// once the master has seen the write that made it: it is as the last uploaded change left it, or as
// it was before a tracer that the uploads have passed.
Settlement correct_replica(ReplicaLink& link, Source& source, LockedSet& set, SourceState& state);

// Steps 1, 2 and 4. The cycle takes step 3, with a Download.
class Exchange {
 public:
  // Without `record_idle`, the upload position is not stored if there was nothing to upload.
  Exchange(ReplicaLink& link, Source& master, LockedSet& set, bool record_idle);

  [[nodiscard]] std::optional<Wait> upload_and_correct();
  // After a download that has left the set current. Returns what the cycle comes to.
  CycleResult settle(CycleResult result);

 private:
  std::optional<Wait> go_round(Settlement& left);

  ReplicaLink& link_;
  Source& master_;
  LockedSet& set_;
  bool record_idle_;
  SourceState state_;
};

}  // namespace synchpoint::apply
