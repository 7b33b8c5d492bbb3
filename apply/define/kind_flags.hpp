#pragma once

#include "apply/define/request.hpp"
#include "common/cli/arguments.hpp"

namespace synchpoint::apply {

// From the flags of `subscribe`, or the like keys of a definition file. Throws UsageError.
KindRequest kind_request(const Arguments& arguments);

}  // namespace synchpoint::apply
