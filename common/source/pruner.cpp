#include "common/source/pruner.hpp"

#include <algorithm>

#include "common/base/log.hpp"
#include "common/control/change_tables.hpp"
#include "common/control/control_tables.hpp"
#include "common/control/registration.hpp"
#include "common/control/trimming.hpp"
#include "common/db/transaction.hpp"
#include "common/source/restart.hpp"
#include "common/status/units.hpp"

namespace synchpoint::capture {
namespace {

// What pruning does at a source, besides deleting CD and UOW rows.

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

// Marks the sets that have not reported within their expiry, so that they hold no CD rows. One
// that has rows kept for a history never expires.
void expire_sets(Connection& source, const Parameters& parameters) {
  const ControlTables control(source);
  const Timestamp now = current_time();
  for (const Row row : control.query(
           "SELECT report_time, expiry_minutes, target_server, set_name, target_label FROM "
           "{prune_set} WHERE expire_time IS NULL")) {
    Fields fields(row);
    const Timestamp reported = fields.time();
    const Timestamp cutoff = time_ago(std::chrono::minutes(
        fields.optional(&Fields::integer).value_or(parameters.expiry_limit.count())));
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

// Forgets the sets that have been expired for as long again as expiry_limit.
void remove_expired_sets(Connection& source, const Parameters& parameters) {
  const ControlTables control(source);
  const Timestamp cutoff = time_ago(parameters.expiry_limit);
  for (const Row row : control.query(
           "SELECT target_server, set_name, target_label FROM {prune_set} WHERE expire_time < ?",
           {cutoff})) {
    Transaction transaction(source);
    if (control.execute(
            "DELETE FROM {prune_set} WHERE target_server = ? AND set_name = ? AND expire_time < ?",
            {row[0], row[1], cutoff}) == 0)
      continue;
    control.remove("pruncntl", {{"target_server", row[0]}, {"set_name", row[1]}});
    trace(source, log::Level::Info,
          fmt::format("set {} of {} expired long ago, and is forgotten", row[1].value_or(""),
                      row[2].value_or("")));
    transaction.commit();
  }
}

// Deletes the old rows of the other control tables. `captured` is Capture's position.
void prune_records(Connection& source, const Parameters& parameters, Position captured) {
  const ControlTables control(source);
  const Timestamp retained =
      time_ago(std::max(parameters.retention_limit, kShortestCommitRetention));
  const Position slowest =
      control.query_position("SELECT min(synchpoint) FROM {prune_set} WHERE expire_time IS NULL")
          .value_or(captured);
  prune_commits(control, retained, slowest, captured);
  prune_signals(control, time_ago(parameters.signal_limit), slowest);
  control.execute("DELETE FROM {captrace} WHERE trace_time < ?",
                  {time_ago(parameters.trace_limit)});
  control.execute("DELETE FROM {row_times} WHERE upload_time < ?", {retained});
  control.execute("DELETE FROM {capmon} WHERE monitor_time < ?",
                  {time_ago(parameters.monitor_limit)});
  if (const auto limit = parameters.conflict_limit)
    trim_journal(control, {"conflicts", "conflict_id", "conflict_time"}, time_ago(*limit),
                 "(rej_code = '0' OR acknowledged = 'Y')");
}

PruneBounds read_bounds(Connection& source, const Parameters& parameters) {
  const ControlTables control(source);
  Transaction snapshot(source, Access::Snapshot);
  PruneBounds bounds;
  bounds.captured =
      control.query_position("SELECT max_commitseq FROM {restart}").value_or(Position());
  const auto first_kept = first_unit_where(source, {}, {INT64_MAX}, "ibmsnap_logmarker >= ?",
                                           {time_ago(parameters.retention_limit)});
  bounds.expired = first_kept ? first_kept->previous() : bounds.captured;
  bounds.slowest =
      control.query_position("SELECT min(synchpoint) FROM {prune_set}").value_or(bounds.captured);
  bounds.registrations = read_register(source);
  // A member holds nothing until its CAPSTART is answered: its refresh comes later still.
  for (const Row row : control.query(
           "SELECT m.source_owner, m.source_table, "
           "min(CASE WHEN s.synchpoint > m.synchpoint THEN s.synchpoint ELSE m.synchpoint END) "
           "FROM {pruncntl} m LEFT JOIN {prune_set} s "
           "ON s.target_server = m.target_server AND s.set_name = m.set_name "
           "WHERE m.synchpoint IS NOT NULL AND s.expire_time IS NULL GROUP BY m.source_owner, "
           "m.source_table")) {
    Fields fields(row);
    const TableName table = fields.table_name();
    bounds.applied[table] = fields.position();
  }
  for (const Row row :
       control.query("SELECT source_owner, source_table, min(kept_synchpoint) FROM {pruncntl} "
                     "WHERE kept_synchpoint IS NOT NULL GROUP BY source_owner, source_table")) {
    Fields fields(row);
    const TableName table = fields.table_name();
    bounds.kept[table] = fields.position();
  }
  snapshot.commit();
  return bounds;
}

}  // namespace

PruneResult prune(Connection& source, const Parameters& parameters, const std::stop_token& stop) {
  remove_expired_sets(source, parameters);
  expire_sets(source, parameters);
  const PruneBounds bounds = read_bounds(source, parameters);
  const PruneResult result = change_store(source)->prune(bounds, stop);
  if (!stop.stop_requested()) prune_records(source, parameters, bounds.captured);
  return result;
}

}  // namespace synchpoint::capture
