#include "common/engines/postgresql/catalog.hpp"

#include <algorithm>
#include "common/base/embedded_sql.hpp"
#include "common/base/ranges.hpp"
#include "common/engines/postgresql/dialect.hpp"
#include "common/engines/postgresql/session.hpp"

namespace synchpoint::postgresql {
namespace {

// The OIDs of built-in types never change.
enum TypeOid : int64_t {
  Bool = 16,
  Bytea = 17,
  Int8 = 20,
  Int2 = 21,
  Int4 = 23,
  Text = 25,
  Float4 = 700,
  Float8 = 701,
  Bpchar = 1042,
  Varchar = 1043,
  Date = 1082,
  Time = 1083,
  PlainTimestamp = 1114,
  Timestamptz = 1184,
  Numeric = 1700,
  Uuid = 2950,
};

constexpr int64_t kLengthWord = 4;  // the type modifier of a string or a numeric counts one

ColumnType numeric_type(int64_t typmod) {
  if (typmod < kLengthWord) return {TypeKind::Decimal};
  const int64_t digits = (typmod - kLengthWord) >> 16;
  const int64_t scale = (((typmod - kLengthWord) & 0x7FF) ^ 0x400) - 0x400;  // 11 signed bits
  // The scale may be negative or exceed the precision, which no other engine allows.
  if (scale < 0) return {TypeKind::Decimal, digits - scale, 0};
  return {TypeKind::Decimal, std::max(digits, scale), scale};
}

ColumnType portable_type(int64_t oid, int64_t typmod) {
  const auto length = typmod < kLengthWord ? std::nullopt : std::optional(typmod - kLengthWord);
  const int64_t fraction = typmod < 0 ? 6 : typmod;
  switch (oid) {
    case Bool: return {TypeKind::Boolean};
    case Int2: return {TypeKind::Integer, 2};
    case Int4: return {TypeKind::Integer, 4};
    case Int8: return {TypeKind::Integer, 8};
    case Numeric: return numeric_type(typmod);
    case Float4: return {TypeKind::Float, 4};
    case Float8: return {TypeKind::Float, 8};
    case Text:
    case Varchar: return {TypeKind::Text, length};
    case Bpchar: return {.kind = TypeKind::Text, .size = length, .blank_padded = true};
    case Bytea: return {TypeKind::Binary};
    case Date: return {TypeKind::Date};
    case Time: return {.kind = TypeKind::Time, .scale = fraction};
    case PlainTimestamp: return {.kind = TypeKind::DateTime, .scale = fraction};
    case Timestamptz: return {.kind = TypeKind::Instant, .scale = fraction};
    case Uuid: return {TypeKind::Uuid};
    default: return {TypeKind::Other};
  }
}

Column read_column(Fields fields) {
  Column column{.id = fields.small_integer(), .name = fields.text()};
  const int64_t type_oid = fields.integer();
  column.type = portable_type(type_oid, fields.integer());
  column.type.log_id = log_type_id(fields.integer());
  column.type.built_in = fields.flag();
  column.type.declaration = fields.text();
  column.type.base = fields.text();
  column.type.collation = fields.text();
  column.nullable = fields.flag();
  column.has_default = fields.flag();
  column.generation = fields.optional(&Fields::text);
  column.sequence = fields.optional(&Fields::text);
  column.compares_exactly = fields.flag();
  column.equality = fields.optional(&Fields::text).value_or("=");
  return column;
}

}  // namespace

std::optional<std::string> table_oid(Connection& connection, const TableName& name) {
  return connection.query_value(
      "SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace "
      "WHERE n.nspname = CAST(? AS name) AND c.relname = CAST(? AS name) "
      "AND c.relkind IN ('r', 'p')",
      {name.schema, name.table});
}

std::optional<TableShape> describe_by_oid(Connection& connection, const std::string& oid) {
  const RowBatch found = connection.query(
      "SELECT n.nspname, c.relname, c.relkind = 'p', c.relhastriggers OR c.relhasrules OR "
      "c.relkind = 'p' FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE c.oid = "
      "CAST(? AS oid)",
      {oid});
  if (found.empty()) return std::nullopt;
  Fields fields(found[0]);
  TableShape table{.name = fields.table_name(), .partitioned = fields.flag()};
  if (fields.flag())
    table.triggers =
        read_triggers(connection.query(embedded_sql("postgresql/triggers.sql"), {oid}));
  const auto read_columns = [&] {
    table.columns = map_to(connection.query(embedded_sql("postgresql/columns.sql"), {oid, oid}),
                           [](Row row) { return read_column(Fields(row)); });
  };
  read_columns();
  // Another role, with another path, may come to compute it.
  if (any_of(table.columns, [](const Column& column) { return column.generation.has_value(); }))
    with_path(connection, "pg_catalog, pg_temp", read_columns);
  table.unique_keys =
      read_unique_keys(connection.query(embedded_sql("postgresql/unique_keys.sql"), {oid}));
  return table;
}

std::optional<TableShape> describe_as_logged(Connection& connection, const std::string& oid,
                                             const std::vector<int>& computed) {
  std::optional<TableShape> table = describe_by_oid(connection, oid);
  if (!table) return table;
  // The log gives the old values of the replica identity, so that is the key.
  const auto identity = table->unique_keys.size() < 2
                            ? std::nullopt
                            : connection.query_value(
                                  "SELECT relname FROM pg_index JOIN pg_class c ON c.oid = "
                                  "indexrelid WHERE indrelid = CAST(? AS oid) AND indisreplident",
                                  {oid});
  std::stable_partition(table->unique_keys.begin(), table->unique_keys.end(),
                        [&](const UniqueKey& key) { return key.index == identity; });
  if (!any_of(table->columns, [](auto& column) { return column.generation.has_value(); }))
    return table;
  const Strings logged = connection.query_column(
      "SELECT attname FROM pg_attribute WHERE attrelid = CAST(? AS oid) AND attgenerated = 's' "
      "AND CAST(current_setting('server_version_num') AS int) >= 180000 AND NOT EXISTS (SELECT "
      "FROM pg_publication p WHERE pubname = 'synchpoint' AND to_jsonb(p) ->> 'pubgencols' <> 's')",
      {oid});
  for (Column& column : table->columns) {
    if (contains(logged, column.name) && !contains(computed, column.id)) column.generation.reset();
  }
  return table;
}

Strings columns_generated_by_functions(Connection& connection, const std::string& oid,
                                       const Strings& columns) {
  if (columns.empty()) return {};
  return connection.query_column(
      embedded_sql("postgresql/generators.sql") + "SELECT DISTINCT attname FROM functions",
      {oid, array_literal(columns)});
}

int64_t log_type_id(int64_t type_oid) { return type_oid == Varchar ? Text : type_oid; }

std::vector<ForeignKey> foreign_keys(Connection& connection) {
  return map_to(connection.query(embedded_sql("postgresql/foreign_keys.sql")), [](Row row) {
    Fields fields(row);
    return ForeignKey{fields.table_name(), fields.table_name(), fields.flag()};
  });
}

Strings search_path(Connection& connection) {
  return connection.query_column(
      "SELECT unnest(CAST(current_setting('synchpoint.schemas') AS name[]))");
}

}  // namespace synchpoint::postgresql
