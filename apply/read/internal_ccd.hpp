#pragma once

#include "apply/model/subscription.hpp"
#include "common/control/registration.hpp"

namespace synchpoint::apply {

// The source's registration as if its internal CCD were its CD table. Empty unless that holds every
// row, column and image that the member needs. Both registrations have their columns.
std::optional<Registration> through_internal_ccd(const Registration& source,
                                                 const Registration& ccd, const Member& member,
                                                 const Mapping& mapping);

// Whether the result of that has the changes after one position and up to another.
bool holds_changes(const Registration& through_ccd, Position after, Position through);

}  // namespace synchpoint::apply
