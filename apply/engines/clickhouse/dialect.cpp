#include "apply/engines/clickhouse/dialect.hpp"

#include <map>
#include "apply/engines/clickhouse/types.hpp"

namespace synchpoint::apply::clickhouse {
namespace {

constexpr const char* kOwnTables = " FROM system.tables WHERE database = currentDatabase()";

std::optional<std::string> defect_of(const std::string& engine, const std::string& table,
                                     const std::map<std::string, std::string>& hidden) {
  const std::string arguments = fmt::format("{}, {})", kVersionColumn, kDeletedColumn);
  if (engine.substr(0, engine.find('(')).ends_with("ReplacingMergeTree") &&
      engine.find(arguments) != std::string::npos && hidden.at(kVersionColumn) == "UInt128" &&
      (!hidden.contains(kIdColumn) || hidden.at(kIdColumn) == "UInt128")) {
    if (engine.starts_with("Shared") || engine.find("fsync_after_insert = 1") != std::string::npos)
      return std::nullopt;
    return "a crash of its server could lose rows; run ALTER TABLE " + table +
           " MODIFY SETTING fsync_after_insert = 1, fsync_part_directory = 1";
  }
  return fmt::format(
      "{0} must be a ReplacingMergeTree({1}, replicated or not, in which {2} and any {3} are "
      "UInt128",
      table, arguments, kVersionColumn, kIdColumn);
}

class ClickhouseDialect final : public Dialect {
 public:
  Engine engine() const override { return Engine::Clickhouse; }
  std::string_view name() const override { return "ClickHouse"; }

  void prepare_session(Connection& connection) const override {
    const std::string& label = connection.address().label();
    try {
      // An older one may end a result early without a sign.
      if (connection.query_flag(
              "SELECT arrayMap(toUInt32OrZero, splitByChar('.', version())) >= [25, 3]"))
        return;
    } catch (const DatabaseError& error) {
      if (error.transient()) throw;
      throw UsageError("cannot use {}: {}. {}", label, error.what(),
                       error.fault() == Fault::Undefined
                           ? "Create the database on each server."
                           : "Check the address's user and password, and that the user may write "
                             "and change settings.");
    }
    throw UsageError("{} is older than ClickHouse 25.3. Upgrade it.", label);
  }

  Fault classify(std::string_view /*sqlstate*/, int /*native_code*/) const override {
    return Fault::Other;
  }
  KeyValues odbc_attributes(const Address& /*address*/) const override { return {}; }

  // A backslash is an escape in its literals and names.
  std::optional<std::string> respelt(std::string_view sql) const override {
    return contains(sql, '\\') ? std::optional(replace_all(sql, "\\", "\\\\")) : std::nullopt;
  }

  // The name of each object of a table must fit that of a file.
  std::string fit_name(const std::string& name, bool is_column) const override {
    constexpr size_t kMostBytes = 63;
    return is_column || name.size() <= kMostBytes ? name : shortened_name(name);
  }

  std::string count_values(const std::string& value) const override {
    return "countIf(isNotNull(" + value + "))";
  }
  std::optional<std::string> byte_length(const std::string& value,
                                         bool /*is_text*/) const override {
    return "length(" + value + ")";
  }

  Strings begin_statements(Access /*access*/) const override { return {}; }
  void commit(Connection& /*connection*/) const override {}
  void roll_back(Connection& /*connection*/) const override {}
  bool has_savepoints() const override { return false; }
  bool ddl_is_transactional() const override { return false; }
  ControlTableWords control_table_words() const override { return {}; }

  bool table_exists(Connection& connection, const TableName& name) const override {
    return connection.query_flag(
        fmt::format("SELECT count() > 0{} AND (name = ? OR (name = ? AND engine != 'View'))",
                    kOwnTables),
        {rows_table(name), name.table});
  }
  bool name_is_taken(Connection& connection, const TableName& name) const override {
    return connection.query_flag(fmt::format("SELECT count() > 0{} AND name IN (?, ?)", kOwnTables),
                                 {rows_table(name), name.table});
  }
  Strings tables_beside_control(Connection& connection) const override {
    return connection.query_column(fmt::format("SELECT name{}", kOwnTables));
  }

