// Changes of a replica's that can never be uploaded. Its set stops until the user accepts that.
#pragma once

#include "apply/replica/link.hpp"
#include "apply/replica/upload_point.hpp"

namespace synchpoint::apply {

// Gives the members their starts, and returns the set's point at the master, which it makes if need
// be. Throws, with the remedy, if there is a gap.
UploadPoint begin_uploads(SetInHand& hand);

// The member's registration at the replica. Throws MemberError, with the remedy, if it is not being
// captured or has a gap after that point, and NotReady if that is yet to be known.
Registration& require_no_gap(const SetInHand& hand, Registrations& registered, const Member& member,
                             const UploadPoint& point);

// Lets the members go on, each after a refresh that logs what it replaces. Returns the news.
std::string accept_replica_gaps(SetInHand& hand, const std::vector<MemberId>& chosen);

}  // namespace synchpoint::apply
