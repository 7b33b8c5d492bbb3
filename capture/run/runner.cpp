#include "capture/run/runner.hpp"

#include "capture/engines/registry.hpp"
#include "capture/log/log_engine.hpp"
#include "capture/run/batch.hpp"
#include "capture/run/session.hpp"
#include "common/cli/daemon.hpp"
#include "common/control/control_tables.hpp"
#include "common/control/layout.hpp"
#include "common/control/place.hpp"
#include "common/engines/registry.hpp"
#include "common/source/installation.hpp"
#include "common/source/register_store.hpp"
#include "common/source/signals.hpp"
#include "common/status/presence.hpp"

namespace synchpoint::capture {
namespace {

// A database restored from a dump has the same names for what are, to the log, other tables.
void register_again_if_replaced(Source& source, const Registration& old) {
  Connection& connection = *source.connection;
  const auto present = source.engine->table_id(old.source);
  if (!present || *present == source.engine->table_id(old)) return;
  const auto table = connection.describe_source(old.source);
  if (!table || old.state == RegistrationState::Dropped) return;
  Registration planned = plan_again(source, old, *table);
  retry_while_busy(old.source, [&] { store_registration(source, planned, old); });
}

// Gives up the old place in the log and goes on from its end, in a new epoch. Positions keep
// rising. Every set that sees the new epoch refreshes its targets. The caller holds Capture's lock.
void cold_start(Source& source, LogEngine& engine) {
  Connection& connection = *source.connection;
  const auto lock = lock_definitions(connection);
  // If this is interrupted, the new log is ahead of RESTART, which the next start takes for a gap.
  const std::string start = engine.start_log();
  for (const auto& [id, registration] : read_whole_register(connection)) {
    register_again_if_replaced(source, registration);
  }

  Restart committed = read_restart(connection);
  RegisterCache cache(connection, engine);
  BatchTotals totals;
  committed.register_level = -1;
  Batch batch(connection, engine, cache, committed, totals);
  begin_epoch(batch.editor());
  batch.commit(start, current_time());
}

void stop_registration(Connection& source, const BrokenRegistration& broken) {
  Transaction transaction(source);
  raise_register_level(source);
  ControlTables(source).update("register", {{"state", 'S'}, {"state_info", broken.what()}},
                               {{"registration_id", broken.registration_id()}});
  trace(source, log::Level::Error, broken.what());
  transaction.commit();
}

void run_sessions(Connection& source, LogEngine& engine, const RunOptions& options) {
  while (true) {
    try {
      Session session(source, engine, options.overrides);
      if (options.once) return session.run_to_end_of_log();
      log::info("reading the log of {}", source.address().label());
      return session.run_for_ever();
    } catch (const BrokenRegistration& broken) {
      stop_registration(source, broken);
    } catch (const LogLost& lost) {
      ControlTables(source).insert(
          "captrace",
          {{"trace_time", current_time()}, {"operation", "ERROR"}, {"description", lost.what()}});
      throw;
    }
  }
}

// `status` can do without this, and the connection may be what has failed.
void try_to_report(const std::function<void()>& report) {
  try {
    report();
  } catch (const Error& error) {
    log::debug("cannot report to ibmsnap_restart: {}", error.what());
  }
}

void read_log(Source& source, LogEngine& engine, RunOptions& options) {
  Connection& connection = *source.connection;
  const auto report = [&connection](RunMode mode) {
    ControlTables(connection)
        .update("restart", {{"run_mode", static_cast<char>(mode)}, {"run_place", run_place()}}, {});
  };
  const auto sign_off = [&] {
    if (!options.once) try_to_report([&] { report(RunMode::StoppedDaemon); });
  };
  report(options.once ? RunMode::Once : RunMode::Daemon);
  try {
    if (options.cold || !read_restart(connection).log_position) cold_start(source, engine);
    options.cold = false;
    const auto catalog = connect_source(connection.address());
    run_sessions(connection, *log_engine(*catalog), options);
    sign_off();
  } catch (const Error& error) {
    if (stop_requested()) {
      sign_off();
    } else if (error.code() != ExitCode::TryLater) {
      try_to_report([&] { note_error(connection, error.what()); });
    }
    throw;
  }
}

void run_connected(const Address& address, RunOptions& options) {
  Source source = open_source(address);
  require_source_tables(*source.connection);
  if (!options.cold) keep_place(*source.connection, Side::Source);
  auto lock = try_lock_capture(*source.connection);
  if (!lock && options.once) throw TryLater("another Capture is running on {}", address.label());
  if (!lock && options.cold) {
    throw UsageError("another Capture is running on {}; stop it before a cold start",
                     address.label());
  }
  if (!lock) lock = stand_by("Capture", [&] { return try_lock_capture(*source.connection); });

  // It is the one command that a restore or a failover needs.
  if (options.cold) claim_place(*source.connection, Side::Source);
  const auto engine = log_engine(*source.connection);
  if (!engine) return run_without_log(source, options);
  read_log(source, *engine, options);
}

}  // namespace

void run(const Address& address, RunOptions options) {
  catch_stop_signals();
  if (options.once) return run_connected(address, options);
  keep_running([&] { run_connected(address, options); });
}

}  // namespace synchpoint::capture
