#include "common/engines/sqlite/blind_spots.hpp"

#include "common/base/ranges.hpp"
#include "common/base/sql_words.hpp"
#include "common/db/dialect.hpp"
#include "common/engines/sqlite/catalog.hpp"
#include "common/engines/sqlite/conflicts.hpp"

namespace synchpoint::capture {
namespace {

bool names_column(Tokens tokens, const Column& column) {
  return any_of(tokens, [name = to_lower(column.name)](const Token& token) {
    return token.is_name() && to_lower(token.text) == name;
  });
}

// It runs after ours, and may then put a row in the way, or change the one being written.
bool writes_before_row(const std::string& create_trigger) {
  constexpr size_t kFirstAfterName = 3;
  const std::vector<Token> tokens = tokenize(create_trigger, sqlite::kLexicon);
  size_t at = kFirstAfterName;
  if (at < tokens.size() && tokens[at].is("before")) ++at;
  if (at >= tokens.size() || !(tokens[at].is("insert") || tokens[at].is("update"))) return false;
  return any_of(Tokens(tokens).subspan(at + 1),
                [](const Token& token) { return token.is("into") || token.is("update"); });
}

// NEW's values lack their columns' affinity, so live = '1' is false for them where it is true for
// the stored row.
bool may_compare_by_affinity(const std::string& expression, const TableShape& table) {
  const std::vector<Token> tokens = tokenize(expression, sqlite::kLexicon);
  const auto has_number = [&](bool quoted) {
    return any_of(tokens, [&](const Token& token) {
      return token.kind == Token::Kind::Literal && parse_double(token.text) &&
             (expression[token.begin] == '\'') == quoted;
    });
  };
  const bool compares =
      any_of(Strings{"=", "<", ">", "in", "is", "between", "case"}, [&](auto& word) {
        return any_of(tokens, [&word](const Token& token) { return token.is(word); });
      });
  return compares && any_of(table.columns, [&](const Column& column) {
           const bool is_text = sqlite::affinity_of(sqlite::declaration_of(column.type)) == "TEXT";
           return names_column(tokens, column) && has_number(/*quoted=*/!is_text);
         });
}

// The parts and conditions of the unique indexes that have an expression.
Strings index_expressions(Connection& source, const TableShape& table) {
  Strings expressions;
  for (const std::string& sql : source.query_column(
           "SELECT s.sql FROM pragma_index_list(?) i JOIN sqlite_schema s ON s.name = i.name AND "
           "s.type = 'index' WHERE i.\"unique\" AND EXISTS (SELECT 1 FROM "
           "pragma_index_xinfo(i.name) "
           "WHERE key AND name IS NULL)",
           {table.name.table})) {
    const IndexText text(sql);
    expressions.insert(expressions.end(), text.parts.begin(), text.parts.end());
    if (text.condition) expressions.push_back(*text.condition);
  }
  return expressions;
}

// The source's shape of a table does not call a column generated.
bool feeds_generated_column(const Column& input, Connection& source, const TableName& table) {
  return any_of(source.describe(table).value_or(TableShape()).columns, [&input](
                                                                           const Column& column) {
    return column.generation && names_column(tokenize(*column.generation, sqlite::kLexicon), input);
  });
}

// Whether a unique key may be computed from a row id that is not chosen yet.
bool has_key_from(const Column& row_id, Connection& source, const TableShape& table,
                  const Strings& expressions) {
  const bool is_in_index = any_of(expressions, [&row_id](const std::string& expression) {
    return names_column(tokenize(expression, sqlite::kLexicon), row_id);
  });
  if (is_in_index) return true;
  return feeds_generated_column(row_id, source, table.name) &&
         (!expressions.empty() ||
          source.query_flag(
              "SELECT 1 FROM pragma_index_list(?) i, pragma_index_xinfo(i.name) part, "
              "pragma_table_xinfo(?) c WHERE i.\"unique\" AND part.key AND c.cid = "
              "part.cid AND c.hidden > 1",
              {table.name.table, table.name.table}));
}

bool is_always_blind(Connection& source, const TableShape& table, const Strings& expressions) {
  const Strings triggers = source.query_column(
      "SELECT sql FROM sqlite_schema WHERE type = 'trigger' AND tbl_name = ? COLLATE NOCASE AND "
      "name NOT GLOB 'ibmsnap_*'",
      {table.name.table});
  return any_of(triggers, writes_before_row) ||
         any_of(expressions,
                [&table](auto& each) { return may_compare_by_affinity(each, table); }) ||
         any_of(table.columns, [](const Column& column) {
           return sqlite::has_key_of_other_collation(column.type);
         });
}

}  // namespace

Strings blind_spots(Connection& source, const TableShape& table) {
  const Strings expressions = index_expressions(source, table);
  if (is_always_blind(source, table, expressions)) return {"1"};
  // The default that takes a NULL's place may be random, or feed a generated column.
  Strings spots = map_to(
      source.query_column("SELECT name FROM pragma_table_xinfo(?) WHERE \"notnull\" AND dflt_value "
                          "IS NOT NULL AND EXISTS (SELECT 1 FROM pragma_index_list(?) WHERE "
                          "\"unique\")",
                          {table.name.table, table.name.table}),
      [](const std::string& name) { return fmt::format("NEW.{} IS NULL", quote(name)); });
  const auto row_id = source.query_value(
      "SELECT name FROM pragma_table_xinfo(?) WHERE pk = 1 AND NOT EXISTS (SELECT 1 FROM "
      "pragma_index_list(?) WHERE origin = 'pk')",
      {table.name.table, table.name.table});
  const Column* column = row_id ? table.column(*row_id) : nullptr;
  if (column != nullptr && has_key_from(*column, source, table, expressions))
    spots.push_back(fmt::format("NEW.{} = -1", quote(column->name)));
  return spots;
}

}  // namespace synchpoint::capture
