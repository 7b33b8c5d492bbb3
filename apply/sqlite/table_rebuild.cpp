#include "apply/sqlite/table_rebuild.hpp"

#include "common/db/dialect.hpp"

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

void rebuild_table(Connection& target, const TableShape& table,
                   const std::function<void(Strings& definitions)>& edit) {
  const Strings statements = target.query_column(
      "SELECT sql FROM sqlite_schema WHERE tbl_name = ? COLLATE NOCASE AND sql IS NOT NULL "
      "ORDER BY type <> 'table'",
      {table.name.table});
  TableText text(statements.at(0));
  edit(text.definitions);

  Strings stored;
  for (const Column& each : table.columns) {
    if (!each.generation) stored.push_back(each.name);
  }
  const std::string name = quote(table.name);
  target.execute(
      fmt::format("CREATE TABLE ibmsnap_rebuilt ({}){}", join(text.definitions, ", "), text.tail));
  target.execute(fmt::format("INSERT INTO ibmsnap_rebuilt ({0}) SELECT {0} FROM {1}",
                             quote_list(stored), name));
  target.execute("DROP TABLE " + name);
  // Otherwise the rename would object to every view of the table that was just dropped.
  target.execute("PRAGMA legacy_alter_table = ON");
  target.execute("ALTER TABLE ibmsnap_rebuilt RENAME TO " + name);
  target.execute("PRAGMA legacy_alter_table = OFF");
  for (size_t index = 1; index < statements.size(); ++index) target.execute(statements[index]);
}

void rebuild_with_column(Connection& target, const TableShape& table, const Column& column,
                         const std::function<std::string(std::string)>& edit) {
  rebuild_table(target, table, [&](Strings& definitions) {
    std::string& definition = definitions.at(column.id - 1);
    const size_t quoted = opaque_length(definition);
    const size_t name_length =
        quoted > 0 ? quoted : std::min(definition.find_first_of(" \t\r\n"), definition.size());
    definition = quote(column.name) + " " + edit(std::string(trim(definition.substr(name_length))));
  });
}

}  // namespace synchpoint::apply
