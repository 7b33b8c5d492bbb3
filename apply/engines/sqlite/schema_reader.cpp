// SQLite's pragmas do not tell of checks, collations and deferral, so those come from the text of
// CREATE TABLE.
#include "apply/engines/sqlite/engine.hpp"
#include "apply/engines/sqlite/schema_objects.hpp"
#include "apply/engines/sqlite/table_rebuild.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint::apply {
namespace {

using Kind = DefaultValue::Kind;

const KnownDefaults& known_defaults() {
  constexpr auto kUtc = DefaultValue::Zone::Utc;
  static const KnownDefaults kKnown{
      {"current_timestamp", {Kind::Now, kUtc}},      {"datetime", {Kind::Now, kUtc}},
      {"datetime('now')", {Kind::Now, kUtc}},        {"datetime('now','localtime')", {Kind::Now}},
      {"current_date", {Kind::Today, kUtc}},         {"date('now')", {Kind::Today, kUtc}},
      {"date('now','localtime')", {Kind::Today}},    {"current_time", {Kind::TimeOfDay, kUtc}},
      {"time('now')", {Kind::TimeOfDay, kUtc}},      {"time('now','localtime')", {Kind::TimeOfDay}},
      {"unixepoch", {Kind::EpochSeconds}},           {"unixepoch('now')", {Kind::EpochSeconds}},
      {"strftime('%s','now')", {Kind::EpochSeconds}}};
  return kKnown;
}

// A lone name, even in double quotes, is taken for a string there.
std::optional<DefaultValue> read_sqlite_default(const std::string& sql) {
  std::optional<DefaultValue> value = read_default(sql, {}, known_defaults());
  const std::vector<Token> tokens = sqlite_tokens(sql);
  if (!value || value->kind != Kind::Expression || tokens.size() != 1 || !tokens[0].is_name())
    return value;
  return literal_default(tokens[0].kind == Token::Kind::Name ? tokens[0].text : sql, {});
}

// Adds what the definition of one column or constraint tells. `column` is null for a constraint.
void read_definition(const std::string& definition, ColumnSchema* column, TableSchema& table,
                     std::vector<Reference>& keys) {
  const std::vector<Token> tokens = sqlite_tokens(definition);
  const auto text_between = [&](size_t first, size_t last) {
    return std::string(
        trim(definition.substr(tokens[first].end, tokens[last].begin - tokens[first].end)));
  };
  for (size_t at = 0; at + 1 < tokens.size(); ++at) {
    const Token& next = tokens[at + 1];
    if (tokens[at].is("check") && next.is("(")) {
      const bool named = at >= 2 && tokens[at - 2].is("constraint");
      const size_t close = after_group(tokens, at + 1) - 1;
      table.checks.push_back({named ? tokens[at - 1].text : "", text_between(at + 1, close)});
      at = close;
    } else if (tokens[at].is("(")) {
      at = after_group(tokens, at) - 1;
    } else if (tokens[at].is("collate") && column != nullptr && !next.is("binary")) {
      column->collation = to_upper(next.text);
    } else if (tokens[at].is("on") && next.is("conflict") && at + 2 < tokens.size()) {
      table.unlike_clauses.push_back("conflict clause " + tokens[at + 2].text);
    } else if (tokens[at].is("references")) {
      keys.push_back({at >= 1 && tokens[0].is("constraint") ? tokens[1].text : ""});
    } else if (tokens[at].is("initially") && next.is("deferred") && at >= 2 &&
               !tokens[at - 2].is("not") && !keys.empty()) {
      keys.back().deferral = "DEFERRABLE INITIALLY DEFERRED";
    }
  }
}

// What follows the table's name in CREATE INDEX, without a comment at its end.
std::string index_definition(const std::string& create_index) {
  const std::vector<Token> tokens = sqlite_tokens(create_index);
  const Token* open = find_by(
      tokens, [](const Token& token) { return token.is("("); }, true);
  return open == nullptr ? "" : create_index.substr(open->begin, tokens.back().end - open->begin);
}

class SqliteReader final : public SchemaReader {
 public:
  explicit SqliteReader(Connection& connection) : connection_(connection) {}

  std::optional<TableSchema> read(const TableName& name) override {
    const auto sql = connection_.query_value(
        "SELECT sql FROM sqlite_schema WHERE type = 'table' AND name = ? COLLATE NOCASE",
        {name.table});
    if (!sql) return std::nullopt;
    TableSchema table{.columns = columns(name.table), .references = references(name.table)};
    for (const std::string& trigger :
         connection_.query_column("SELECT sql FROM sqlite_schema WHERE type = 'trigger' AND "
                                  "tbl_name = ? COLLATE NOCASE AND instr(sql, ?)",
                                  {name.table, kStampMark})) {
      for (ColumnSchema& column : table.columns)
        column.stamps_updates = column.stamps_updates || trigger.find(" SET " + quote(column.name) +
                                                                      " = ") != std::string::npos;
    }
    read_text(TableText(*sql), table);
    read_row_id(name, has_autoincrement(*sql), table);
    for (const Row row : connection_.query(
             "SELECT i.name, i.\"unique\", i.partial, s.sql FROM pragma_index_list(?) i "
             "LEFT JOIN sqlite_schema s ON s.name = i.name AND s.type = 'index' ORDER BY i.seq "
             "DESC",
             {name.table})) {
      Index& index = table.indexes.emplace_back(read_index(Fields(row)));
      if (table.is_ordinary(index)) index.loss.clear();  // its columns have those collations
    }
    return table;
  }

