#include "apply/commands/status/history.hpp"

#include <algorithm>

#include "common/control/control_tables.hpp"

namespace synchpoint::apply {
namespace {

using std::chrono::seconds;

constexpr seconds kLongestSpan = std::chrono::days(1);
constexpr int64_t kPeriods = 96;
constexpr size_t kFailuresShown = 10;

std::vector<TrailFailure> read_failures(const ControlTables& control) {
  std::vector<TrailFailure> failures;
  for (int64_t before = INT64_MAX; failures.size() < kFailuresShown;) {
    const RowBatch rows = control.query(
        "SELECT trail_id, endtime, set_name, apperrm FROM {applytrail} WHERE trail_id = (SELECT "
        "max(trail_id) FROM {applytrail} WHERE status = -1 AND trail_id < ?)",
        {before});
    if (rows.empty()) break;
    Fields fields(rows[0]);
    before = fields.integer();
    failures.push_back({fields.time(), fields.text(), fields.text()});
  }
  return failures;
}

}  // namespace

History read_history(Connection& target) {
  const ControlTables control(target);
  const Timestamp now = current_time();
  const RowBatch rows = control.query(
      "SELECT monitor_time, set_name, rows_applied, delay_ms FROM {applymon} WHERE monitor_time > "
      "? AND monitor_time <= ? ORDER BY monitor_time",
      {now - kLongestSpan, now});
  // A whole number of monitor intervals, so that each period has as many rows as the next.
  const seconds interval(
      Fields(control.select("applyparms", "max(monitor_interval)", {})[0]).integer());
  const auto span =
      rows.empty() ? seconds() : std::chrono::floor<seconds>(now - Fields(rows[0]).time());
  History history{.period = interval * std::max<int64_t>(
                                           (span / kPeriods + interval - seconds(1)) / interval, 1),
                  .failures = read_failures(control)};
  history.start = now - history.period * kPeriods;
  for (const Row row : rows) {
    Fields fields(row);
    const auto period = static_cast<size_t>(
        std::clamp<int64_t>((fields.time() - history.start) / history.period, 0, kPeriods - 1));
    SetHistory& set = history.sets[fields.text()];
    set.delay_seconds.resize(kPeriods);
    set.rows_per_second.resize(kPeriods);
    std::optional<double>& rate = set.rows_per_second[period];
    rate = rate.value_or(0) +
           static_cast<double>(fields.integer()) / static_cast<double>(history.period.count());
    if (const auto delay = fields.optional(&Fields::integer))
      set.delay_seconds[period] =
          std::max(set.delay_seconds[period].value_or(0), static_cast<double>(*delay) / 1000);
  }
  return history;
}

}  // namespace synchpoint::apply
