#pragma once

#include "common/db/connection.hpp"
#include "common/db/table_shape.hpp"

namespace synchpoint::postgresql {

// The OID of an ordinary or partitioned table.
std::optional<std::string> table_oid(Connection& connection, const TableName& name);

// Empty if the table has been dropped.
std::optional<TableShape> describe_by_oid(Connection& connection, const std::string& oid);

// A type's OID, but one for varchar and text: changing between them alters no value.
int64_t log_type_id(int64_t type_oid);

std::vector<ForeignKey> foreign_keys(Connection& connection);

// The schemas in which this session looks for a bare name.
Strings search_path(Connection& connection);

}  // namespace synchpoint::postgresql
