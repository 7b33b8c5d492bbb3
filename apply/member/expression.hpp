#pragma once

#include "apply/engine/endpoints.hpp"

namespace synchpoint::apply {

// Gives a --column expression its type, as the source now has it, and finds whether it can be
// compared. Throws UsageError, with the server's reason, if the expression cannot serve.
void examine_expression(Source& source, const Registration& registration, MappedColumn& mapped);

// Throws UsageError unless a --where predicate can be judged from a row of the table alone.
void examine_filter(Source& source, const Registration& registration, const std::string& filter);

}  // namespace synchpoint::apply
