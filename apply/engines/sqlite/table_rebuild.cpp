#include "apply/engines/sqlite/table_rebuild.hpp"

#include "common/base/ranges.hpp"
#include "common/db/dialect.hpp"
#include "common/engines/sqlite/catalog.hpp"

namespace synchpoint::apply {
namespace {

// As text_of, with a blank in the place of comments.
std::string uncommented(std::string_view sql, Tokens tokens) {
  std::string text;
  for (size_t at = 0; at < tokens.size(); ++at) {
    const size_t previous_end = at == 0 ? tokens[at].begin : tokens[at - 1].end;
    const std::string_view gap = sql.substr(previous_end, tokens[at].begin - previous_end);
    text += trim(gap).empty() ? gap : " ";
    text += text_of(sql, tokens.subspan(at, 1));
  }
  return text;
}

}  // namespace

std::vector<Token> sqlite_tokens(std::string_view sql) { return tokenize(sql, sqlite::kLexicon); }

std::string with_strict_names(std::string_view sql) {
  std::string strict;
  size_t copied = 0;
  for (const Token& token : sqlite_tokens(sql)) {
    // A quote that is never closed stays the syntax error that it is.
    if (sql.substr(token.begin, token.end - token.begin) != enquote(token.text, '"')) continue;
    strict.append(sql.substr(copied, token.begin - copied)).append(enquote(token.text, '`'));
    copied = token.end;
  }
  return strict.append(sql.substr(copied));
}

bool has_autoincrement(std::string_view create_table) {
  return any_of(sqlite_tokens(create_table),
                [](const Token& token) { return token.is("autoincrement"); });
}

TableText::TableText(std::string_view create_table) {
  const std::vector<Token> tokens = sqlite_tokens(create_table);
  size_t open = 0;
  while (open < tokens.size() && !tokens[open].is("(")) ++open;
  if (open == tokens.size()) return;  // a virtual table may have no arguments
  const size_t close = after_group(tokens, open) - 1;
  for (const Tokens definition : split_at(Tokens(tokens).subspan(open + 1, close - open - 1), ","))
    definitions.push_back(uncommented(create_table, definition));
  tail = create_table.substr(tokens[close].end);
}

Strings rebuild_statements(Connection& target, const TableShape& table,
                           const std::function<void(Strings& definitions)>& edit,
                           const Conversions& conversions) {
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
  const auto value_of = [&conversions](const std::string& column) {
    return conversions.contains(column) ? conversions.at(column) : quote(column);
  };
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
      {fmt::format("INSERT INTO ibmsnap_rebuilt ({}) SELECT {} FROM {}", quote_list(stored),
                   join(stored, ", ", value_of), name),
       "DROP TABLE " + name,
       // Otherwise the rename would object to every view of the table that was just dropped.
       "PRAGMA legacy_alter_table = ON", "ALTER TABLE ibmsnap_rebuilt RENAME TO " + name,
       "PRAGMA legacy_alter_table = OFF"});
  statements.insert(statements.end(), stored_sql.begin() + 1, stored_sql.end());
  return statements;
}

void rebuild_table(Connection& target, const TableShape& table,
                   const std::function<void(Strings& definitions)>& edit,
                   const Conversions& conversions) {
  for (const std::string& statement : rebuild_statements(target, table, edit, conversions))
    target.execute(statement);
}

std::string with_column_edited(const std::string& definition, const std::string& name,
                               const std::function<std::string(std::string)>& edit) {
  const size_t name_length = sqlite_tokens(definition).at(0).end;
  return quote(name) + " " + edit(std::string(trim(definition.substr(name_length))));
}

void rebuild_with_column(Connection& target, const TableShape& table, const Column& column,
                         const std::function<std::string(std::string)>& edit,
                         const std::optional<std::string>& value) {
  const auto edit_column = [&](Strings& definitions) {
    std::string& definition = definitions.at(column.id - 1);
    definition = with_column_edited(definition, column.name, edit);
  };
  Conversions conversions;
  if (value) conversions[column.name] = *value;
  rebuild_table(target, table, edit_column, conversions);
}

}  // namespace synchpoint::apply
