#include "common/source/pruner.hpp"

#include <algorithm>

#include "common/base/fault_point.hpp"
#include "common/base/log.hpp"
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

constexpr int64_t kCommitsPerSlice = 20000;
// Fewer are left to the server: each VACUUM reads the list of all tables.
constexpr int64_t kRowsWorthReclaiming = 1000;

// How far each table may be pruned, as one snapshot shows it.
struct Bounds {
  Position captured;
  Position expired;
  Position slowest;  // of the sets

  Registrations registrations;
  std::map<TableName, Position> applied;  // by the slowest member
  std::map<TableName, Position> kept;     // for histories, however old

  Position of(const Registration& registration) const {
    const auto held = applied.find(registration.source);
    const Position bound =
        held == applied.end() ? captured : std::min(captured, std::max(held->second, expired));
    const auto floor = kept.find(registration.source);
    return floor == kept.end() ? bound : std::min(bound, floor->second);
  }
};

Bounds read_bounds(Connection& source, const Parameters& parameters) {
  const ControlTables control(source);
  Transaction snapshot(source, Access::Snapshot);
  Bounds bounds;
  bounds.captured =
      control.query_position("SELECT max_commitseq FROM {restart}").value_or(Position());
  const auto first_kept = control.query_position(
      "SELECT min(ibmsnap_commitseq) FROM {uow} WHERE ibmsnap_logmarker >= ?",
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

class Pruner {
 public:
  Pruner(Connection& source, std::stop_token stop) : source_(source), stop_(std::move(stop)) {}

  // Deletes the rows after `from` up to `to` that meet the condition. With each slice goes
  // `record`, which gets the last position deleted. Returns the number of rows.
  template <typename Record>
  int64_t delete_rows(const TableName& table, Position from, Position to,
                      std::string_view condition, Record record) {
    const std::string rows =
        fmt::format("FROM {} WHERE ibmsnap_commitseq > ? AND ibmsnap_commitseq <= ? AND {}",
                    quote(table), condition);
    const auto find = [&](const char* aggregate, Position end) {
      return Fields(source_.query(fmt::format("SELECT {}(ibmsnap_commitseq) {}", aggregate, rows),
                                  {from, end})[0])
          .optional(&Fields::position);
    };
    int64_t deleted = 0;
    while (!stop_.stop_requested() && from < to) {
      const auto first = find("min", to);
      if (!first) break;
      const Position end = std::min(to, Position{first->value + kCommitsPerSlice});
      Transaction transaction(source_);
      const Position last = find("max", end).value_or(*first);
      deleted += source_.execute("DELETE " + rows, {from, last});
      record(last);
      fault_point("prune-before-commit");
      transaction.commit();
      fault_point("prune-after-commit");
      from = end;
      throw_if_stop_requested();
    }
    if (deleted >= kRowsWorthReclaiming && !stop_.stop_requested())
      source_.dialect().reclaim_space(source_, table);
    return deleted;
  }

  int64_t prune_cd_table(const Registration& registration, Position bound) {
    const Position pruned = registration.cd_old_synchpoint.value_or(Position());
    const Position newest = registration.cd_new_synchpoint.value_or(Position());
    try {
      const auto record = [&](Position last) {
        ControlTables(source_).execute(
            "UPDATE {register} SET cd_old_synchpoint = ? WHERE registration_id = ? "
            "AND (cd_old_synchpoint IS NULL OR cd_old_synchpoint < ?)",
            {last, registration.id, last});
      };
      const int64_t deleted =
          delete_rows(registration.cd, pruned, std::min(bound, newest), "1 = 1", record);
      // Its rows of ibmsnap_cascades go next.
      if (registration.cascade_synchpoint <= pruned) return deleted;
      const auto cascaded = ControlTables(source_).query_position(
          "SELECT max(ibmsnap_commitseq) FROM {cascades} WHERE ibmsnap_commitseq <= ?",
          {std::min(registration.cascade_synchpoint.value(), bound)});
      if (cascaded && !stop_.stop_requested()) record(*cascaded);
      return deleted;
    } catch (const DatabaseError& error) {
      if (error.transient()) throw;
      log::warning("cannot prune {}: {}", to_string(registration.cd), error.what());
      return 0;
    }
  }

 private:
  Connection& source_;
  std::stop_token stop_;
};

}  // namespace

PruneResult prune(Connection& source, const Parameters& parameters, const std::stop_token& stop) {
  remove_expired_sets(source, parameters);
  expire_sets(source, parameters);
  const Bounds bounds = read_bounds(source, parameters);
  Pruner pruner(source, stop);
  PruneResult result;
  Position uow_bound = bounds.captured;
  for (const auto& [id, registration] : bounds.registrations) {
    const Position bound = bounds.of(registration);
    result.cd_rows += pruner.prune_cd_table(registration, bound);
    if (registration.cd_new_synchpoint > bound) uow_bound = std::min(uow_bound, bound);
  }
  if (!stop.stop_requested() && any_of(bounds.registrations, [](auto& entry) {
        return entry.second.cascade_synchpoint.has_value();
      }))
    pruner.delete_rows(source.dialect().control_table("cascades"), {}, uow_bound, "1 = 1",
                       [](Position /*last*/) {});
  // After the CD rows, so that none is ever without its UOW row. A rejected one stays until it
  // expires. One from a trigger stays until every set has passed it, since a set may know its
  // source by it.
  result.uow_rows =
      pruner.delete_rows(source.dialect().control_table("uow"), {}, uow_bound,
                         fmt::format("((ibmsnap_rej_code = '0' AND (log_position <> '' OR "
                                     "ibmsnap_commitseq <= {})) OR ibmsnap_commitseq <= {})",
                                     bounds.slowest.value, bounds.expired.value),
                         [](Position /*last*/) {});
  if (!stop.stop_requested()) prune_records(source, parameters, bounds.captured);
  return result;
}

}  // namespace synchpoint::capture
