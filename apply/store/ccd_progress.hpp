// What a set tells the readers of its CCDs as it goes, in the transaction that changes them. A
// member without a ccd_registration has no readers.
#pragma once

#include "apply/model/subscription.hpp"
#include "common/db/connection.hpp"

namespace synchpoint::apply {

// Tells readers how far the set's CCDs have come.
void publish_ccds(Connection& database, const SubscriptionSet& set,
                  const std::vector<Member>& members);
// Until it is published again, it serves nobody.
void suspend_ccd(Connection& database, const Member& member);
// Its readers must be refreshed too.
void note_ccd_reloaded(Connection& database, const Member& member);
// It lacks some of the changes up to `through`, so the histories that read it do too.
void note_ccd_gap(Connection& database, const Member& member, Position through);
// It can no longer give the changes up to `position`.
void raise_ccd_floor(Connection& database, const Member& member, Position position);

}  // namespace synchpoint::apply
