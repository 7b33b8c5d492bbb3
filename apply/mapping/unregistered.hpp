#pragma once

#include "apply/set/endpoints.hpp"
#include "common/control/registration.hpp"

namespace synchpoint::apply {

// A refresh-only member's source as it is now, in the form of a registration that captures nothing.
// Throws UsageError if it is gone.
Registration describe_unregistered(Source& source, const TableName& name);

}  // namespace synchpoint::apply
