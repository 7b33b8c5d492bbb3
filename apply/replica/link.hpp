#pragma once

#include "apply/cycle/set_in_hand.hpp"
#include "apply/cycle/survey.hpp"
#include "apply/replica/replica_table.hpp"

namespace synchpoint::apply {

// A set's second pair of connections, by which its replica is a source and its master a target.
struct ReplicaLink {
  // Throws UsageError if the replica is no source.
  ReplicaLink(const Address& master_address, const Address& replica_address);

  // Kept from one cycle to the next, for as long as it is right.  Throws MemberError and NotReady.
  std::shared_ptr<ReplicaTable> bind(SetInHand& hand, Survey& survey, const Member& member);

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
