// The replica as a source: its registrations, its prune rows and its changes.
#pragma once

#include <variant>
#include "apply/read/change_reader.hpp"
#include "apply/replica/link.hpp"

namespace synchpoint::apply {

// Null if the member's table is not registered at the replica.
const Registration* replica_registration(const Target& target, const Registrations& registered,
                                         const Member& member);

// Who the set is in the replica's prune rows.
Reader master_reader(const SubscriptionSet& set);

// The members that upload, as readers of the replica's tables which must have every change.
std::vector<Member> as_readers(const Target& target, const Registrations& registered,
                               const SubscriptionSet& set, const std::vector<Member>& members);

// Makes the prune rows match those, and asks for the starts that are missing. The rows are by the
// members' own ids. Not within a transaction.
PruneControls enrol_uploads(Source& replica, const Target& target, const SubscriptionSet& set,
                            const std::vector<Member>& members);

// Returns once the replica's Capture has all that is committed to these members' tables. Throws
// TryLater if it is behind and does not run, or does not answer.
void await_replica_capture(Source& replica, const std::vector<Member>& members, Duration wait);

// The position after which the member's changes are yet to be uploaded; empty if it has none.
std::optional<Position> pending_after(const Member& member, const Registration& registration,
                                      Position uploaded);

// What reads the changes that the replica's own writers have made to a table, once its Capture
// knows all the columns.
std::variant<ChangeReader::Order, Wait> order_changes(Source& replica, const Reader& reader,
                                                      const ReplicaTable& table,
                                                      Registration& registration, Position after,
                                                      Position through);

}  // namespace synchpoint::apply
