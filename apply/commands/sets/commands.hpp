#pragma once

#include "apply/set/chosen_set.hpp"
#include "apply/subscribe/request.hpp"

// The commands that define sets. They work beside a daemon, and print their results.
namespace synchpoint::apply {

// Returns the members' targets, in the order of the request.
std::vector<TableName> subscribe(const SubscribeRequest& request);

// For the name of a set, a qualifier or an event. Throws UsageError.
void require_valid_label(const std::string& name);
// If a later run could not log in with the address as a set remembers it.
void warn_if_password_is_needed(const Address& source);

// After `subscribe --await-load`: returns once a dump of these members can lose no change.
void await_capture_of(const SubscribeRequest& request, const std::vector<TableName>& targets);

// Target tables stay. With `force` a source that cannot be reached is left as it is.
void unsubscribe(SetChoice choice, bool force);

// Leaves the members out of cycles, and lets their CD rows be pruned.
void park(const SetChoice& choice);
// Brings back those of them that are parked: with a refresh, unless they keep changes. With
// `accepts_gaps` it also lets those go on that have lost some.
void resume(const SetChoice& choice, bool accepts_gaps);

}  // namespace synchpoint::apply
