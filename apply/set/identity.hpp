// How a copied target is noticed if it has the original's place too, as in a cloned machine. Any
// other copy is known by its place; see common/control/place.hpp.
//
// A set numbers its reports, and writes each number first to the target and then to the source. So
// the source has a higher one only if the target was restored, or if a copy with the same id has
// reported since. A restore shows once; a copy shows again and again.
#pragma once

#include "apply/set/chosen_set.hpp"
#include "apply/set/endpoints.hpp"

namespace synchpoint::apply {

// Also keeps the set from expiring. Only the Apply that holds the set's qualifier may call it.
void report_to_source(Target& target, const SubscriptionSet& set, Source& source);

// The sets whose reports show a copy at work.
Strings sets_with_rivals(Connection& target);
std::string rival_problem(const std::string& set_name);

// Whether the source's rows for the set may be another target's, as far as its place and its
// reports show.
bool may_be_a_copy(Target& target, const SubscriptionSet& set, Source& source);

// `synchpoint-apply moved`.
void accept_move(const Address& address);
// `synchpoint-apply new-id`. The sources keep the old id's rows, which are the original's.
void give_new_id(const Address& address, const std::optional<Address>& given_source);

}  // namespace synchpoint::apply
