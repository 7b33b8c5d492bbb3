#pragma once

#include "common/db/connection.hpp"
#include "common/db/table_shape.hpp"

namespace synchpoint::apply {

// Gives the target's type `own`, and the type beneath it if it is a domain, the names that they
// have in `renamed`. A different type that has such a name is moved out of the way. The schemas of
// the new names are passed to `provide_schema` first.
void rename_types(Connection& target, const ColumnType& own, const ColumnType& renamed,
                  const std::function<void(const std::string&)>& provide_schema);

}  // namespace synchpoint::apply
