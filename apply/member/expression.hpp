#pragma once

#include "apply/control/subscription.hpp"
#include "apply/engine/endpoints.hpp"
#include "common/control/registration.hpp"

namespace synchpoint::apply {

// All throw UsageError, with the server's reason, for what cannot serve. Not within a transaction.

// Gives the mapping's expressions their types, as the source now has them, and finds which can be
// compared.
void examine_expressions(Source& source, const Registration& registration, const Member& member,
                         Mapping& mapping);
// The member's predicates on rows and on changes.
void examine_filters(Source& source, const Registration& registration, const Member& member);

// That the changes tell enough of the old rows: to judge the member's filter where a guess will not
// do, and to find each row by its key or by all its values.
void require_known_rows(const Member& member, const Registration& registration);
void require_old_values(const Member& member, const Mapping& mapping,
                        const Registration& registration);

}  // namespace synchpoint::apply
