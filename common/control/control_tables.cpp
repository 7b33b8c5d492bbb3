#include "common/control/control_tables.hpp"

#include <mutex>

#include "common/base/embedded_sql.hpp"
#include "common/base/ranges.hpp"
#include "common/db/dialect.hpp"

namespace synchpoint {
namespace {

// "a = ?, b = ?", with the values added to `params`.
std::string equations(const ControlTables::Assignments& items, std::string_view separator,
                      Params& params) {
  return join(items, separator, [&params](const ControlTables::Assignment& item) {
    params.push_back(item.value);
    return fmt::format("{} = ?", item.column);
  });
}

std::string where(const ControlTables::Assignments& key, Params& params) {
  return key.empty() ? "" : " WHERE " + equations(key, " AND ", params);
}

// The column of a target's control table that holds its serial key, if it has one.
std::optional<std::string> serial_key_of(std::string_view table) {
  const std::string& script = embedded_sql("target_tables.sql");
  const size_t start = script.find(fmt::format("ibmsnap_{} (\n", table));
  const size_t key = script.find("{serial_key}", start);
  if (start == std::string::npos || key >= script.find(";\n", start)) return std::nullopt;
  const size_t line = script.rfind('\n', key);
  return std::string(trim(std::string_view(script).substr(line + 1, key - line - 1)));
}

// By the clock, since the highest key so far may be that of a row which is not committed yet.
int64_t next_serial_key() {
  static std::mutex mutex;
  static int64_t last = 0;
  const std::lock_guard lock(mutex);
  return last = std::max<int64_t>(last + 1, current_time().time_since_epoch().count());
}

}  // namespace

std::string ControlTables::expand(std::string_view sql) const {
  return replace_all(replace_all(sql, "{", prefix()), "}", "");
}

std::string ControlTables::prefix() const {
  const auto [schema, start] = connection_.control_table("");
  return schema.empty() ? to_lower(start) : schema + "." + start;
}

std::string ControlTables::in_own_schema(std::string_view sql) const {
  return replace_all(sql, "asn.ibmsnap_", prefix());
}

std::optional<Position> ControlTables::query_position(std::string_view sql,
                                                      const Params& params) const {
  const RowBatch rows = query(sql, params);
  return rows.empty() ? std::nullopt : Fields(rows[0]).optional(&Fields::position);
}

void ControlTables::insert(std::string_view table, const Assignments& values) const {
  Params params;
  for (const Assignment& item : values) params.push_back(item.value);
  std::string columns = join(values, ", ", &Assignment::column);
  const bool is_numbered = connection_.dialect().control_table_words().numbers_rows;
  if (const auto key = is_numbered ? std::nullopt : serial_key_of(table)) {
    columns += ", " + *key;
    params.emplace_back(next_serial_key());
  }
  execute(fmt::format("INSERT INTO {{{}}} ({}) VALUES ({})", table, columns,
                      join(Strings(params.size(), "?"), ", ")),
          params);
}

int64_t ControlTables::update(std::string_view table, const Assignments& values,
                              const Assignments& key) const {
  Params params;
  std::string sql = fmt::format("UPDATE {{{}}} SET {}", table, equations(values, ", ", params));
  sql += where(key, params);
  return execute(sql, params);
}

int64_t ControlTables::remove(std::string_view table, const Assignments& key) const {
  Params params;
  const std::string sql = fmt::format("DELETE FROM {{{}}}{}", table, where(key, params));
  return execute(sql, params);
}

RowBatch ControlTables::select(std::string_view table, std::string_view columns,
                               const Assignments& key, std::string_view tail) const {
  Params params;
  const std::string sql =
      fmt::format("SELECT {} FROM {{{}}}{} {}", columns, table, where(key, params), tail);
  return query(sql, params);
}

bool ControlTables::exists(std::string_view table) const {
  return connection_.table_exists(connection_.control_table(table));
}

Strings ControlTables::statements_of(std::string_view path) const {
  const ControlTableWords words = connection_.dialect().control_table_words();
  const std::string script =
      fmt::format(fmt::runtime(replace_all(embedded_sql(path), "{schema}ibmsnap_", prefix())),
                  fmt::arg("name", words.name), fmt::arg("long_text", words.long_text),
                  fmt::arg("timestamp", words.timestamp), fmt::arg("serial_key", words.serial_key),
                  fmt::arg("options", words.options), fmt::arg("deferred", words.deferred),
                  fmt::arg("clustered", words.clustered));
  return split_script(script);
}

void ControlTables::run_script(std::string_view path) const {
  for (const std::string& statement : statements_of(path)) connection_.execute(statement);
}

void ControlTables::insert_all(std::string_view table, const std::vector<Assignments>& rows) const {
  if (rows.empty()) return;
  RowBatch batch(rows.front().size());
  for (const Assignments& row : rows) add_row(batch, map_to(row, &Assignment::value));
  connection_.insert(
      {expand(fmt::format("{{{}}}", table)), map_to(rows.front(), &Assignment::column)}, batch);
}

}  // namespace synchpoint
