#include "apply/commands/run/housekeeper.hpp"

#include "apply/refresh/log_tables.hpp"
#include "apply/set/identity.hpp"
#include "common/base/log.hpp"
#include "common/control/place.hpp"
#include "common/control/trimming.hpp"
#include "common/db/transaction.hpp"

namespace synchpoint::apply {
namespace {

using std::chrono::minutes;

void quietly(std::string_view task, const std::function<void()>& work) {
  try {
    work();
  } catch (const DatabaseError& error) {
    const auto level = error.code() == ExitCode::TryLater ? log::Level::Debug : log::Level::Warning;
    log::write(level, fmt::format("cannot {}: {}", task, error.what()));
  }
}

// From the source's commit to the end of the cycle. A refresh and a notice have none.
std::optional<int64_t> delay_ms(const ControlTables& control, std::optional<int64_t> trail_id) {
  if (!trail_id) return std::nullopt;
  const RowBatch rows =
      control.select("applytrail", "endtime, synchtime", {{"trail_id", trail_id}});
  if (rows.empty() || !rows[0][1]) return std::nullopt;
  Fields fields(rows[0]);
  const Timestamp end = fields.time();
  return std::max<int64_t>(std::chrono::round<Duration>(end - fields.time()).count(), 0);
}

// Gives each set that has applied rows since `after` a row of ibmsnap_applymon. Of its cycles, the
// first shows the end of an outage and the last a backlog that grows.
void sum_up(const ControlTables& control, const std::string& qualifier, int64_t after,
            int64_t through) {
  constexpr std::string_view kMirrored =
      "CASE WHEN full_refresh = 'N' AND whos_on_first = 'S' THEN trail_id END";
  const RowBatch sums = control.query(
      fmt::format(
          "SELECT set_name, sum(set_inserted + set_updated + set_deleted), min({0}), "
          "max({0}) FROM {{applytrail}} WHERE trail_id > ? AND trail_id <= ? AND "
          "apply_qual = ? AND set_inserted + set_updated + set_deleted > 0 GROUP BY set_name",
          kMirrored),
      {after, through, qualifier});
  for (const Row row : sums) {
    Fields fields(row.from(2));
    const auto first = delay_ms(control, fields.optional(&Fields::integer));
    const auto last = delay_ms(control, fields.optional(&Fields::integer));
    control.insert("applymon", {{"monitor_time", current_time()},
                                {"set_name", row[0]},
                                {"rows_applied", row[1]},
                                {"delay_ms", std::max(first, last)}});
  }
}

}  // namespace

void Housekeeper::tend(RunMode mode) {
  if (!next_.passed()) return;
  quietly("note the target's place", [this] { keep_place(target_.store(), Side::Target); });
  quietly("report to ibmsnap_applyrun", [&] { report(mode); });
  quietly("delete the target's old control rows", [this] { trim(); });
  next_ = Deadline(interval_);
}

void Housekeeper::tend(const SubscriptionSet& set, Source& source) {
  if (!set.has_captured_member || !next_of_set_[set.name].passed()) return;
  const RowBatch interval =
      ControlTables(target_.store()).query("SELECT monitor_interval FROM {applyparms}");
  next_of_set_[set.name] =
      Deadline(interval.empty() ? interval_ : std::chrono::seconds(Fields(interval[0]).integer()));
  try {
    if (source.control->takes_reports(target_.reader(set))) report_to_source(target_, set, source);
  } catch (const DatabaseError& error) {
    if (error.transient()) throw;  // the cycle would wait for the same lock, and as long again
    log::warning("cannot report to the source of set {}: {}", set.name, error.what());
  }
}

void Housekeeper::sign_off() {
  quietly("report to ibmsnap_applyrun", [this] { report(RunMode::StoppedDaemon); });
}

void Housekeeper::report(RunMode mode) {
  const ControlTables control(target_.store());
  const ControlTables::Assignments key{{"apply_qual", qualifier_}};
  Transaction transaction(target_.store());
  const RowBatch before = control.select("applyrun", "last_trail", key);
  const int64_t last_trail = Fields(control.select("applytrail", "max(trail_id)", {})[0]).integer();
  sum_up(control, qualifier_, before.empty() ? 0 : Fields(before[0]).integer(), last_trail);
  ControlTables::Assignments values{{"run_mode", static_cast<char>(mode)},
                                    {"run_place", run_place()},
                                    {"report_time", current_time()},
                                    {"last_trail", last_trail}};
  if (before.empty()) {
    values.push_back(key.front());
    control.insert("applyrun", values);
  } else {
    control.update("applyrun", values, key);
  }
  transaction.commit();
}

void Housekeeper::trim() {
  const ControlTables control(target_.store());
  const RowBatch rows = control.select(
      "applyparms", "monitor_interval, monitor_limit, trail_limit, log_table_limit", {});
  if (rows.empty()) {
    control.insert("applyparms", {{"only_row", true}});
    return;
  }
  Fields fields(rows[0]);
  interval_ = std::chrono::seconds(fields.integer());
  const auto cutoff = [&fields] { return time_ago(minutes(fields.integer())); };
  trim_journal(control, {"applymon", "monitor_id", "monitor_time"}, cutoff());
  const Timestamp trail_cutoff = cutoff();
  // Its last row stays, since an engine may count on from the highest id that is left.
  const int64_t last_trail = Fields(control.select("applytrail", "max(trail_id)", {})[0]).integer();
  trim_journal(control, {"applytrail", "trail_id", "endtime"}, trail_cutoff,
               fmt::format("trail_id < {}", last_trail));
  trim_journal(control, {"validations", "validation_id", "endtime"}, trail_cutoff);
  drop_old_log_tables(target_, cutoff());
}

}  // namespace synchpoint::apply
