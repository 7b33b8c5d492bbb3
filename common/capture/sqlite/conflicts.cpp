#include "common/capture/sqlite/conflicts.hpp"

#include "common/db/dialect.hpp"
#include "common/ranges.hpp"
#include "common/sql_words.hpp"

namespace synchpoint::capture {
namespace {

// Only an index's own statement has its expressions and its condition.
struct IndexText {
  explicit IndexText(const std::string& sql) {
    const std::vector<Token> tokens = tokenize(sql, {.bracketed_names = true});
    const Token* open = find_by(
        tokens, [](const Token& token) { return token.is("("); }, true);
    if (open == nullptr) return;
    const Tokens rest(open, tokens.data() + tokens.size());
    const size_t end = after_group(rest, 0);
    for (Tokens part : split_at(rest.subspan(1, end - 2), ",")) {
      if (part.back().is("asc") || part.back().is("desc")) part = part.first(part.size() - 1);
      parts.push_back(text_of(sql, part));
    }
    if (end < rest.size()) condition = text_of(sql, rest.subspan(end + 1));
  }

  Strings parts;
  std::optional<std::string> condition;
};

std::string for_new_row(const TableShape& table, const std::string& expression) {
  Strings values{"1"};
  for (const Column& column : table.columns) {
    if (mentions(expression, column.name))
      values.push_back(fmt::format("NEW.{0} AS {0}", quote(column.name)));
  }
  return fmt::format("(SELECT {} FROM (SELECT {}))", expression, join(values, ", "));
}

std::string conflict_in(Connection& source, const TableShape& table, const std::string& index,
                        const IndexText& text) {
  Strings equal;
  for (const Row row : source.query(
           "SELECT name, coll FROM pragma_index_xinfo(?) WHERE key ORDER BY seqno", {index})) {
    const std::string part = row[0] ? quote(*row[0]) : text.parts.at(equal.size());
    equal.push_back(fmt::format("{} = {} COLLATE {}", row[0] ? part : "(" + part + ")",
                                row[0] ? "NEW." + part : for_new_row(table, part),
                                quote(row[1].value_or("BINARY"))));
  }
  if (text.condition) equal.push_back("(" + *text.condition + ")");
  return join(equal, " AND ");
}

}  // namespace

std::optional<std::string> rowid_name(Connection& source, const TableShape& table) {
  if (source.query_flag("SELECT wr FROM pragma_table_list(?)", {table.name.table}))
    return std::nullopt;
  for (const char* name : {"_rowid_", "rowid", "oid"}) {
    if (!any_of(table.columns,
                [name](const Column& column) { return to_lower(column.name) == name; }))
      return name;
  }
  return std::nullopt;
}

Strings conflict_conditions(Connection& source, const TableShape& table) {
  Strings conditions;
  if (const auto rowid = rowid_name(source, table))
    conditions.push_back(fmt::format("{0} = NEW.{0}", *rowid));
  for (const Row row :
       source.query("SELECT i.name, s.sql FROM pragma_index_list(?) i LEFT JOIN sqlite_schema s ON "
                    "s.name = i.name AND s.type = 'index' WHERE i.\"unique\" ORDER BY 1",
                    {table.name.table})) {
    Fields fields(row);
    const std::string index = fields.text();
    conditions.push_back(conflict_in(source, table, index, IndexText(fields.text())));
  }
  return conditions;
}

}  // namespace synchpoint::capture
