#include "capture/run/cold_start.hpp"

#include "capture/admin/installation.hpp"
#include "capture/register_store.hpp"
#include "capture/run/signals.hpp"
#include "common/control/control_tables.hpp"

namespace synchpoint::capture {
namespace {

// A database restored from a dump has the same names for what are, to the log, other tables.
void register_again_if_replaced(Source& source, const Registration& old) {
  Connection& connection = *source.connection;
  const auto present = source.engine->table_id(old.source);
  if (!present || *present == source.engine->table_id(old)) return;
  const auto table = connection.dialect().describe(connection, old.source);
  if (!table || old.state == RegistrationState::Dropped) return;
  retry_while_busy(old.source, [&] {
    Transaction transaction(connection);
    lock_restart(connection);
    erase_registration(connection, old);
    Registration planned = plan_again(source, old, *table);
    create_registration(source, planned);
    transaction.commit();
  });
}

// These were sent before the new log begins, so it will never show them.
void answer_pending_signals(Connection& source, SignalHandler& handler, Position position) {
  const ControlTables control(source);
  for (const Row row :
       control.select("signal", "signal_id, signal_type, signal_subtype, signal_input_in",
                      {{"signal_state", 'P'}}, "ORDER BY signal_id")) {
    handler.obey(make_signal(Fields(row).integer(), row[1], row[2], row[3]), position, nullptr);
  }
}

}  // namespace

void cold_start(Source& source) {
  Connection& connection = *source.connection;
  const ControlTables control(connection);
  const auto lock = lock_definitions(connection);
  // If this is interrupted, the new log is ahead of RESTART, which the next start takes for a gap.
  const LogPosition start = source.engine->start_log();
  for (const auto& [id, registration] : read_whole_register(connection)) {
    register_again_if_replaced(source, registration);
  }

  Restart committed = read_restart(connection);
  Registry registry(connection, *source.engine);
  BatchTotals totals;
  committed.register_level = -1;
  Batch batch(connection, registry, committed, totals);
  for (auto& [id, registration] : registry.registrations())
    batch.note_gap(registration, "Capture was cold started");
  const Position position = batch.take_position();
  Requests moot;
  SignalHandler handler(connection, *source.engine, registry, batch, moot);
  answer_pending_signals(connection, handler, position);
  // As if every member had sent its CAPSTART anew. A history keeps its start, and so sees its gap.
  control.execute("UPDATE {pruncntl} SET synchpoint = NULL WHERE kept_synchpoint IS NULL");
  for (const Row member : control.query(
           "SELECT m.map_id FROM {pruncntl} m JOIN {register} r ON r.source_owner = m.source_owner "
           "AND r.source_table = m.source_table WHERE r.state IN ('A', 'I') AND r.source_structure "
           "= 1")) {
    handler.obey(make_signal(0, "CMD", "CAPSTART", member[0]), position, nullptr);
  }
  control.update("restart", {{"epoch", random_token()}}, {});
  trace(connection, log::Level::Warning, "cold start: every target will be refreshed");
  batch.commit(source.engine->spell(start));
  for (const int64_t id : moot.prunes) complete_signal(connection, id);
}

}  // namespace synchpoint::capture
