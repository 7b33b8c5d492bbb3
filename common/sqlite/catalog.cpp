#include "common/sqlite/catalog.hpp"

#include "common/ranges.hpp"

namespace synchpoint::sqlite {
namespace {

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

}  // namespace

std::optional<std::string> stored_name(Connection& connection, const TableName& name) {
  return connection.query_value(
      "SELECT name FROM sqlite_schema WHERE type = 'table' AND name = ? COLLATE NOCASE",
      {name.table});
}

std::optional<TableShape> describe_table(Connection& connection, const TableName& name) {
  if (!stored_name(connection, name)) return std::nullopt;
  TableShape table{
      .name = name,
      .has_triggers = connection.query_flag(
          "SELECT 1 FROM sqlite_schema WHERE type = 'trigger' AND tbl_name = ? COLLATE NOCASE",
          {name.table}),
  };
  const Strings inexact = connection.query_column(
      "SELECT part.name FROM pragma_index_list(?) i, pragma_index_xinfo(i.name) part "
      "WHERE i.\"unique\" AND part.key AND upper(part.coll) <> 'BINARY'",
      {name.table});
  for (const Row row : connection.query(
           "SELECT cid + 1, name, type, NOT \"notnull\" AND pk = 0, dflt_value IS NOT NULL "
           "OR (upper(type) = 'INTEGER' AND pk = 1 AND max(pk) OVER () = 1), "
           "CASE WHEN hidden > 1 THEN 'generated' END FROM pragma_table_xinfo(?) ORDER BY cid",
           {name.table})) {
    Fields fields(row);
    Column& column = table.columns.emplace_back(Column{
        .id = fields.small_integer(),
        .name = fields.text(),
        .type = type_by_affinity(fields.text()),
        .nullable = fields.flag(),
        .has_default = fields.flag(),
        .generation = fields.optional(&Fields::text),
    });
    column.compares_exactly = !contains(inexact, column.name);
  }
  table.unique_keys = read_unique_keys(connection.query(
      "SELECT '', 1, 0, name, pk FROM pragma_table_xinfo(?) WHERE pk > 0 UNION ALL "
      "SELECT i.name, 0, 0, part.name, part.seqno FROM pragma_index_list(?) i, "
      "pragma_index_info(i.name) part WHERE i.\"unique\" AND NOT i.partial AND i.origin <> 'pk' "
      "ORDER BY 1, 5",
      {name.table, name.table}));
  return table;
}

}  // namespace synchpoint::sqlite
