#include "common/engines/postgresql/slot.hpp"

#include <charconv>

#include "common/base/log.hpp"
#include "common/base/stop.hpp"
#include "common/engines/postgresql/publication.hpp"

namespace synchpoint::capture {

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

void advance_slot(Connection& source, const std::string& slot, LogPosition position) {
  source.query(
      "SELECT pg_replication_slot_advance(slot_name, CAST(? AS pg_lsn)) FROM pg_replication_slots "
      "WHERE slot_name = ? AND confirmed_flush_lsn < CAST(? AS pg_lsn)",
      {spell_lsn(position), slot, spell_lsn(position)});
}

Select slot_messages(SlotUse use, const std::string& slot, LogPosition end,
                     std::optional<int64_t> limit) {
  return {{"data"},
          fmt::format("pg_logical_slot_{}_binary_changes('{}', '{}', {}, 'proto_version', '1', "
                      "'publication_names', '{}')",
                      use == SlotUse::Peek ? "peek" : "get", slot, spell_lsn(end),
                      limit ? std::to_string(*limit) : "NULL", kPublication),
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
  log::info("creating the replication slot {}, which waits for open transactions", name);
  source.execute("SET lock_timeout = 0");
  const LogPosition start = query_lsn(
      source, "SELECT lsn FROM pg_create_logical_replication_slot(CAST(? AS name), 'pgoutput')",
      {name});
  source.execute("SET lock_timeout = '10s'");
  return start;
}

std::optional<std::string> slot_gap(Connection& source, LogPosition position) {
  const std::string name = slot_name(source);
  const RowBatch rows = source.query(
      "SELECT wal_status = 'lost' OR restart_lsn IS NULL OR confirmed_flush_lsn IS NULL "
      "  OR plugin IS DISTINCT FROM 'pgoutput' OR to_jsonb(s) ->> 'invalidation_reason' IS NOT "
      "NULL, "
      "  confirmed_flush_lsn, pg_current_wal_insert_lsn() "
      "FROM pg_replication_slots s WHERE slot_name = ?",
      {name});
  if (rows.empty()) return fmt::format("the replication slot {} is gone", name);
  Fields fields(rows[0]);
  if (fields.flag()) {
    return fmt::format("the server has invalidated the slot {} (see max_slot_wal_keep_size)", name);
  }
  // The server would skip forward without a word.
  if (const LogPosition confirmed = parse_lsn(fields.text()); confirmed > position) {
    return fmt::format("the slot {} is at {}, ahead of the {} that Capture has reached", name,
                       spell_lsn(confirmed), spell_lsn(position));
  }
  if (parse_lsn(fields.text()) < position) {
    return fmt::format("the log ends before {}, which Capture has reached", spell_lsn(position));
  }
  return std::nullopt;
}

}  // namespace synchpoint::capture
