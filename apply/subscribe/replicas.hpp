// What the commands that define sets do for replicas.
#pragma once

#include "apply/set/chosen_set.hpp"
#include "apply/subscribe/member_planner.hpp"

namespace synchpoint::apply {

// Completes a plan whose columns are chosen. Throws UsageError if it cannot be a replica's.
void fit_to_replica(Source& source, Target& target, const SubscribeRequest& request,
                    MemberPlan& plan);

// Chooses how the keys that a master and its new replicas generate are kept apart.
class KeySeparator {
 public:
  KeySeparator(Source& source, Target& target) : source_(source), target_(target) {}

  // Once its columns are chosen. Throws UsageError if generated keys would collide.
  void keep_apart(MemberPlan& plan);

 private:
  Source& source_;
  Target& target_;
  std::optional<Target> master_;
};

// Before anything is stored. Throws UsageError unless the target can be a source, and its changes
// can be written to the master.
void require_way_back(Source& source, Target& target, const std::vector<MemberPlan>& plans);

// Once the members are stored: registers their tables at the replica, and starts their capture.
void open_way_back(Target& target, const std::string& set_name, std::vector<MemberPlan>& plans);

// Throws TryLater unless the next cycle will upload all that the chosen members have committed.
void require_captured_replicas(const ChosenSet& found, Duration wait);
// Throws unless the master has judged all that.
void require_uploaded(const ChosenSet& found);

// After the chosen members are removed. `source` is null if it cannot be reached.
void close_way_back(ChosenSet& found, Source* source);

}  // namespace synchpoint::apply
