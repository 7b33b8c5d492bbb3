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
