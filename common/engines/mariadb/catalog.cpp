#include "common/engines/mariadb/catalog.hpp"

#include "common/base/ranges.hpp"
#include "common/db/dialect.hpp"
#include "common/engines/mariadb/dialect.hpp"
#include "common/engines/mariadb/types.hpp"

namespace synchpoint::mariadb {
namespace {

// With literals the server opens this one table, and matches its name as statements do.
std::string names_table(Connection& connection, const TableName& name,
                        std::string_view schema_column = "table_schema",
                        std::string_view table_column = "table_name") {
  const Dialect& sql = connection.dialect();
  return fmt::format("{} = {} AND {} = {}", schema_column,
                     name.schema.empty() ? "DATABASE()" : sql.literal(name.schema), table_column,
                     sql.literal(name.table));
}

ColumnType portable_type(const std::string& base, Fields& limits) {
  const auto length = limits.optional(&Fields::integer);
  const auto digits = limits.optional(&Fields::integer);
  const auto scale = limits.optional(&Fields::integer);
  const auto fraction = limits.optional(&Fields::integer);
  const NativeType native(base);
  if (const auto bytes = native.integer_bytes()) return {TypeKind::Integer, bytes};
  if (native.is_geometry() || base == "vector") return {TypeKind::Binary};
  if (base == "decimal") return {TypeKind::Decimal, digits, scale};
  if (base == "float" || base == "double") return {TypeKind::Float, base == "float" ? 4 : 8, scale};
  if (base == "char") return {.kind = TypeKind::Text, .size = length, .blank_padded = true};
  if (base == "varchar" || base.ends_with("text") || base == "enum" || base == "json") {
    return {TypeKind::Text, base == "enum" ? std::nullopt : length};
  }
  if (native.is_binary()) return {TypeKind::Binary, length};
  if (base == "date") return {TypeKind::Date};
  if (base == "time") return {.kind = TypeKind::Time, .scale = fraction};
  if (base == "datetime") return {.kind = TypeKind::DateTime, .scale = fraction};
  if (base == "timestamp") return {.kind = TypeKind::Instant, .scale = fraction};
  return {base == "uuid" ? TypeKind::Uuid : TypeKind::Other};
}

Column read_column(Fields fields) {
  Column column{.id = fields.small_integer(), .name = fields.text()};
  const std::string base = fields.text();
  column.type = portable_type(base, fields);
  column.type.base = base;
  column.type.declaration = fields.text();
  column.nullable = fields.flag();
  column.has_default = fields.flag();
  column.generation = fields.optional(&Fields::text);
  const std::string& collation = column.type.collation = fields.text();
  // CHAR drops trailing blanks anyway, so there a collation that pads does no further harm.
  column.compares_exactly = collation.empty() || collation.ends_with("nopad_bin") ||
                            collation.ends_with("0900_bin") ||
                            (column.type.blank_padded && collation.ends_with("_bin"));
  return column;
}

std::vector<Column> read_columns(Connection& connection, const std::string& this_table) {
  return map_to(
      connection.query(
          "SELECT ordinal_position, column_name, data_type, character_maximum_length, "
          "numeric_precision, numeric_scale, datetime_precision, column_type, "
          "is_nullable = 'YES', column_default <> 'NULL' OR extra LIKE '%auto_increment%', "
          "NULLIF(generation_expression, ''), collation_name "
          "FROM information_schema.columns WHERE " +
          this_table + " ORDER BY ordinal_position"),
      [](Row row) { return read_column(Fields(row)); });
}

}  // namespace

std::string table_definition(Connection& connection, const TableName& name) {
  try {
    return Fields(connection.query("SHOW CREATE TABLE " + quote(name))[0].from(1)).text();
  } catch (const DatabaseError& error) {
    if (error.transient()) throw;
    return "";
  }
}

bool is_table_or_view(Connection& connection, const TableName& name) {
  return connection.query_flag("SELECT 1 FROM information_schema.tables WHERE " +
                               names_table(connection, name));
}

std::string column_attributes(Connection& connection, const TableName& name,
                              const std::string& column, bool with_default) {
  const Dialect& sql = connection.dialect();
  std::string attributes;
  for (const Row row :
       connection.query(fmt::format("SELECT column_default, extra, column_comment FROM "
                                    "information_schema.columns WHERE {} AND column_name = {}",
                                    names_table(connection, name), sql.literal(column)))) {
    Fields fields(row);
    const auto value = fields.optional(&Fields::text);
    const std::string extra = fields.text();
    // MariaDB shows a default as SQL; MySQL does so only for those that it calls generated.
    const bool is_sql = is_mariadb(connection) || extra.starts_with("DEFAULT_GENERATED");
    if (with_default && value && *value != "NULL")
      attributes = " DEFAULT " + (is_sql ? *value : sql.literal(*value));
    attributes += fmt::format(" {} COMMENT {}", replace_all(extra, "DEFAULT_GENERATED", ""),
                              sql.literal(fields.text()));
  }
  return attributes;
}

std::string row_end_column(Connection& connection, const TableName& name) {
  const std::string this_table = names_table(connection, name);
  if (!connection.query_flag(
          "SELECT table_type = 'SYSTEM VERSIONED' FROM information_schema.tables WHERE " +
          this_table))
    return "";
  return connection
      .query_value(
          "SELECT column_name FROM information_schema.columns WHERE generation_expression = 'ROW "
          "END' AND " +
          this_table)
      .value_or("row_end");
}

std::optional<std::string> storage_engine(Connection& connection, const TableName& name) {
  return connection.query_value("SELECT engine FROM information_schema.tables WHERE " +
                                names_table(connection, name));
}

std::optional<TableShape> describe_table(Connection& connection, const TableName& name) {
  const auto engine = storage_engine(connection, name);
  if (!engine) return std::nullopt;
  const std::string this_table = names_table(connection, name);
  const bool transactional = connection.query_flag(
      "SELECT transactions = 'YES' FROM information_schema.engines WHERE engine = " +
      connection.dialect().literal(*engine));
  TableShape table{
      .name = name,
      .defect = transactional ? std::nullopt
                              : std::optional(fmt::format(
                                    "{} has no transactions; run ALTER TABLE {} ENGINE=InnoDB",
                                    *engine, to_string(name))),
      .triggers = read_triggers(connection.query(
          "SELECT trigger_name, 'O', event_manipulation = 'INSERT', action_statement FROM "
          "information_schema.triggers WHERE " +
          names_table(connection, name, "event_object_schema", "event_object_table"))),
  };
  table.columns = read_columns(connection, this_table);
  table.unique_keys = read_unique_keys(
      connection.query("SELECT index_name, index_name = 'PRIMARY', 0, column_name FROM "
                       "information_schema.statistics "
                       "WHERE non_unique = 0 AND " +
                       this_table + " ORDER BY index_name <> 'PRIMARY', index_name, seq_in_index"));
  return table;
}

std::optional<TableShape> describe_as_target(Connection& connection, const TableName& name) {
  auto table = describe_table(connection, name);
  if (!table) return table;
  const auto is_ours = [](const std::string& column) {
    return column == "ibmsnap_row" || column == "ibmsnap_key";
  };
  const bool has_long_key = table->column("ibmsnap_key") != nullptr;
  std::erase_if(table->columns, [&](const Column& column) { return is_ours(column.name); });
  std::erase_if(table->unique_keys,
                [&](const UniqueKey& key) { return is_ours(key.columns.front()); });
  if (!has_long_key) return table;
  const Strings parts =
      connection.query_column(fmt::format("SELECT column_name FROM information_schema.statistics "
                                          "WHERE index_name = '{}' AND {} ORDER BY seq_in_index",
                                          kLongKeyIndex, names_table(connection, name)));
  if (!parts.empty())
    table->unique_keys.insert(table->unique_keys.begin(),
                              {.columns = parts, .index = std::string(kLongKeyIndex)});
  return table;
}

ColumnType source_type(std::string_view column_type, std::string_view collation) {
  NativeType native(column_type);
  if (native.is_text()) native.collation = collation;
  return source_type(native);
}

std::optional<TableShape> describe_as_source(Connection& connection, const TableName& name) {
  TableShape table = describe_table(connection, name).value_or(TableShape{name});
  if (table.columns.empty())
    table.columns = read_columns(connection, names_table(connection, name));
  if (table.columns.empty()) return std::nullopt;
  for (Column& column : table.columns) {
    column.type = source_type(column.type.declaration, column.type.collation);
    column.generation.reset();  // the log has its values
  }
  return table;
}

}  // namespace synchpoint::mariadb
