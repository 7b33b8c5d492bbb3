#pragma once

#include "apply/control/subscription.hpp"
#include "apply/engine/endpoints.hpp"
#include "common/control/registration.hpp"

namespace synchpoint::apply {

// Both throw UsageError, with the server's reason, for what cannot serve. Not within a transaction.

// Gives the mapping's expressions their types, as the source now has them, and finds which can be
// compared.
void examine_expressions(Source& source, const Registration& registration, const Member& member,
                         Mapping& mapping);
// The member's predicates on rows and on changes.
void examine_filters(Source& source, const Registration& registration, const Member& member);

}  // namespace synchpoint::apply
