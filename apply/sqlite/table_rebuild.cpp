#include "apply/sqlite/table_rebuild.hpp"

#include "common/db/dialect.hpp"
#include "common/ranges.hpp"
#include "common/sql_words.hpp"

namespace synchpoint::apply {
namespace {

// The length of the quoted text or the comment at the front of `text`; 0 if there is none.
size_t opaque_length(std::string_view text) {
  const auto through = [text](std::string_view close, size_t from) {
    const size_t at = text.find(close, from);
    return at == std::string_view::npos ? text.size() : at + close.size();
  };
  if (text.starts_with("--")) return through("\n", 2);
  if (text.starts_with("/*")) return through("*/", 2);
  if (text.starts_with('[')) return through("]", 1);
  if (text.empty() || std::string_view("\"'`").find(text[0]) == std::string_view::npos) return 0;
  size_t length = through(text.substr(0, 1), 1);
  while (length < text.size() && text[length] == text[0])
    length = through(text.substr(0, 1), length + 1);
  return length;
}

}  // namespace

std::string with_strict_names(std::string_view sql) {
  std::string strict;
  while (!sql.empty()) {
    const std::string_view piece = sql.substr(0, std::max<size_t>(opaque_length(sql), 1));
    sql.remove_prefix(piece.size());
    const bool is_name = piece.size() > 1 && piece.starts_with('"') && piece.ends_with('"');
    strict += is_name ? enquote(replace_all(piece.substr(1, piece.size() - 2), "\"\"", "\""), '`')
                      : std::string(piece);
  }
  return strict;
}

bool has_autoincrement(std::string_view create_table) {
  return any_of(tokenize(create_table),
                [](const Token& token) { return token.is("autoincrement"); });
}

TableText::TableText(std::string_view create_table) {
  std::string current;
  int depth = 0;
  for (std::string_view rest = create_table; !rest.empty();) {
    const size_t opaque = opaque_length(rest);
    const std::string_view piece = rest.substr(0, std::max<size_t>(opaque, 1));
    rest.remove_prefix(piece.size());
    if (piece == ")") --depth;
    if ((piece == "," && depth == 1) || (piece == ")" && depth == 0)) {
      definitions.emplace_back(trim(std::exchange(current, {})));
      if (depth == 0) tail = std::exchange(rest, {});
    } else if (depth > 0) {
      current += piece.starts_with("--") || piece.starts_with("/*") ? " " : piece;
    }
    if (piece == "(") ++depth;
  }
}

Strings rebuild_statements(Connection& target, const TableShape& table,
                           const std::function<void(Strings& definitions)>& edit) {
  const Strings stored_sql = target.query_column(
      "SELECT sql FROM sqlite_schema WHERE tbl_name = ? COLLATE NOCASE AND sql IS NOT NULL "
      "ORDER BY type <> 'table'",
      {table.name.table});
  TableText text(stored_sql.at(0));
  edit(text.definitions);

  Strings stored;
  for (const Column& each : table.columns) {
    if (!each.generation) stored.push_back(each.name);
  }
  const std::string name = quote(table.name);
  Strings statements{fmt::format("CREATE TABLE ibmsnap_rebuilt (\n  {}\n){}",
                                 join(text.definitions, ",\n  "), text.tail)};
  // The count would go with the old table.
  if (has_autoincrement(statements.front())) {
    statements.push_back(fmt::format(
        "INSERT INTO sqlite_sequence SELECT 'ibmsnap_rebuilt', seq FROM sqlite_sequence "
        "WHERE name = {} COLLATE NOCASE",
        enquote(table.name.table, '\'')));
  }
  statements.insert(
      statements.end(),
      {fmt::format("INSERT INTO ibmsnap_rebuilt ({0}) SELECT {0} FROM {1}", quote_list(stored),
                   name),
       "DROP TABLE " + name,
       // Otherwise the rename would object to every view of the table that was just dropped.
       "PRAGMA legacy_alter_table = ON", "ALTER TABLE ibmsnap_rebuilt RENAME TO " + name,
       "PRAGMA legacy_alter_table = OFF"});
  statements.insert(statements.end(), stored_sql.begin() + 1, stored_sql.end());
  return statements;
}

void rebuild_table(Connection& target, const TableShape& table,
                   const std::function<void(Strings& definitions)>& edit) {
  for (const std::string& statement : rebuild_statements(target, table, edit))
    target.execute(statement);
}

std::string with_column_edited(const std::string& definition, const std::string& name,
                               const std::function<std::string(std::string)>& edit) {
  const size_t quoted = opaque_length(definition);
  const size_t name_length =
      quoted > 0 ? quoted : std::min(definition.find_first_of(" \t\r\n"), definition.size());
  return quote(name) + " " + edit(std::string(trim(definition.substr(name_length))));
}

void rebuild_with_column(Connection& target, const TableShape& table, const Column& column,
                         const std::function<std::string(std::string)>& edit) {
  rebuild_table(target, table, [&](Strings& definitions) {
    std::string& definition = definitions.at(column.id - 1);
    definition = with_column_edited(definition, column.name, edit);
  });
}

}  // namespace synchpoint::apply
