// Whether a source's changes tell a member enough of the rows as they were. Both throw UsageError.
#pragma once

#include "apply/model/subscription.hpp"
#include "common/control/registration.hpp"

namespace synchpoint::apply {

// To judge its filter, where a guess will not do.
void require_known_rows(const Member& member, const Registration& registration);
// To find each row by its key, or by all its values.
void require_old_values(const Member& member, const Mapping& mapping,
                        const Registration& registration);

}  // namespace synchpoint::apply
