#include "common/engines/sqlite/conflicts.hpp"

#include <map>
#include "common/base/ranges.hpp"
#include "common/base/sql_words.hpp"
#include "common/db/dialect.hpp"
#include "common/engines/sqlite/catalog.hpp"

namespace synchpoint::capture {
namespace {

// What each column of the new row will hold. REPLACE puts a default in the place of a forbidden
// NULL only after our trigger has run.
using NewRow = std::map<std::string, std::string>;

NewRow new_row_of(Connection& source, const TableShape& table) {
  NewRow values;
  for (const Row row : source.query(
           "SELECT name, CASE WHEN \"notnull\" THEN dflt_value END FROM pragma_table_xinfo(?)",
           {table.name.table})) {
    const std::string name = Fields(row).text();
    values[name] =
        row[1] ? fmt::format("coalesce(NEW.{}, {})", quote(name), default_expression(*row[1]))
               : "NEW." + quote(name);
  }
  return values;
}

std::string for_new_row(const NewRow& row, const std::string& expression) {
  Strings values{"1"};
  for (const auto& [name, value] : row) {
    if (mentions(expression, name)) values.push_back(value + " AS " + quote(name));
  }
  return fmt::format("(SELECT {} FROM (SELECT {}))", expression, join(values, ", "));
}

std::string conflict_in(Connection& source, const NewRow& new_row, const std::string& index,
                        const IndexText& text) {
  Strings terms;
  // An expression may fail on rows that the index leaves out.
  if (text.condition) terms.push_back("(" + *text.condition + ")");
  size_t place = 0;
  for (const Row row : source.query(
           "SELECT name, coll FROM pragma_index_xinfo(?) WHERE key ORDER BY seqno", {index})) {
    const std::string part = row[0] ? quote(*row[0]) : "(" + text.parts.at(place) + ")";
    const std::string value =
        row[0] ? new_row.at(std::string(*row[0]))
               : for_new_row(new_row, fmt::format("CASE WHEN {} THEN {} END",
                                                  text.condition.value_or("1"), part));
    terms.push_back(
        fmt::format("{} = {} COLLATE {}", part, value, quote(row[1].value_or("BINARY"))));
    ++place;
  }
  return join(terms, " AND ");
}

}  // namespace

// A default that is a bare or quoted name stands for that text.
std::string default_expression(std::string_view declared) {
  const std::vector<Token> tokens = tokenize(declared);
  const bool is_text = tokens.size() == 1 && tokens[0].is_name() && !tokens[0].is("true") &&
                       !tokens[0].is("false") && !tokens[0].is("null") &&
                       !tokens[0].text.starts_with("current_");
  if (!is_text) return std::string(declared);
  return enquote(tokens[0].kind == Token::Kind::Name ? std::string_view(tokens[0].text) : declared,
                 '\'');
}

IndexText::IndexText(const std::string& sql) {
  const std::vector<Token> tokens = tokenize(sql, sqlite::kLexicon);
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
  const NewRow new_row = new_row_of(source, table);
  Strings conditions;
  if (const auto rowid = rowid_name(source, table))
    conditions.push_back(fmt::format("{0} = NEW.{0}", *rowid));
  for (const Row row :
       source.query("SELECT i.name, s.sql FROM pragma_index_list(?) i LEFT JOIN sqlite_schema s ON "
                    "s.name = i.name AND s.type = 'index' WHERE i.\"unique\" ORDER BY 1",
                    {table.name.table})) {
    Fields fields(row);
    const std::string index = fields.text();
    conditions.push_back(conflict_in(source, new_row, index, IndexText(fields.text())));
  }
  return conditions;
}

}  // namespace synchpoint::capture
