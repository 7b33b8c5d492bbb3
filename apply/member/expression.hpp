#pragma once

#include "apply/engine/endpoints.hpp"

namespace synchpoint::apply {

// The type of a --column expression as the source now has it. Throws UsageError, with the server's
// reason, if the expression cannot serve.
ColumnType expression_type(Source& source, const Registration& registration,
                           const MappedColumn& mapped);

}  // namespace synchpoint::apply
