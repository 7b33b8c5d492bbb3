#include "common/engines/postgresql/session.hpp"

#include <mutex>
#include <set>
#include "common/base/embedded_sql.hpp"
#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "common/db/transaction.hpp"
#include "common/db/values.hpp"

namespace synchpoint::postgresql {

void fix_settings(const Address& address, const Query& query) {
  // Until the path is ours, every name must have its schema.
  const RowBatch given = query(
      "SELECT pg_catalog.current_schemas(false), pg_catalog.set_config('synchpoint.users_path', "
      "pg_catalog.current_setting('search_path'), false)");
  query(
      "SELECT pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', false), "
      "pg_catalog.set_config('standard_conforming_strings', 'on', false)");
  query(replace_all(embedded_sql("postgresql/search_path.sql"), "?",
                    enquote(Fields(given[0]).text(), '\'')));
  const RowBatch wanted = query(embedded_sql("postgresql/session.sql"));
  const RowBatch found = query("SELECT " + join(wanted, ", ", [](Row row) {
                                 return fmt::format("pg_catalog.current_setting({})",
                                                    enquote(Fields(row).text(), '\''));
                               }));
  Fields values(found[0]);
  for (const Row row : wanted) {
    Fields fields(row);
    const std::string name = fields.text();
    if (const std::string value = values.text(); value != fields.text()) {
      throw UsageError(
          "the session at {} does not keep its settings: {} is {} again. Connect to the server "
          "directly, not through a transaction pooler.",
          address.label(), name, value);
    }
  }
}

std::string users_path(Connection& connection) {
  return connection.query_value("SHOW synchpoint.users_path").value_or("");
}

void set_path(Connection& connection, const std::string& path) {
  connection.query("SELECT pg_catalog.set_config('search_path', ?, ?)",
                   {path, connection.in_transaction() ? "true" : "false"});
}

void with_path(Connection& connection, const std::string& path, const std::function<void()>& work) {
  const std::string before = connection.query_value("SHOW search_path").value_or("");
  set_path(connection, path);
  try {
    work();
  } catch (const DatabaseError& error) {
    if (!connection.in_transaction() && error.fault() != Fault::ConnectionLost)
      set_path(connection, before);
    throw;
  }
  set_path(connection, before);
}

void require_same_meaning(Connection& connection, const std::string& query) {
  if (connection.query_flag(
          "SELECT current_schemas(false) @> CAST(current_setting('synchpoint.schemas') AS name[])"))
    return;
  std::optional<Transaction> transaction;
  if (!connection.in_transaction()) transaction.emplace(connection);
  const std::string own_path = connection.query_value("SHOW search_path").value_or("");
  // Making a view runs none of its functions.
  const auto meaning = [&](const std::string& path) -> std::optional<std::string> {
    try {
      const Savepoint undone(connection);
      with_path(connection, path, [&] {
        connection.execute("CREATE TEMPORARY VIEW synchpoint_meaning AS " + query);
      });
      return connection.query_value(
          "SELECT pg_get_viewdef(to_regclass('pg_temp.synchpoint_meaning'), true)");
    } catch (const DatabaseError& error) {
      if (error.transient()) throw;
      return std::nullopt;
    }
  };
  const auto meant = meaning(users_path(connection));
  if (!meant || meant == meaning(own_path)) return;
  const std::string_view first_line =
      trim(std::string_view(*meant).substr(0, meant->rfind(" AS synchpoint_meaning")));
  throw DatabaseError(
      Fault::Other, "42000",
      fmt::format("it uses a name from a schema in which other roles can create objects, and Apply "
                  "does not search those. Write that with its schema, as in: {}",
                  first_line.substr(first_line.find(' ') + 1)));
}

void execute_briefly(Connection& connection, const Strings& statements) {
  if (statements.empty()) return;
  // While we wait for a lock the application queues behind us. This is under the default
  // deadlock_timeout, so that in a deadlock it is we who give up.
  connection.execute("SET LOCAL lock_timeout = '500ms'");
  for (const std::string& statement : statements) connection.execute(statement);
}

void lock_tables(Connection& connection, const std::vector<TableName>& tables,
                 std::string_view mode) {
  execute_briefly(
      connection,
      {fmt::format("LOCK TABLE {} IN {} MODE",
                   join(tables, ", ", [](auto& table) { return quote(table); }), mode)});
  connection.execute("SET LOCAL lock_timeout = '10s'");
}

void refuse_pooler(Connection& connection,
                   const std::function<std::unique_ptr<Connection>()>& open_another) {
  static std::mutex one_at_a_time;
  static std::set<std::string> cleared;
  const std::lock_guard lock(one_at_a_time);
  const std::string& label = connection.address().label();
  if (cleared.contains(label) || connection.is_direct()) return;

  // A pooler gives the idle session to the second client, or else another to the first.
  const auto session_of = [](Connection& client) {
    return client.query_value("SELECT pg_catalog.pg_backend_pid()");
  };
  const auto other = open_another();
  const auto own = session_of(connection);
  bool is_shared = session_of(*other) == own;
  for (int tries = 0; tries < 3 && !is_shared; ++tries) {
    const Transaction holding(*other);
    is_shared = session_of(*other) == own || session_of(connection) != own;
  }
  if (is_shared) {
    throw UsageError(
        "{} is a transaction pooler, which would pass our session's settings on to the "
        "application. "
        "Connect to the server directly, or through a pool in session mode.",
        label);
  }
  cleared.insert(label);
}

}  // namespace synchpoint::postgresql
