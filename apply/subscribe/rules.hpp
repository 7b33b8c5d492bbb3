// A set's rules: the --all or the --match patterns that it was subscribed with, which stand for
// later tables too.
#pragma once

#include "apply/set/locked_set.hpp"
#include "apply/subscribe/request.hpp"

namespace synchpoint::apply {

// In the caller's transaction. Flags that are about one table make no rule.
void store_rules(Target& target, SubscribeRequest request);
// If so, the tables that its rules cover later only wait, in ibmsnap_subs_waiting.
bool withholds_columns(Target& target, const std::string& set_name,
                       const std::vector<Member>& members);

// Takes those out that wait, or will, unless the request has their names: repeating a pattern is
// no decision on them.
void leave_waiting_tables(Source& source, Target& target, const SubscribeRequest& request,
                          std::vector<Registration>& registrations);

// The table is no longer left out, nor does it wait. In the caller's transaction.
void forget_left_out(Target& target, const std::string& set_name, const TableName& source);

// Keeps the rules from taking a table in, and `status` from missing it. In the caller's
// transaction.
void exclude_from_rules(Target& target, const std::string& set_name, const TableName& source);

// Subscribes those of the source's registered tables that a rule covers and the set lacks. Those
// that either end refuses hold up no other, and are listed in ibmsnap_subs_left_out. Not within a
// transaction. If it has subscribed any, or must wait, the cycle ends with the result.
std::optional<CycleResult> follow_rules(Source& source, LockedSet& set,
                                        const Registrations& registered);
// The same for rules with --refresh-only.
std::optional<CycleResult> follow_refresh_only_rules(Source& source, LockedSet& set);

}  // namespace synchpoint::apply