  std::optional<TableShape> describe(Connection& connection, const TableName& name) const override {
    // A table of the user's in the place of the view comes first.
    const RowBatch tables =
        connection.query(fmt::format("SELECT name, engine_full, sorting_key{} AND name IN (?, ?) "
                                     "AND (name != ? OR engine != 'View') ORDER BY name != ?",
                                     kOwnTables),
                         {rows_table(name), name.table, name.table, name.table});
    if (tables.empty()) return std::nullopt;
    Fields table(tables[0]);
    const std::string stored_name = table.text();
    TableShape shape{.name = name};
    Versioning& versioning = shape.versioning.emplace();
    std::map<std::string, std::string> hidden{{kVersionColumn, ""}};
    for (const Row row : connection.query(
             "SELECT name, type, default_kind IN ('MATERIALIZED', 'ALIAS'), default_expression, "
             "is_in_sorting_key OR is_in_partition_key FROM system.columns WHERE database = "
             "currentDatabase() AND table = ? ORDER BY position",
             {stored_name})) {
      Fields fields(row);
      Column column{.name = fields.text(), .type = column_type(fields.text()), .has_default = true};
      column.nullable = Type(column.type.declaration).is_nullable;
      if (fields.flag()) column.generation = row[3];
      if (row[4] == "1") versioning.placing_columns.push_back(column.name);
      if (contains(Strings{kVersionColumn, kDeletedColumn, kIdColumn}, column.name)) {
        hidden[column.name] = column.type.declaration;
      } else {
        shape.columns.push_back(std::move(column));
      }
    }
    const std::string engine = table.text();
    versioning.sorted_columns = sorted_columns(table.text());
    versioning.numbers_rows = contains(versioning.sorted_columns, kIdColumn);
    std::erase(versioning.placing_columns, kIdColumn);
    shape.defect = stored_name == name.table
                       ? fmt::format(
                             "a plain SELECT from it could not give the source's rows; call it {}, "
                             "and Apply makes a view of that under this name",
                             spell(rows_table(name)))
                       : defect_of(engine, spell(stored_name), hidden);
    return shape;
  }

  // Only a target that knows no control database asks.
  std::unique_ptr<Lock> try_lock(Connection& connection,
                                 const std::string& /*name*/) const override {
    throw UsageError("{} has no sets. 'synchpoint-apply subscribe --help' tells how to make one.",
                     connection.address().label());
  }
};

}  // namespace

std::string spelt(const std::string& sql) { return dialect().respelt(sql).value_or(sql); }

std::string rows_table(const TableName& name) { return "ibmsnap_rows_" + name.table; }
std::string shards_table(const TableName& name) { return "ibmsnap_shards_" + name.table; }

std::string standard_names(std::string_view sql) {
  std::string standard;
  char open = 0;
  for (size_t at = 0; at < sql.size(); ++at) {
    const bool is_escaped = open != 0 && sql[at] == '\\' && at + 1 < sql.size();
    const char c = sql[is_escaped ? ++at : at];
    if (!is_escaped && (open == 0 ? c == '`' || c == '\'' : c == open)) {
      open = open == 0 ? c : '\0';
      standard += c == '`' ? '"' : c;
    } else {
      standard.append(open != 0 && c == (open == '`' ? '"' : open) ? 2 : 1, c);
    }
  }
  return standard;
}

Strings sorted_columns(std::string_view key) {
  if (key.starts_with('(') && key.ends_with(')') && !contains(key.substr(1), '('))
    key = key.substr(1, key.size() - 2);
  Strings parts(1);
  int depth = 0;
  bool is_quoted = false;
  for (size_t at = 0; at < key.size(); ++at) {
    const char c = key[at];
    if (c == '`') {
      is_quoted = !is_quoted;
    } else if (is_quoted) {
      parts.back() += c == '\\' && at + 1 < key.size() ? key[++at] : c;
    } else if (c == ',' && depth == 0) {
      parts.emplace_back();
    } else if (c != ' ') {
      depth += c == '(' ? 1 : c == ')' ? -1 : 0;
      parts.back() += c;
    }
  }
  return parts;
}

const Dialect& dialect() {
  static const ClickhouseDialect kDialect;
  return kDialect;
}

}  // namespace synchpoint::apply::clickhouse
