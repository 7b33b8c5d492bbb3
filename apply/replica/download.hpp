#pragma once

#include "apply/replica/link.hpp"
#include "apply/write/change_writer.hpp"

namespace synchpoint::apply {

// Writes the replicas' changes of one block, and counts them in the trail. Of each key it writes
// the master's latest row only if the replica has the very row that the other writers' changes
// began from. Any other row that differs is left as it is, and becomes unsettled.
class Download final : public ChangeWriter {
 public:
  Download(ReplicaLink& link, LockedSet& set) : link_(link), set_(set) {}

  // Finds the tables of those members at both ends. Before the block's transaction.
  [[nodiscard]] std::optional<Wait> bind(Source& master, SourceState& state,
                                         const std::vector<MemberChanges>& changes);

  int64_t apply(Target& target, std::span<const MemberChanges* const> members,
                const WriteOptions& options) const override;

 private:
  ReplicaLink& link_;
  LockedSet& set_;
  std::map<const MemberChanges*, std::shared_ptr<ReplicaTable>> tables_;
};

}  // namespace synchpoint::apply
