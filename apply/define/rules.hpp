// A set's rules: the --all or the --match patterns that it was subscribed with, which stand for
// later tables too.
#pragma once

#include "apply/cycle/set_in_hand.hpp"
#include "apply/define/request.hpp"

namespace synchpoint::apply {

// In the caller's transaction. Flags that are about one table make no rule.
void store_rules(Target& target, const SubscribeRequest& request);
// Keeps the rules from taking a table in, and `status` from missing it. In the caller's
// transaction.
void exclude_from_rules(Target& target, const std::string& set_name, const TableName& source);

// Subscribes those of the source's registered tables that a rule covers and the set lacks. Those
// that either end refuses hold up no other, and are listed in ibmsnap_subs_left_out. Not within a
// transaction. Returns whether it subscribed any, in which case the hand is out of date.
bool follow_rules(SetInHand& hand, const Registrations& registered);
// The same for rules with --refresh-only.
bool follow_refresh_only_rules(SetInHand& hand);

}  // namespace synchpoint::apply
