#include "common/engines/standard/catalog.hpp"

#include "common/base/ranges.hpp"

namespace synchpoint::standard {
namespace {

// Every catalogue function's result begins with a catalogue, a schema and a table.
constexpr size_t kSchema = 1;
constexpr size_t kTable = 2;

// Null, which matches anything, for an empty name.
SQLCHAR* argument(const std::string& name) {
  return name.empty() ? nullptr : odbc::as_sql_text(name.c_str());
}

SQLSMALLINT length(const std::string& name) { return static_cast<SQLSMALLINT>(name.size()); }

std::string text_at(Row row, size_t column) { return std::string(row[column].value_or("")); }

std::optional<int64_t> number_at(Row row, size_t column) {
  return parse_integer(row[column].value_or(""));
}

// The functions take names for patterns, so their rows may be about others too.
bool is_about(Row row, const TableName& name) {
  return row[kTable] == name.table && (name.schema.empty() || row[kSchema] == name.schema);
}

RowBatch list_tables(Session& session, const TableName& name, const std::string& types) {
  return session.ask_catalog([&](SQLHANDLE handle) {
    return SQLTables(handle, nullptr, 0, argument(name.schema), length(name.schema),
                     argument(name.table), length(name.table), argument(types), length(types));
  });
}

std::string no_rows_of(const TableName& name) { return quote(name) + " WHERE 1 = 0"; }

// ODBC cannot tell the default schema, but a query can tell whether the table is in it.
bool is_in_reach(Session& session, const TableName& name) {
  try {
    session.query("SELECT 1 FROM " + no_rows_of(name));
    return true;
  } catch (const DatabaseError& error) {
    if (error.fault() != Fault::Undefined) throw;
    return false;
  }
}

// The schemas that have such a table; none if SQL does not find it by that name.
Strings schemas_with(Session& session, const TableName& name, const std::string& types = "TABLE") {
  Strings schemas;
  for (const Row row : list_tables(session, name, types)) {
    if (is_about(row, name)) schemas.push_back(text_at(row, kSchema));
  }
  const bool is_certain = schemas.empty() || schemas.front() == name.schema;
  return is_certain || is_in_reach(session, name) ? schemas : Strings();
}

std::optional<TableName> full_name(Session& session, const TableName& name) {
  const Strings schemas = schemas_with(session, name);
  if (schemas.empty()) return std::nullopt;
  if (schemas.size() == 1) return TableName{schemas.front(), name.table};
  throw UsageError(
      "the schemas {} each have a table {}, and ODBC cannot tell which is the default. Subscribe "
      "it with --target-schema.",
      join(schemas, " and ", spell), spell(name.table));
}

std::vector<Column> read_columns(Session& session, const TableName& name) {
  enum Place : size_t { Name = 3, Code, TypeName, Size, Scale = 8, Nullable = 10, Default = 12 };
  std::vector<Column> columns;
  for (const Row row : session.ask_catalog([&name](SQLHANDLE handle) {
         return SQLColumns(handle, nullptr, 0, argument(name.schema), length(name.schema),
                           argument(name.table), length(name.table), nullptr, 0);
       })) {
    if (!is_about(row, name)) continue;
    const ReportedType type{static_cast<int>(number_at(row, Place::Code).value_or(0)),
                            text_at(row, Place::TypeName), number_at(row, Place::Size),
                            number_at(row, Place::Scale)};
    columns.push_back({.id = static_cast<int>(columns.size() + 1),
                       .name = text_at(row, Place::Name),
                       .type = session.product().column_type(type),
                       .nullable = number_at(row, Place::Nullable) != SQL_NO_NULLS,
                       .has_default = row[Place::Default].value_or("NULL") != "NULL"});
  }
  return columns;
}

constexpr size_t kIndexName = 5;

RowBatch list_indexes(Session& session, const TableName& name, SQLUSMALLINT which) {
  return session.ask_catalog([&](SQLHANDLE handle) {
    return SQLStatistics(handle, nullptr, 0, argument(name.schema), length(name.schema),
                         argument(name.table), length(name.table), which, SQL_QUICK);
  });
}

std::vector<UniqueKey> read_keys(Session& session, const TableName& name) {
  enum Place : size_t { KeyColumn = 3, NonUnique = 3, IndexColumn = 8, Filter = 12 };
  std::vector<UniqueKey> keys;
  for (const Row row : session.ask_catalog([&name](SQLHANDLE handle) {
         return SQLPrimaryKeys(handle, nullptr, 0, argument(name.schema), length(name.schema),
                               argument(name.table), length(name.table));
       })) {
    if (!is_about(row, name)) continue;
    if (keys.empty()) keys.push_back({.primary = true});
    keys.front().columns.push_back(text_at(row, Place::KeyColumn));
  }
  std::map<std::string, Strings> indexes;
  for (const Row row : list_indexes(session, name, SQL_INDEX_UNIQUE)) {
    if (is_about(row, name) && number_at(row, Place::NonUnique) == 0 &&
        text_at(row, Place::Filter).empty())
      indexes[text_at(row, kIndexName)].push_back(text_at(row, Place::IndexColumn));
  }
  for (const auto& [index, columns] : indexes) {
    if (find_by(keys, &UniqueKey::columns, columns) == nullptr) keys.push_back({columns});
  }
  return keys;
}

// No catalogue function tells a collation. But a union takes that of its column, and drops the
// strings that it calls equal.
bool tells_apart(Session& session, const TableName& table, const Column& column,
                 std::string_view one, std::string_view other) {
  const std::string one_row = fmt::format("(SELECT count(*) AS n FROM {})", no_rows_of(table));
  return session
             .query(fmt::format(
                 "SELECT {0} FROM {1} UNION SELECT '{3}' FROM {2} a UNION SELECT '{4}' FROM {2} b",
                 quote(column.name), no_rows_of(table), one_row, one, other))
             .size() == 2;
}

void try_collations(Session& session, TableShape& table) {
  for (Column& column : table.columns) {
    const bool is_key = any_of(table.unique_keys, [&column](const UniqueKey& key) {
      return contains(key.columns, column.name);
    });
    if (!is_key || column.type.kind != TypeKind::Text) continue;
    column.compares_exactly = tells_apart(session, table.name, column, "a", "A");
    if (!tells_apart(session, table.name, column, "a", "a ")) column.type.blank_padded = true;
  }
}

}  // namespace

bool has_table(Session& session, const TableName& name) {
  return !schemas_with(session, name).empty();
}

bool has_table_or_view(Session& session, const TableName& name) {
  return !schemas_with(session, name, "TABLE,VIEW").empty();
}

bool has_index(Session& session, const std::string& table, const std::string& index) {
  for (const Row row : list_indexes(session, {"", table}, SQL_INDEX_ALL)) {
    if (row[kIndexName] == index) return true;
  }
  return false;
}

Strings table_names(Session& session) {
  return map_to(list_tables(session, {"", "%"}, "TABLE"),
                [](Row row) { return text_at(row, kTable); });
}

std::optional<TableShape> describe_table(Session& session, const TableName& name) {
  const auto found = full_name(session, name);
  if (!found) return std::nullopt;
  TableShape table{name, read_columns(session, *found), read_keys(session, *found)};
  try_collations(session, table);
  return table;
}

std::vector<ForeignKey> foreign_keys_to(Session& session, const std::vector<TableName>& tables) {
  enum Place : size_t { ChildSchema = 5, ChildTable, DeleteRule = 10 };
  std::map<TableName, TableName> listed;  // by their full names
  for (const TableName& table : tables) {
    const Strings schemas = schemas_with(session, table);
    if (schemas.size() == 1) listed[{schemas.front(), table.table}] = table;
  }
  std::vector<ForeignKey> keys;
  for (const auto& [full, parent] : listed) {
    for (const Row row : session.ask_catalog([&name = full](SQLHANDLE handle) {
           return SQLForeignKeys(handle, nullptr, 0, argument(name.schema), length(name.schema),
                                 argument(name.table), length(name.table), nullptr, 0, nullptr, 0,
                                 nullptr, 0);
         })) {
      if (!is_about(row, full)) continue;
      const TableName child{text_at(row, Place::ChildSchema), text_at(row, Place::ChildTable)};
      const int64_t rule = number_at(row, Place::DeleteRule).value_or(SQL_NO_ACTION);
      keys.push_back({listed.contains(child) ? listed[child] : child, parent,
                      rule != SQL_NO_ACTION && rule != SQL_RESTRICT});
    }
  }
  return keys;
}

}  // namespace synchpoint::standard
