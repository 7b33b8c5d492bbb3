#include "capture/run/cold_start.hpp"

#include "capture/run/batch.hpp"
#include "common/capture/installation.hpp"
#include "common/capture/register_store.hpp"
#include "common/capture/signals.hpp"

namespace synchpoint::capture {
namespace {

// A database restored from a dump has the same names for what are, to the log, other tables.
void register_again_if_replaced(Source& source, const Registration& old) {
  Connection& connection = *source.connection;
  const auto present = source.engine->table_id(old.source);
  if (!present || *present == source.engine->table_id(old)) return;
  const auto table = connection.dialect().describe_source(connection, old.source);
  if (!table || old.state == RegistrationState::Dropped) return;
  Registration planned = plan_again(source, old, *table);
  retry_while_busy(old.source, [&] { store_registration(source, planned, old); });
}

}  // namespace

void cold_start(Source& source, LogEngine& engine) {
  Connection& connection = *source.connection;
  const auto lock = lock_definitions(connection);
  // If this is interrupted, the new log is ahead of RESTART, which the next start takes for a gap.
  const std::string start = engine.start_log();
  for (const auto& [id, registration] : read_whole_register(connection)) {
    register_again_if_replaced(source, registration);
  }

  Restart committed = read_restart(connection);
  Registry registry(connection, engine);
  BatchTotals totals;
  committed.register_level = -1;
  Batch batch(connection, engine, registry, committed, totals);
  begin_epoch(batch.editor());
  batch.commit(start, current_time());
}

}  // namespace synchpoint::capture
