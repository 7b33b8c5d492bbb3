#include "common/source/parameters.hpp"

#include "common/base/error.hpp"
#include "common/control/row_mapper.hpp"

namespace synchpoint::capture {
namespace {

void capparms_columns(RowMapper& column, Parameters& row) {
  // The column holds a number of the field's unit.
  const auto span = [&column]<typename Span>(const char* name, Span& field) {
    column(
        name, field, [](Span value) -> int64_t { return value.count(); },
        [](int64_t count) { return Span(count); });
  };
  span("commit_interval", row.commit_interval);
  span("prune_interval", row.prune_interval);
  span("retention_limit", row.retention_limit);
  span("monitor_interval", row.monitor_interval);
  span("monitor_limit", row.monitor_limit);
  span("trace_limit", row.trace_limit);
  span("signal_limit", row.signal_limit);
  span("expiry_limit", row.expiry_limit);
  std::optional<int64_t> conflict_minutes;
  int64_t megabytes = 0;
  column("conflict_limit", conflict_minutes);
  column("memory_limit", megabytes);
  column("autoprune", row.autoprune);
  row.conflict_limit = std::optional<std::chrono::minutes>(conflict_minutes);
  row.memory_limit = static_cast<size_t>(megabytes) << 20;
}

}  // namespace

Parameters read_parameters(Connection& source, const ParameterOverrides& overrides) {
  const ControlTables control(source);
  const std::vector<Parameters> rows = read_records(control, "capparms", capparms_columns, {});
  if (rows.empty()) {
    throw UsageError("ibmsnap_capparms is empty. Restore its row: {}",
                     control.expand("INSERT INTO {capparms} (only_row) VALUES ('Y')"));
  }
  Parameters row = rows.front();
  if (const auto count = overrides.commit_interval) row.commit_interval = Duration(*count);
  if (const auto count = overrides.prune_interval)
    row.prune_interval = std::chrono::seconds(*count);
  if (const auto count = overrides.retention_limit)
    row.retention_limit = std::chrono::minutes(*count);
  if (const auto megabytes = overrides.memory_limit)
    row.memory_limit = static_cast<size_t>(*megabytes) << 20;
  row.autoprune = row.autoprune && !overrides.no_prune;
  return row;
}

}  // namespace synchpoint::capture
