#include "common/engines/postgresql/slot.hpp"

#include <charconv>

#include "common/base/log.hpp"
#include "common/base/stop.hpp"
#include "common/engines/postgresql/publication.hpp"
#include "common/engines/postgresql/standbys.hpp"

namespace synchpoint::capture {
namespace {

LogPosition create_named_slot(Connection& source, const std::string& name, std::string_view more) {
  return query_lsn(
      source,
      fmt::format(
          "SELECT lsn FROM pg_create_logical_replication_slot(CAST(? AS name), 'pgoutput'{})",
          more),
      {name});
}

// A primary lists its running transactions in the log every 15 seconds, but only while it is busy.
LogPosition create_slot_on_standby(Connection& source, const std::string& name) {
  constexpr const char* kNudge = "SELECT pg_log_standby_snapshot();";
  log::info(
      "creating the replication slot {}, which waits for the primary. To hurry that, run "
      "there: {}",
      name, kNudge);
  source.execute("SET statement_timeout = '40s'");
  try {
    const LogPosition start = create_named_slot(source, name, "");
    source.execute("SET statement_timeout = 0");
    return start;
  } catch (const DatabaseError& error) {
    if (error.fault() != Fault::Contention) throw;
    source.execute("SET statement_timeout = 0");
    throw TryLater(
        "the standby can make a slot only once the primary has logged its running transactions, "
        "and those have ended. Repeat this command, and meanwhile run on the primary: {}",
        kNudge);
  }
}

}  // namespace

std::string spell_lsn(LogPosition position) {
  return fmt::format("{:X}/{:X}", position.bytes >> 32, position.bytes & 0xFFFFFFFF);
}

LogPosition parse_lsn(std::string_view text) {
  const char* end = text.data() + text.size();
  uint32_t high = 0;
  uint32_t low = 0;
  const char* slash = std::from_chars(text.data(), end, high, 16).ptr;
  if (slash == end || *slash != '/' || std::from_chars(slash + 1, end, low, 16).ptr != end) {
    throw LogLost(fmt::format("'{}' is not a log position", text));
  }
  return {uint64_t{high} << 32 | low};
}

LogPosition query_lsn(Connection& source, const std::string& sql, const Params& params) {
  return parse_lsn(source.query_value(sql, params).value_or(""));
}

std::string slot_name(Connection& source) {
  return source
      .query_value(
          "SELECT 'synchpoint_' || oid FROM pg_database WHERE datname = current_database()")
      .value_or("");
}

std::optional<bool> fails_over(Connection& source, const std::string& slot) {
  const RowBatch rows = source.query(
      "SELECT CAST(to_jsonb(s) -> 'failover' AS boolean) FROM pg_replication_slots s WHERE "
      "slot_name = ?",
      {slot});
  return rows.empty() ? std::optional(false) : Fields(rows[0]).optional(&Fields::flag);
}

void advance_slot(Connection& source, const std::string& slot, LogPosition position) {
  source.query(
      "SELECT pg_replication_slot_advance(slot_name, CAST(? AS pg_lsn)) FROM pg_replication_slots "
      "WHERE slot_name = ? AND confirmed_flush_lsn < CAST(? AS pg_lsn)",
      {spell_lsn(position), slot, spell_lsn(position)});
}

Select slot_messages(const Connection& source, SlotUse use, const std::string& slot,
                     LogPosition end, std::optional<int64_t> limit) {
  return {{"data"},
          fmt::format("pg_logical_slot_{}_binary_changes('{}', '{}', {}, 'proto_version', '1', "
                      "'publication_names', '{}', 'messages', '{}')",
                      use == SlotUse::Peek ? "peek" : "get", slot, spell_lsn(end),
                      limit ? std::to_string(*limit) : "NULL", kPublication,
                      reads_messages(source.address())),
          true};
}

void await_idle_slot(Connection& source) {
  const std::string name = slot_name(source);
  const Deadline limit(std::chrono::seconds(5));
  while (const auto holder = source.query_value(
             "SELECT active_pid FROM pg_replication_slots WHERE slot_name = ?", {name})) {
    if (limit.passed()) {
      throw TryLater("the slot {} is in use by process {}. If that is no Capture's, end it.", name,
                     *holder);
    }
    pause_for(Duration(10));
  }
}

void drop_slot(Connection& source) {
  await_idle_slot(source);
  source.query(
      "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = ?",
      {slot_name(source)});
}

LogPosition create_slot(Connection& source) {
  drop_slot(source);
  const std::string name = slot_name(source);
  if (is_in_recovery(source)) return create_slot_on_standby(source, name);
  log::info("creating the replication slot {}, which waits for open transactions", name);
  const bool can_fail_over =
      source.query_flag("SELECT current_setting('sync_replication_slots', true) IS NOT NULL");
  source.execute("SET lock_timeout = 0");
  const LogPosition start =
      create_named_slot(source, name, can_fail_over ? ", failover => true" : "");
  source.execute("SET lock_timeout = '10s'");
  return start;
}

std::optional<std::string> slot_gap(Connection& source, LogPosition position) {
  const std::string name = slot_name(source);
  const RowBatch rows = source.query(
      "SELECT wal_status = 'lost' OR restart_lsn IS NULL OR confirmed_flush_lsn IS NULL "
      "  OR plugin IS DISTINCT FROM 'pgoutput' OR to_jsonb(s) ->> 'invalidation_reason' IS NOT "
      "NULL,   confirmed_flush_lsn "
      "FROM pg_replication_slots s WHERE slot_name = ?",
      {name});
  const Address& address = source.address();
  if (rows.empty() && address.host() && address.role() != Address::Role::Primary) {
    throw TryLater(
        "the slot {} is not on {}, so Capture waits for the host that has it. If that is gone for "
        "good, run 'synchpoint-capture run --cold'.",
        name, address.host_label());
  }
  if (rows.empty()) return fmt::format("the replication slot {} is gone", name);
  Fields fields(rows[0]);
  if (fields.flag()) {
    return fmt::format("the server has invalidated the slot {} (see max_slot_wal_keep_size{})",
                       name, is_in_recovery(source) ? " and hot_standby_feedback" : "");
  }
  // The server would skip forward without a word.
  if (const LogPosition confirmed = parse_lsn(fields.text()); confirmed > position) {
    return fmt::format("the slot {} is at {}, ahead of the {} that Capture has reached", name,
                       spell_lsn(confirmed), spell_lsn(position));
  }
  // A standby that has restarted replays some of its log again.
  if (inserted_end(source) < position && !is_in_recovery(source)) {
    return fmt::format("the log ends before {}, which Capture has reached", spell_lsn(position));
  }
  return std::nullopt;
}

}  // namespace synchpoint::capture
