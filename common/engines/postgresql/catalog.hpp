#pragma once

#include "common/db/connection.hpp"
#include "common/db/table_shape.hpp"

namespace synchpoint::postgresql {

// The OID of an ordinary or partitioned table.
std::optional<std::string> table_oid(Connection& connection, const TableName& name);

// Empty if the table has been dropped.
std::optional<TableShape> describe_by_oid(Connection& connection, const std::string& oid);

// The same, but a generated column whose values the log carries, as it can from 18 on, is an
// ordinary one, unless its id is among the `computed`.
std::optional<TableShape> describe_as_logged(Connection& connection, const std::string& oid,
                                             const std::vector<int>& computed);

// Those of the table's generated `columns` that call a function which the user can redefine. Their
// expressions need not give what a row holds.
Strings columns_generated_by_functions(Connection& connection, const std::string& oid,
                                       const Strings& columns);

// A type's OID, but one for varchar and text: changing between them alters no value.
int64_t log_type_id(int64_t type_oid);

std::vector<ForeignKey> foreign_keys(Connection& connection);

// The schemas in which this session looks for a bare name.
Strings search_path(Connection& connection);

}  // namespace synchpoint::postgresql
