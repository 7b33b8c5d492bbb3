#pragma once

#include "apply/define/request.hpp"
#include "apply/engine/endpoints.hpp"

namespace synchpoint::apply {

// The tables, views or CCDs that the request selects, with their columns. Puts the source to the
// use that they need. Throws UsageError.
std::vector<Registration> select_registrations(Source& source, const TableRequest& request);

}  // namespace synchpoint::apply
