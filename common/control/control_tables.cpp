#include "common/control/control_tables.hpp"

#include "common/db/dialect.hpp"
#include "common/embedded_sql.hpp"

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

}  // namespace

std::string ControlTables::expand(std::string_view sql) const {
  const std::string prefix =
      std::string(connection_.dialect().control_table_words().schema) + "ibmsnap_";
  return replace_all(replace_all(sql, "{", prefix), "}", "");
}

std::optional<Position> ControlTables::query_position(std::string_view sql,
                                                      const Params& params) const {
  const RowBatch rows = query(sql, params);
  return rows.empty() ? std::nullopt : Fields(rows[0]).optional(&Fields::position);
}

void ControlTables::insert(std::string_view table, const Assignments& values) const {
  Params params;
  for (const Assignment& item : values) params.push_back(item.value);
  execute(
      fmt::format("INSERT INTO {{{}}} ({}) VALUES ({})", table,
                  join(values, ", ", &Assignment::column), join(Strings(values.size(), "?"), ", ")),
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
  return connection_.dialect().table_exists(connection_,
                                            connection_.dialect().control_table(table));
}

void ControlTables::run_script(std::string_view path) const {
  const ControlTableWords words = connection_.dialect().control_table_words();
  const std::string script =
      fmt::format(fmt::runtime(embedded_sql(path)), fmt::arg("schema", words.schema),
                  fmt::arg("name", words.name), fmt::arg("long_text", words.long_text),
                  fmt::arg("timestamp", words.timestamp), fmt::arg("serial_key", words.serial_key),
                  fmt::arg("options", words.options), fmt::arg("deferred", words.deferred));
  for (const std::string& statement : split_script(script)) connection_.execute(statement);
}

}  // namespace synchpoint
