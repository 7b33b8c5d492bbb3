#include "common/control/views.hpp"

#include "common/control/control_tables.hpp"
#include "common/db/dialect.hpp"
#include "common/db/transaction.hpp"
#include "common/embedded_sql.hpp"
#include "common/log.hpp"

namespace synchpoint {
namespace {

constexpr std::string_view kAge = "{age ";

// The engine's piece of SQL for a word of the scripts; empty if it has none.
std::optional<std::string> engine_sql(const Connection& connection, std::string_view word) {
  try {
    const std::string folder = to_lower(connection.dialect().name());
    return std::string(trim(embedded_sql(fmt::format("{}/{}.sql", folder, word))));
  } catch (const Failure&) {
    return std::nullopt;
  }
}

std::string with_ages(std::string sql, const std::string& age) {
  for (size_t at = sql.find(kAge); at != std::string::npos; at = sql.find(kAge)) {
    const size_t length = sql.find('}', at) + 1 - at;
    const std::string time = sql.substr(at + kAge.size(), length - kAge.size() - 1);
    sql = sql.substr(0, at) + replace_all(age, "{time}", time) + sql.substr(at + length);
  }
  return sql;
}

// Last first, since one may read another.
Strings view_names(std::string_view script) {
  Strings names;
  for (const std::string& statement : split_script(embedded_sql(script)))
    names.insert(names.begin(), split(statement, ' ').at(2));
  return names;
}

}  // namespace

void create_views(Connection& connection, std::string_view script) {
  const auto age = engine_sql(connection, "age");
  if (!age) return;
  const std::string log_sizes =
      engine_sql(connection, "log_sizes").value_or("NULL AS unread_bytes, NULL AS held_bytes");
  try {
    if (!connection.dialect().ddl_is_transactional()) drop_views(connection, script);
    for (const std::string& statement : split_script(embedded_sql(script))) {
      ControlTables(connection)
          .execute(with_ages(replace_all(statement, "{log sizes}", log_sizes), *age));
    }
  } catch (const DatabaseError& error) {
    if (error.fault() != Fault::Denied || connection.dialect().ddl_is_transactional()) throw;
    log::info("the status views are left out: {}", error.what());
  }
}

void require_droppable_views(Connection& connection, std::string_view script) {
  if (!connection.dialect().ddl_is_transactional()) return;
  try {
    const Transaction undone(connection);
    drop_views(connection, script);
  } catch (const DatabaseError& error) {
    if (error.sqlstate() != "2BP01") throw;
    throw UsageError("{}. Drop your own views on the status views, and repeat this.", error.what());
  }
}

void drop_views(Connection& connection, std::string_view script) {
  if (!engine_sql(connection, "age")) return;
  for (const std::string& name : view_names(script))
    ControlTables(connection).execute("DROP VIEW IF EXISTS " + name);
}

}  // namespace synchpoint
