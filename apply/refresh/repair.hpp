// A repair is a refresh that leaves its member at the set's position: one of a subset, one that
// keeps a log and so must not list changes that are merely in flight, or one after a validation.
//
//   1. The member is compared with a snapshot of its source, and the differences are staged. They
//      include the changes that the snapshot saw and the set has yet to apply.
//   2. A tracer is sent. Once it is answered, all those changes are in the CD table.
//   3. Their keys are taken out of the stage. Each row that is left was the same at the set's
//      position as in the snapshot, so writing it keeps the target at that position.
//
// The set applies nothing from 1 to 3, which may be different runs. Then it goes on as before.
#pragma once

#include "apply/read/source_state.hpp"
#include "apply/refresh/job.hpp"

namespace synchpoint::apply {

// A repair cannot be done. That need not stop the set, since its members are as they were.
class RepairRefused : public Error {
 public:
  RepairRefused(std::vector<TableName> targets, const std::string& reason)
      : Error(ExitCode::Failed, reason), targets_(std::move(targets)) {}
  const std::vector<TableName>& targets() const { return targets_; }

 private:
  std::vector<TableName> targets_;
};

// Steps 1 and 2, for the members that want a repair. Returns what it must wait for, if anything.
[[nodiscard]] std::optional<Wait> begin_repairs(Source& source, LockedSet& set, SourceState& state,
                                                const CycleOptions& options);
// Step 3 for some of them, within the snapshot of `state`, whose tracer must be answered.
void finish_repairs(Source& source, LockedSet& set, SourceState& state,
                    std::unique_ptr<Transaction> snapshot);
// All at once, for a refresh-only member.
[[nodiscard]] std::optional<Wait> repair_uncaptured(Source& source, LockedSet& set, Job job,
                                                    const CycleOptions& options);

// Gives up the repairs, and records why. On a connection that does not hold the set.
void withdraw_repairs(Target& target, const std::string& set_name, const RepairRefused& refusal);

// Why the table cannot be refreshed in any mode but the standard one.
std::string needs_a_key(const TableName& source);

}  // namespace synchpoint::apply
