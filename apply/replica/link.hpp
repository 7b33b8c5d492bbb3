#pragma once

#include "apply/read/source_state.hpp"
#include "apply/replica/replica_table.hpp"
#include "apply/set/locked_set.hpp"

namespace synchpoint::apply {

// A set's second pair of connections, by which its replica is a source and its master a target.
struct ReplicaLink {
  // Throws UsageError if the replica is no source.
  ReplicaLink(const Address& master_address, const Address& replica_address);

  // Kept from one cycle to the next, for as long as it is right.  Null while Capture is behind
  // the master's table; see await_master(). Throws MemberError.
  std::shared_ptr<ReplicaTable> bind(Source& source, const LockedSet& set, SourceState& state,
                                     const Member& member);

  void forget(const Member& member) { bound_.erase(member.id()); }

  Target master;
  Source replica;
  std::optional<int64_t>
      enrolled_level;  // of the replica's register, when its prune rows were last seen to

 private:
  struct Bound {
    std::shared_ptr<ReplicaTable> table;
    Mapping mapping;
    Deadline expiry;
  };
  std::map<MemberId, Bound> bound_;
};

}  // namespace synchpoint::apply
