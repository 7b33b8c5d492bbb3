#pragma once

#include <functional>
#include <map>
#include <optional>

#include "common/base/sql_words.hpp"
#include "common/db/connection.hpp"
#include "common/db/table_shape.hpp"

namespace synchpoint::apply {

// SQLite also quotes names in square brackets.
std::vector<Token> sqlite_tokens(std::string_view sql);

// SQLite takes a name in double quotes for a string if there is no such column. This puts them in
// backticks, where it does not.
std::string with_strict_names(std::string_view sql);

bool has_autoincrement(std::string_view create_table);

// A CREATE TABLE statement taken apart, without its comments.
struct TableText {
  explicit TableText(std::string_view create_table);

  Strings definitions;  // the columns first, in their order
  std::string tail;     // after the closing parenthesis
};

// By a column's name, the expression that gives its values in the rebuilt table.
using Conversions = std::map<std::string, std::string>;

// SQLite cannot alter a column or a key, so this makes the table again from its own text, with its
// rows, indexes, triggers and AUTOINCREMENT count. Needs a transaction.
void rebuild_table(Connection& target, const TableShape& table,
                   const std::function<void(Strings& definitions)>& edit,
                   const Conversions& conversions = {});

// The statements with which it would do that.
Strings rebuild_statements(Connection& target, const TableShape& table,
                           const std::function<void(Strings& definitions)>& edit,
                           const Conversions& conversions = {});

// A column's definition, after `edit` has had what follows its name.
std::string with_column_edited(const std::string& definition, const std::string& name,
                               const std::function<std::string(std::string)>& edit);

// A rebuild where `edit` gets what follows one column's name. `value` converts its values.
void rebuild_with_column(Connection& target, const TableShape& table, const Column& column,
                         const std::function<std::string(std::string)>& edit,
                         const std::optional<std::string>& value = {});

}  // namespace synchpoint::apply
