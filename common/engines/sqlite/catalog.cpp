#include "common/engines/sqlite/catalog.hpp"

#include "common/base/ranges.hpp"
#include "common/base/sql_words.hpp"
#include "common/db/common_types.hpp"
#include "common/db/dialect.hpp"

namespace synchpoint::sqlite {
namespace {

constexpr std::string_view kCollate = " COLLATE ";
// Marks the type of a key column whose index has another collation. SQLite goes by the last clause,
// which is the column's own.
constexpr std::string_view kOtherInKey = " COLLATE BINARY";

// SQLite's rules for a column's affinity, in their order.
ColumnType type_by_affinity(const std::string& declaration) {
  const std::string upper = to_upper(declaration);
  const auto has = [&upper](auto... words) {
    return ((upper.find(words) != std::string::npos) || ...);
  };
  const auto type = [&declaration](TypeKind kind, const char* affinity) {
    return ColumnType{.kind = kind, .declaration = declaration, .base = affinity};
  };
  if (has("INT")) return type(TypeKind::Integer, "INTEGER");
  if (has("CHAR", "CLOB", "TEXT")) return type(TypeKind::Text, "TEXT");
  if (has("BLOB") || upper.empty()) return type(TypeKind::Binary, "BLOB");
  if (has("REAL", "FLOA", "DOUB")) return type(TypeKind::Float, "REAL");
  return type(TypeKind::Decimal, "NUMERIC");
}

// No pragma tells it. A compound query's column has the collation of its first part.
std::string read_collation(Connection& connection, const TableName& table,
                           const std::string& column) {
  try {
    return connection
        .query_value(
            fmt::format("SELECT CASE WHEN x = 'A' THEN 'NOCASE' WHEN x = 'a ' THEN 'RTRIM' END "
                        "FROM (SELECT {} AS x FROM {} WHERE 0 UNION ALL SELECT 'a' LIMIT 1)",
                        quote(column), quote(table)))
        .value_or("");
  } catch (const DatabaseError& error) {
    if (error.transient()) throw;
    connection.set_spoiled(false);
    return "";  // one of the application's own
  }
}

void read_collations(Connection& connection, TableShape& table) {
  for (Column& column : table.columns) {
    if (column.type.kind != TypeKind::Integer)
      column.type.collation = read_collation(connection, table.name, column.name);
  }
}

bool is_keyed_by_other_collation(Connection& connection, const TableShape& table,
                                 const Column& column) {
  const UniqueKey* key = table.identifying_key();
  return !column.type.collation.empty() && key != nullptr && contains(key->columns, column.name) &&
         connection.query_flag(
             "SELECT 1 FROM pragma_index_list(?) i, pragma_index_xinfo(i.name) part WHERE "
             "i.\"unique\" AND part.key AND part.name = ? AND upper(part.coll) <> ?",
             {table.name.table, column.name, column.type.collation});
}

std::vector<Trigger> triggers_of(Connection& connection, const TableName& name) {
  const RowBatch rows = connection.query(
      "SELECT name, sql FROM sqlite_schema WHERE type = 'trigger' AND tbl_name = ? COLLATE NOCASE "
      "AND name NOT GLOB 'ibmsnap_*'",
      {name.table});
  return map_to(rows, [](Row row) {
    Fields fields(row);
    Trigger trigger{fields.text()};
    const std::string sql = fields.text();
    const std::vector<Token> tokens = tokenize(sql, kLexicon);
    const Tokens head = split_at(tokens, "on").front();
    trigger.on_insert = head.back().is("insert");
    trigger.text = sql.substr(tokens.at(head.size() + 1).end);  // what follows its table's name
    return trigger;
  });
}

// Only the table's own text has the expression.
std::string read_generation(Connection& connection, const TableName& table, const Column& column) {
  const std::string sql =
      connection
          .query_value(
              "SELECT sql FROM sqlite_schema WHERE type = 'table' AND name = ? COLLATE NOCASE",
              {table.table})
          .value_or("");
  const std::vector<Token> tokens = tokenize(sql, kLexicon);
  const auto open = std::ranges::find_if(tokens, [](const Token& token) { return token.is("("); });
  if (open == tokens.end()) return sql;
  const Tokens definition = split_at(Tokens(open + 1, tokens.end()), ",").at(column.id - 1);
  for (size_t at = 1; at < definition.size(); ++at) {
    if (definition[at - 1].is("as") && definition[at].is("("))
      return text_of(sql, definition.subspan(at, after_group(definition, at) - at));
  }
  return sql;
}

TableShape read_shape(Connection& connection, const TableName& name) {
  TableShape table{.name = name};
  const Strings inexact = connection.query_column(
      "SELECT part.name FROM pragma_index_list(?) i, pragma_index_xinfo(i.name) part "
      "WHERE i.\"unique\" AND part.key AND upper(part.coll) <> 'BINARY'",
      {name.table});
  for (const Row row : connection.query(
           "SELECT cid + 1, name, type, NOT \"notnull\" AND pk = 0, dflt_value IS NOT NULL "
           "OR (upper(type) = 'INTEGER' AND pk = 1 AND max(pk) OVER () = 1), "
           "hidden > 1 FROM pragma_table_xinfo(?) ORDER BY cid",
           {name.table})) {
    Fields fields(row);
    Column& column = table.columns.emplace_back(Column{
        .id = fields.small_integer(),
        .name = fields.text(),
        .type = type_by_affinity(fields.text()),
        .nullable = fields.flag(),
        .has_default = fields.flag(),
    });
    if (fields.flag()) column.generation = read_generation(connection, name, column);
    column.compares_exactly = !contains(inexact, column.name);
  }
  table.unique_keys = read_unique_keys(connection.query(
      "SELECT '', 1, 0, name, pk FROM pragma_table_xinfo(?) WHERE pk > 0 UNION ALL "
      "SELECT i.name, 0, 0, part.name, part.seqno FROM pragma_index_list(?) i, "
      "pragma_index_info(i.name) part WHERE i.\"unique\" AND NOT i.partial AND i.origin <> 'pk' "
      "ORDER BY 1, 5",
      {name.table, name.table}));
  read_collations(connection, table);
  return table;
}

// As other engines call them.
bool names_bytes(const std::string& declaration) {
  return declaration.find("BINARY") != std::string::npos ||
         any_of(std::array{"BYTEA", "BYTES", "IMAGE", "RAW"},
                [&declaration](const char* name) { return declaration.starts_with(name); });
}

// A primary key that is not the rowid may hold NULL, in any number of rows. It is then no key.
void give_up_key_with_nulls(Connection& connection, TableShape& table) {
  const Strings lax = nullable_key_columns(connection, table.name);
  if (lax.empty() || !connection.query_flag(fmt::format(
                         "SELECT 1 FROM {} WHERE {} LIMIT 1", quote(table.name),
                         join(lax, " OR ", [](auto& name) { return quote(name) + " IS NULL"; }))))
    return;
  std::erase_if(table.unique_keys, [](const UniqueKey& key) { return key.primary; });
  for (Column& column : table.columns)
    column.nullable = column.nullable || contains(lax, column.name);
}

}  // namespace

std::optional<std::string> stored_name(Connection& connection, const TableName& name) {
  return connection.query_value(
      "SELECT name FROM sqlite_schema WHERE type = 'table' AND name = ? COLLATE NOCASE",
      {name.table});
}

std::optional<TableShape> describe_table(Connection& connection, const TableName& name) {
  if (!stored_name(connection, name)) return std::nullopt;
  TableShape table = read_shape(connection, name);
  table.triggers = triggers_of(connection, name);
  return table;
}

std::string affinity_of(const std::string& declaration) {
  return type_by_affinity(declaration).base;
}

ColumnType source_type(const std::string& declaration, const std::string& collation) {
  const ColumnType stored = type_by_affinity(declaration);
  const std::string upper = to_upper(declaration);
  TypeKind kind = declaration.empty() ? TypeKind::Text : stored.kind;
  // Any name that SQLite does not know, such as DATETIME or JSON, has the affinity of numbers.
  if (kind == TypeKind::Decimal && !upper.starts_with("NUM") && !upper.starts_with("DEC"))
    kind = upper.starts_with("BOOL") ? TypeKind::Boolean
           : names_bytes(upper)      ? TypeKind::Binary
                                     : TypeKind::Text;
  ColumnType type = common_type(kind);
  type.origin = Engine::Sqlite;
  type.native = collation.empty() ? declaration : declaration + std::string(kCollate) + collation;
  type.log_id = static_cast<int64_t>(hash_bytes(type.declaration + stored.base + collation) >> 1);
  return type;
}

std::string declaration_of(const ColumnType& source) {
  return source.native.substr(0, source.native.find(kCollate));
}

std::string collation_of(const ColumnType& source) {
  const size_t clause = source.native.rfind(kCollate);
  return clause == std::string::npos ? "" : source.native.substr(clause + kCollate.size());
}

bool has_key_of_other_collation(const ColumnType& source) {
  return source.native.find(kOtherInKey) != std::string::npos;
}

std::string decimal_text_sql(const std::string& expression, int64_t scale) {
  return fmt::format(
      "CASE WHEN typeof({0}) IN ('real', 'integer') THEN printf('%.{1}f', {0}) ELSE CAST({0} AS "
      "TEXT) END",
      expression, scale);
}

// It keeps clear of sqlite_schema, which has no index, and which our triggers make large.
std::optional<TableShape> describe_as_source(Connection& connection, const TableName& name) {
  const auto strictness = connection.query_value(
      "SELECT strict FROM pragma_table_list(?) WHERE schema = 'main'", {name.table});
  if (!strictness) return std::nullopt;
  TableShape table = read_shape(connection, name);
  give_up_key_with_nulls(connection, table);
  const bool is_strict = strictness == "1";
  for (Column& column : table.columns) {
    const std::string declaration =
        is_strict && to_upper(column.type.declaration) == "ANY" ? "" : column.type.declaration;
    const bool is_other_in_key = is_keyed_by_other_collation(connection, table, column);
    column.type = source_type(declaration, column.type.collation);
    if (is_other_in_key) column.type.native.insert(declaration.size(), kOtherInKey);
    column.generation.reset();  // triggers see its values
  }
  return table;
}

Strings nullable_key_columns(Connection& connection, const TableName& name) {
  return connection.query_column(
      "SELECT name FROM pragma_table_info(?) WHERE pk > 0 AND NOT \"notnull\" AND EXISTS (SELECT 1 "
      "FROM pragma_index_list(?) WHERE origin = 'pk')",
      {name.table, name.table});
}

}  // namespace synchpoint::sqlite
