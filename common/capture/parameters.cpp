#include "common/capture/parameters.hpp"

#include "common/control/control_tables.hpp"
#include "common/error.hpp"

namespace synchpoint::capture {

Parameters read_parameters(Connection& source, const ParameterOverrides& overrides) {
  const ControlTables control(source);
  const RowBatch rows =
      control.select("capparms",
                     "commit_interval, prune_interval, retention_limit, memory_limit, "
                     "monitor_interval, monitor_limit, trace_limit, signal_limit, conflict_limit, "
                     "expiry_limit, autoprune",
                     {});
  if (rows.empty()) {
    throw UsageError("ibmsnap_capparms is empty. Restore its row: {}",
                     control.expand("INSERT INTO {capparms} (only_row) VALUES ('Y')"));
  }
  using std::chrono::minutes;
  using std::chrono::seconds;
  Fields fields(rows[0]);
  return {
      .commit_interval = Duration(overrides.commit_interval.value_or(fields.integer())),
      .prune_interval = seconds(overrides.prune_interval.value_or(fields.integer())),
      .retention_limit = minutes(overrides.retention_limit.value_or(fields.integer())),
      .memory_limit = static_cast<size_t>(overrides.memory_limit.value_or(fields.integer())) << 20,
      .monitor_interval = seconds(fields.integer()),
      .monitor_limit = minutes(fields.integer()),
      .trace_limit = minutes(fields.integer()),
      .signal_limit = minutes(fields.integer()),
      .conflict_limit = std::optional<minutes>(fields.optional(&Fields::integer)),
      .expiry_limit = minutes(fields.integer()),
      .autoprune = fields.flag() && !overrides.no_prune,
  };
}

}  // namespace synchpoint::capture