  SchemaObjects objects() override { return read_sqlite_objects(connection_); }
  std::string product() override { return "SQLite"; }

 private:
  std::vector<ColumnSchema> columns(const std::string& table) {
    std::vector<ColumnSchema> all;
    for (const Row row : connection_.query("SELECT name, \"notnull\", hidden > 1, dflt_value FROM "
                                           "pragma_table_xinfo(?) ORDER BY cid",
                                           {table})) {
      Fields fields(row);
      ColumnSchema& column =
          all.emplace_back(ColumnSchema{fields.text(), fields.flag(), fields.flag()});
      if (const auto sql = fields.optional(&Fields::text))
        column.default_value = read_sqlite_default(*sql);
    }
    return all;
  }

  static void read_text(const TableText& text, TableSchema& table) {
    std::vector<Reference> keys;  // with only their names and deferrals
    for (size_t place = 0; place < text.definitions.size(); ++place) {
      ColumnSchema* column = place < table.columns.size() ? &table.columns[place] : nullptr;
      read_definition(text.definitions[place], column, table, keys);
    }
    if (keys.size() != table.references.size()) return;
    for (size_t place = 0; place < keys.size(); ++place) {
      table.references[place].name = keys[place].name;
      table.references[place].deferral = keys[place].deferral;
    }
  }

  // A primary key that has no index is the row id, which numbers itself.
  void read_row_id(const TableName& name, bool remembers, TableSchema& table) {
    const auto key = connection_.query_value(
        "SELECT name FROM pragma_table_xinfo(?) WHERE pk = 1 AND NOT EXISTS "
        "(SELECT 1 FROM pragma_index_list(?) WHERE origin = 'pk')",
        {name.table, name.table});
    if (!key) return;
    const std::string counted =
        remembers ? "(SELECT seq FROM sqlite_sequence WHERE name = " + enquote(name.table, '\'') +
                        " COLLATE NOCASE)"
                  : "NULL";
    const auto highest = connection_.query_value(
        fmt::format("SELECT max(coalesce(max({}), 0), coalesce({}, 0)) FROM {}", quote(*key),
                    counted, quote(name)));
    ColumnSchema& column = *find_by(table.columns, &ColumnSchema::name, *key);
    column.not_null = true;
    column.default_value.reset();
    column.numbering = {.next = number_after(highest.value_or("")), .remembers = remembers};
    table.indexes.push_back({.unique = true, .parts = {{*key}}});
  }

  Index read_index(Fields fields) {
    Index index{fields.text(), fields.flag()};
    if (fields.flag()) index.obstacle = "it is partial, by a predicate in the source's own SQL";
    const auto sql = fields.optional(&Fields::text);
    Strings collated;
    for (const Row row : connection_.query("SELECT name, \"desc\", upper(coll) FROM "
                                           "pragma_index_xinfo(?) WHERE key ORDER BY seqno",
                                           {index.name})) {
      Fields of_part(row);
      IndexPart& part = index.parts.emplace_back(IndexPart{of_part.text(), of_part.flag()});
      const std::string collation = of_part.text();
      if (part.column.empty()) index.obstacle = "it is on an expression in the source's own SQL";
      part.collation = collation == "BINARY" ? "" : collation;
      if (collation != "BINARY") index.loss = "it lacks the collation " + collation;
      collated.push_back(fmt::format("{} COLLATE {}{}", quote(part.column), quote(collation),
                                     part.descending ? " DESC" : ""));
    }
    if (!index.obstacle.empty()) {
      index.definition = index_definition(sql.value_or(""));
    } else if (!index.loss.empty()) {
      index.definition = "(" + join(collated, ", ") + ")";
    }
    index.is_constraint = !sql;
    if (!sql) index.name.clear();
    return index;
  }

  // In the order of their definitions. A key that names no parent columns means the primary key.
  std::vector<Reference> references(const std::string& table) {
    std::vector<Reference> all;
    for (const Row row : connection_.query(
             "SELECT coalesce((SELECT name FROM sqlite_schema WHERE type = 'table' AND name = "
             "k.\"table\" COLLATE NOCASE), k.\"table\"), k.on_delete, k.on_update, k.seq = 0, "
             "k.\"from\", coalesce(k.\"to\", (SELECT name FROM pragma_table_xinfo(k.\"table\") "
             "WHERE pk = k.seq + 1)) FROM pragma_foreign_key_list(?) k ORDER BY k.id DESC, k.seq",
             {table})) {
      Fields fields(row);
      Reference key{
          .parent = {"", fields.text()}, .on_delete = fields.text(), .on_update = fields.text()};
      if (fields.flag()) all.push_back(std::move(key));
      all.back().columns.push_back(fields.text());
      all.back().parent_columns.push_back(fields.text());
    }
    return all;
  }

  Connection& connection_;
};

}  // namespace

std::unique_ptr<SchemaReader> sqlite_schema_reader(Connection& connection) {
  return std::make_unique<SqliteReader>(connection);
}

}  // namespace synchpoint::apply
