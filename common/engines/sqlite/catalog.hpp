#pragma once

#include "common/base/sql_words.hpp"
#include "common/db/connection.hpp"
#include "common/db/table_shape.hpp"

namespace synchpoint::sqlite {

constexpr Lexicon kLexicon{.bracketed_names = true};

// Both are empty if there is no such table. SQLite's names ignore letter case.
std::optional<std::string> stored_name(Connection& connection, const TableName& name);
// A column's `base` type is its affinity. Of collations, only the built-in ones are told.
std::optional<TableShape> describe_table(Connection& connection, const TableName& name);

std::string affinity_of(const std::string& declaration);

// Dialect::describe_source(), which knows views too; the type that it gives a column; and that
// column's declaration and collation, which is empty unless it is NOCASE or RTRIM.
std::optional<TableShape> describe_as_source(Connection& connection, const TableName& name);
ColumnType source_type(const std::string& declaration, const std::string& collation = "");
std::string declaration_of(const ColumnType& source);
std::string collation_of(const ColumnType& source);
// Whether the column is in its table's key, which tells apart values that its collation does not.
bool has_key_of_other_collation(const ColumnType& source);

// SQL for the digits of a decimal that may be stored as a double.
std::string decimal_text_sql(const std::string& expression, int64_t scale);

// Those of the table's primary key in which SQLite allows NULL.
Strings nullable_key_columns(Connection& connection, const TableName& name);

}  // namespace synchpoint::sqlite
