// Changes of a replica's that can never be uploaded. Its set stops until the user accepts that.
#pragma once

#include "apply/replica/link.hpp"
#include "apply/replica/upload_point.hpp"

namespace synchpoint::apply {

// The set's point at the master, which it makes if need be. Throws, with the remedy, if there is a
// gap, as does the next.
UploadPoint begin_uploads(ReplicaLink& link, LockedSet& set);
// Gives the members their starts.
[[nodiscard]] std::optional<Wait> start_uploads(ReplicaLink& link, LockedSet& set);
inline Wait await_replica_start() {
  return {Wait::For::Capture, "the replica's Capture has not answered its CAPSTART signal"};
}

// The member's registration at the replica. Throws MemberError, with the remedy, if it is not being
// captured or has a gap after that point.
Registration& require_no_gap(const LockedSet& set, Registrations& registered, const Member& member,
                             const UploadPoint& point);

// Lets the members go on, each after a refresh that logs what it replaces. Returns the news.
std::string accept_replica_gaps(ReplicaLink& link, LockedSet& set,
                                const std::vector<MemberId>& chosen);

}  // namespace synchpoint::apply
