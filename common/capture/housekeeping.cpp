#include "common/capture/housekeeping.hpp"

#include <algorithm>

#include "common/capture/restart.hpp"
#include "common/control/trimming.hpp"
#include "common/db/transaction.hpp"
#include "common/status/units.hpp"

namespace synchpoint::capture {
namespace {

// Apply tells a restored source from a long absence by these rows, so they outlast short limits.
constexpr std::chrono::minutes kShortestCommitRetention = std::chrono::days(7);

void prune_commits(const ControlTables& control, Timestamp cutoff, Position slowest,
                   Position captured) {
  const auto first_kept = control.query_position(
      "SELECT min(synchpoint) FROM {capcommit} WHERE synchtime >= ?", {cutoff});
  const Position kept =
      control.query_position("SELECT min(kept_synchpoint) FROM {pruncntl}").value_or(captured);
  control.execute(
      "DELETE FROM {capcommit} WHERE synchpoint < ? AND NOT EXISTS (SELECT 1 FROM {prune_set} s "
      "WHERE s.synchpoint BETWEEN {capcommit}.first_synchpoint AND {capcommit}.synchpoint)",
      {std::min({captured, kept, std::max(slowest, first_kept.value_or(captured))})});
}

// A set or a snapshot may still look for a tracer that it has not passed.
void prune_signals(const ControlTables& control, Timestamp cutoff, Position slowest) {
  trim_journal(control, {"signal", "signal_id", "signal_time"}, cutoff,
               fmt::format("signal_state <> 'P' AND (signal_subtype IS NULL OR signal_subtype <> "
                           "'TRACER' OR signal_lsn <= {})",
                           slowest.value));
}

}  // namespace

void expire_sets(Connection& source, const Parameters& parameters) {
  const ControlTables control(source);
  const Timestamp now = current_time();
  for (const Row row : control.query(
           "SELECT report_time, expiry_minutes, target_server, set_name, target_label FROM "
           "{prune_set} WHERE expire_time IS NULL")) {
    Fields fields(row);
    const Timestamp reported = fields.time();
    const Timestamp cutoff =
        now - std::chrono::minutes(
                  fields.optional(&Fields::integer).value_or(parameters.expiry_limit.count()));
    if (reported >= cutoff) continue;
    // Readers of CCDs hold no CD rows.
    const int64_t marked = control.execute(
        "UPDATE {prune_set} SET expire_time = ? WHERE target_server = ? AND set_name = ? AND "
        "report_time < ? AND expire_time IS NULL AND NOT EXISTS (SELECT 1 FROM {pruncntl} m JOIN "
        "{register} t ON t.source_owner = m.source_owner AND t.source_table = m.source_table WHERE "
        "m.target_server = ? AND m.set_name = ? AND (m.kept_synchpoint IS NOT NULL OR "
        "t.source_structure = 3))",
        {now, row[2], row[3], cutoff, row[2], row[3]});
    if (marked == 0) continue;
    trace(source, log::Level::Warning,
          fmt::format("set {} of {} has expired, having last run {}. It holds no CD rows now, and "
                      "is refreshed if it returns.",
                      row[3].value_or(""), row[4].value_or(""), spell_age(reported)));
  }
}

void prune_records(Connection& source, const Parameters& parameters, Position captured) {
  const ControlTables control(source);
  const Timestamp now = current_time();
  const Timestamp retained = now - std::max(parameters.retention_limit, kShortestCommitRetention);
  const Position slowest =
      control.query_position("SELECT min(synchpoint) FROM {prune_set} WHERE expire_time IS NULL")
          .value_or(captured);
  prune_commits(control, retained, slowest, captured);
  prune_signals(control, now - parameters.signal_limit, slowest);
  control.execute("DELETE FROM {captrace} WHERE trace_time < ?", {now - parameters.trace_limit});
  control.execute("DELETE FROM {row_times} WHERE upload_time < ?", {retained});
  control.execute("DELETE FROM {capmon} WHERE monitor_time < ?", {now - parameters.monitor_limit});
  if (const auto limit = parameters.conflict_limit)
    trim_journal(control, {"conflicts", "conflict_id", "conflict_time"}, now - *limit);
}

}  // namespace synchpoint::capture
