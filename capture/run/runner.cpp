#include "capture/run/runner.hpp"

#include "capture/run/cold_start.hpp"
#include "capture/run/session.hpp"
#include "capture/sqlite/tender.hpp"
#include "common/capture/installation.hpp"
#include "common/control/control_tables.hpp"
#include "common/control/layout.hpp"
#include "common/daemon.hpp"

namespace synchpoint::capture {
namespace {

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

void run_connected(const Address& address, RunOptions& options) {
  Source source(address);
  require_source_tables(*source.connection);
  auto lock = try_lock_capture(*source.connection);
  if (!lock && options.once) throw TryLater("another Capture is running on {}", address.label());
  if (!lock && options.cold) {
    throw UsageError("another Capture is running on {}; stop it before a cold start",
                     address.label());
  }
  if (!lock) lock = stand_by("Capture", [&] { return try_lock_capture(*source.connection); });

  const auto engine = log_engine(*source.connection);
  if (!engine) return tend_triggers(source, options);
  if (options.cold || !read_restart(*source.connection).log_position) cold_start(source, *engine);
  options.cold = false;
  const auto catalog = connect_source(address);
  run_sessions(*source.connection, *log_engine(*catalog), options);
}

}  // namespace

void run(const Address& address, RunOptions options) {
  catch_stop_signals();
  if (options.once) return run_connected(address, options);
  keep_running([&] { run_connected(address, options); });
}

}  // namespace synchpoint::capture
