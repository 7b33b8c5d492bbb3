#include "common/capture/postgresql/backlog.hpp"

#include "common/capture/postgresql/slot.hpp"
#include "common/db/transaction.hpp"
#include "common/embedded_sql.hpp"
#include "common/log.hpp"

namespace synchpoint::capture {
namespace {

constexpr std::chrono::sys_days kPostgresEpoch = std::chrono::year(2000) / 1 / 1;

// The server drops a temporary slot itself after an error.
void search(Connection& source, const std::string& slot, LogPosition after, LogBacklog& backlog) {
  const std::string copy = fmt::format("{}_look_{}", slot, random_token().substr(0, 8));
  Transaction transaction(source);
  source.execute(fmt::format("SET LOCAL statement_timeout = {}", kLookLimit.count()));
  source.query("SELECT pg_copy_logical_replication_slot(CAST(? AS name), CAST(? AS name), true)",
               {slot, copy});
  const RowBatch found =
      source.query(embedded_sql("postgresql/first_unread.sql"), {copy, after.bytes});
  source.query("SELECT pg_drop_replication_slot(CAST(? AS name))", {copy});
  Fields fields(found[0]);
  if (const auto time = fields.optional(&Fields::integer))
    backlog.first_change = kPostgresEpoch + std::chrono::microseconds(*time);
  backlog.was_searched = backlog.first_change || fields.flag();
}

}  // namespace

LogBacklog wal_backlog(Connection& source, LogPosition after) {
  const std::string slot = slot_name(source);
  const RowBatch sizes = source.query(
      "SELECT greatest(pg_current_wal_lsn() - CAST(? AS pg_lsn), 0), (SELECT pg_current_wal_lsn() "
      "- restart_lsn FROM pg_replication_slots WHERE slot_name = ?)",
      {spell_lsn(after), slot});
  Fields fields(sizes[0]);
  LogBacklog backlog{.bytes = fields.integer(), .held_bytes = fields.optional(&Fields::integer)};
  if (const auto gap = slot_gap(source, after)) {
    backlog.lost = LogLost(*gap).what();
    return backlog;
  }
  backlog.was_searched = backlog.bytes == 0;
  try {
    if (!backlog.was_searched) search(source, slot, after, backlog);
  } catch (const DatabaseError& error) {
    if (error.fault() == Fault::ConnectionLost) throw;
    log::debug("cannot look at the log: {}", error.what());
  }
  return backlog;
}

}  // namespace synchpoint::capture
