#pragma once

#include "common/db/connection.hpp"
#include "common/db/table_shape.hpp"

namespace synchpoint::mariadb {

bool is_table_or_view(Connection& connection, const TableName& name);
// Its CREATE TABLE. Empty if this user may not see it, or it has gone.
std::string table_definition(Connection& connection, const TableName& name);

// The default, AUTO_INCREMENT, ON UPDATE and comment of a column, which MODIFY COLUMN must repeat.
std::string column_attributes(Connection& connection, const TableName& name,
                              const std::string& column, bool with_default = true);

// Of a system-versioned table, the column that tells its rows from their history. Otherwise empty.
std::string row_end_column(Connection& connection, const TableName& name);

// Both are empty if there is no such table.
std::optional<std::string> storage_engine(Connection& connection, const TableName& name);
std::optional<TableShape> describe_table(Connection& connection, const TableName& name);

// The same without the keys that Apply adds where the server will not have the source's, or none.
// The index of this name has the beginnings of a key whose hash is unique.
constexpr std::string_view kLongKeyIndex = "ibmsnap_key_parts";
std::optional<TableShape> describe_as_target(Connection& connection, const TableName& name);

// Dialect::describe_source(), which knows views too; and the type that it gives a column.
std::optional<TableShape> describe_as_source(Connection& connection, const TableName& name);
ColumnType source_type(std::string_view column_type, std::string_view collation);

}  // namespace synchpoint::mariadb
