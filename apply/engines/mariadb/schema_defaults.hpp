// Defaults as MariaDB and MySQL show them, and as they take them.
#pragma once

#include "apply/ports/default_value.hpp"
#include "common/db/connection.hpp"

namespace synchpoint::apply {

// The catalogue escapes by backslashes, whatever the session's mode. This undoes that within the
// literals of SQL text, and drops the character sets that MySQL puts before them.
std::string with_standard_literals(std::string_view sql);

// The same for an expression, which MySQL escapes twice. Empty if the catalogue may have garbled
// it.
std::optional<std::string> exact_expression(std::string_view shown, bool is_mariadb);

// `shown` and `extra` are from information_schema.columns.
std::optional<DefaultValue> read_mariadb_default(Connection& connection, bool is_mariadb,
                                                 const TableName& table, const Column& column,
                                                 const std::string& shown,
                                                 const std::string& extra);

// What follows DEFAULT. Empty if there is no way to say it.
std::optional<std::string> mariadb_default_sql(const DefaultValue& value, const ColumnType& type);

// Whether the type is one of TEXT and BLOB, of any size.
bool is_mariadb_lob(const ColumnType& type);

}  // namespace synchpoint::apply
