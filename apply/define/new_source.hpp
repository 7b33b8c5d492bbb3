// What it takes to move a set to another source, or to one that has gone backwards.
#pragma once

#include "apply/control/subscription.hpp"
#include "apply/engine/endpoints.hpp"

namespace synchpoint::apply {

// Puts the source to the feed that has the members' CCDs now: another set may feed them, or they
// may be those of another database. Throws UsageError if there is none.
void find_feed(Source& source, const std::vector<Member>& members);

// The new source's positions have nothing to do with those that the member has recorded, or has
// shown to readers. In the caller's transaction.
void forget_positions(Connection& target, const std::string& set_name, Member& member);

}  // namespace synchpoint::apply
