#include "capture/engines/postgresql/continuity.hpp"

#include "common/control/control_tables.hpp"
#include "common/engines/postgresql/link.hpp"
#include "common/engines/postgresql/slot.hpp"
#include "common/engines/postgresql/standbys.hpp"

namespace synchpoint::capture {
namespace {

std::optional<LogProof> stored_proof(Connection& store) {
  const RowBatch rows = ControlTables(store).select("restart", "log_proof", {});
  if (rows.empty() || !rows[0][0]) return std::nullopt;
  Strings parts = split(Fields(rows[0]).text(), ' ');
  parts.resize(2);
  return LogProof{parse_integer(parts[0]).value_or(0), parts[1]};
}

int64_t timeline_of(Connection& source) {
  if (is_in_recovery(source)) return 0;
  return Fields(source.query("SELECT CAST(CAST('x' || left(pg_walfile_name(pg_current_wal_lsn()), "
                             "8) AS bit(32)) AS bigint)")[0])
      .integer();
}

// Hex of a fixed width sorts as its number does.
std::string in_hex(LogPosition position) { return fmt::format("{:016x}", position.bytes); }

void require_same_last_commit(Connection& source, LogPosition position, const LogProof& proof) {
  const std::string slot = slot_name(source);
  const LogPosition confirmed = query_lsn(
      source, "SELECT confirmed_flush_lsn FROM pg_replication_slots WHERE slot_name = ?", {slot});
  if (confirmed >= position) return;
  await_standbys(source);
  const auto found = source.query_value(fmt::format(
      "SELECT max(encode(substring(data FROM 2 FOR 16), 'hex') COLLATE \"C\") FROM {} WHERE "
      "get_byte(data, 0) = ascii('B') AND substring(data FROM 2 FOR 8) < decode('{}', 'hex')",
      slot_messages(source, SlotUse::Peek, slot, position).from, in_hex(position)));
  const bool expects_one = proof.last_commit >= in_hex(confirmed);
  if (found.value_or("") == (expects_one ? proof.last_commit : "")) return;
  throw LogLost(fmt::format(
      "the log before {} is not the one that Capture has read, as after a restore, or a failover "
      "to a standby that was behind",
      spell_lsn(position)));
}

}  // namespace

std::string LogProof::text() const { return fmt::format("{} {}", timeline, last_commit); }

LogProof require_same_log(Connection& source, LogPosition position, CatalogListener& catalog) {
  const std::optional<LogProof> stored = stored_proof(source.store());
  const int64_t timeline = timeline_of(source);
  const std::string& label = source.address().label();
  if (timeline == 0 && stored && stored->timeline != 0) {
    throw TryLater(
        "{} is a standby now, and Capture waits for its promotion. To capture from a standby, run "
        "'synchpoint-capture run --cold' there.",
        label);
  }
  await_idle_slot(source);
  if (const auto gap = slot_gap(source, position)) throw LogLost(*gap);
  if (timeline == 0 && flushed_end(source) < position)
    throw TryLater("{} has yet to replay its log up to {}", label, spell_lsn(position));
  if (!stored) return {timeline};
  require_same_last_commit(source, position, *stored);
  if (stored->timeline != 0 && stored->timeline != timeline) catalog.on_failover();
  return {timeline, stored->last_commit};
}

// Only a replication connection can do that.
void let_slot_fail_over(Connection& source) {
  const std::string slot = slot_name(source);
  if (fails_over(source, slot) != false || is_in_recovery(source) ||
      source.address().scheme() != Address::Scheme::Postgresql)
    return;
  postgresql::Link(source.address(), postgresql::Link::Purpose::Replication)
      .execute(fmt::format("ALTER_REPLICATION_SLOT {} (FAILOVER)", slot));
}

}  // namespace synchpoint::capture
