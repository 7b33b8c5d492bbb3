#pragma once

#include "apply/set/endpoints.hpp"

namespace synchpoint::apply {

// A view of registered tables in the form of a registration, with its columns. Its shape level
// stands for its definition. Fills in the columns of those tables. Throws UsageError, with the
// offer of --refresh-only, for any other view.
Registration describe_view(Source& source, Registrations& registered, const TableName& view);

// Throws the same unless the view depends on its tables' rows alone, and can feed the member. Not
// within a transaction.
void examine_view(Source& source, const Registration& view, const Member& member);

}  // namespace synchpoint::apply
