#include "common/control/views.hpp"

#include <functional>

#include "common/base/embedded_sql.hpp"
#include "common/base/log.hpp"
#include "common/control/control_tables.hpp"
#include "common/db/transaction.hpp"

namespace synchpoint {
namespace {

// Replaces each "{WORD ARGUMENT}" that begins with `opening` by what `fill` makes of its argument.
std::string filled(std::string sql, std::string_view opening,
                   const std::function<std::string(const std::string&)>& fill) {
  for (size_t at = sql.find(opening); at != std::string::npos; at = sql.find(opening)) {
    const size_t length = sql.find('}', at) + 1 - at;
    sql.replace(at, length, fill(sql.substr(at + opening.size(), length - opening.size() - 1)));
  }
  return sql;
}

std::string union_of(const std::string& script) {
  return join(split_script(embedded_sql(script)), "\nUNION ALL\n");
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
  const auto age = connection.dialect().own_sql("age");
  if (!age) return;
  const auto own_sizes = connection.dialect().own_sql("log_sizes");
  const std::string log_sizes = own_sizes && !connection.is_remote_store()
                                    ? *own_sizes
                                    : "NULL + 0 AS unread_bytes, NULL + 0 AS held_bytes";
  const auto age_of = [&age](const std::string& time) { return replace_all(*age, "{time}", time); };
  // A view that is replaced keeps its grants, and the user's views on it.
  const bool replaces = connection.dialect().replaces_views();
  try {
    if (!replaces) drop_views(connection, script);
    for (std::string statement : split_script(embedded_sql(script))) {
      if (replaces) statement = replace_all(statement, "CREATE VIEW", "CREATE OR REPLACE VIEW");
      statement = filled(replace_all(statement, "{log sizes}", log_sizes), "{union of ", union_of);
      ControlTables(connection).execute(filled(statement, "{age ", age_of));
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
  if (!connection.dialect().own_sql("age")) return;
  for (const std::string& name : view_names(script))
    ControlTables(connection).execute("DROP VIEW IF EXISTS " + name);
}

}  // namespace synchpoint
