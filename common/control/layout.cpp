#include "common/control/layout.hpp"

#include "common/base/log.hpp"
#include "common/control/control_tables.hpp"
#include "common/control/migrations.hpp"
#include "common/db/transaction.hpp"

namespace synchpoint {
namespace {

constexpr Duration kMigrationWait = std::chrono::minutes(1);

// The tables that have an arch_level. They count as missing until the first has a row.
Strings stamped_tables(Side side) {
  return side == Side::Source ? Strings{"register"} : Strings{"target", "subs_set"};
}

std::optional<int64_t> stored_level(Connection& connection, Side side) {
  std::optional<int64_t> highest;
  for (const std::string& table : stamped_tables(side)) {
    const RowBatch rows = connection.query("SELECT max(arch_level) FROM " +
                                           quote(connection.dialect().control_table(table)));
    highest = std::max(highest, Fields(rows[0]).optional(&Fields::integer));
  }
  return highest;
}

void migrate(Connection& connection, Side side, Layout layout) {
  // The second of two programs then finds nothing left to do.
  const auto lock = await_lock(connection, "migration", kMigrationWait);
  if (!lock) throw TryLater("another program is migrating {}", connection.address().label());
  Transaction transaction(connection);
  const auto stamp = [&](const std::string& level) {
    for (const std::string& table : stamped_tables(side)) {
      connection.execute(fmt::format("UPDATE {} SET arch_level = {}",
                                     quote(connection.dialect().control_table(table)), level));
    }
  };
  stamp("arch_level");  // waits for an older program's transaction
  const int64_t from = stored_level(connection, side).value_or(0);
  require_known_level(connection, from, layout);
  if (from == layout.level) return;
  for (const Migration& step : layout.migrations) {
    if (step.side == side && step.to_level > from) step.run(connection);
  }
  transaction.end_of_ddl();
  stamp(std::to_string(layout.level));
  transaction.commit();
  log::info("migrated the control tables of {} from level {} to {}", connection.address().label(),
            from, layout.level);
}

// Apply edits the register of a target that is a source too, amid transactions of its own. It may
// have no rights on one that is only Capture's.
void migrate_source_side(Connection& target, Layout layout) {
  try {
    open_control_tables(target, Side::Source, layout);
  } catch (const Error& error) {
    if (error.code() != ExitCode::Usage) throw;
    log::debug("{}", error.what());
  }
}

}  // namespace

Layout current_layout() { return {kLayoutLevel, migrations()}; }

void require_known_level(const Connection& connection, int64_t level, Layout layout) {
  if (level <= layout.level) return;
  throw UsageError(
      "the control tables of {} have layout level {}, which is newer than this program's {}. "
      "Upgrade Synchpoint on this host.",
      connection.address().label(), level, layout.level);
}

bool open_control_tables(Connection& connection, Side side, Layout layout) {
  const Dialect& dialect = connection.dialect();
  if (!dialect.table_exists(connection, dialect.control_table(stamped_tables(side).front()))) {
    return false;
  }
  const auto level = stored_level(connection, side);
  if (!level) return false;
  require_known_level(connection, *level, layout);
  if (*level == layout.level) return true;
  if (side == Side::Target) migrate_source_side(connection, layout);
  try {
    migrate(connection, side, layout);
  } catch (const DatabaseError& error) {
    if (error.fault() != Fault::Denied) throw;
    throw UsageError(
        "the control tables of {} are of an earlier release, and this login may not alter them: "
        "{}. Run this release's 'synchpoint-{} status' once as their owner.",
        connection.address().label(), error.what(), side == Side::Source ? "capture" : "apply");
  }
  return true;
}

bool capture_is_installed(Connection& connection) {
  const ControlTables control(connection);
  return open_control_tables(connection, Side::Source) && control.exists("restart") &&
         !control.select("register", "1", {{"registration_id", 0}}).empty();
}

void require_source_tables(Connection& connection) {
  if (capture_is_installed(connection)) return;
  throw UsageError(
      "no table of {0} is registered. Run: synchpoint-capture register --source {0} TABLE...",
      connection.address().label());
}

}  // namespace synchpoint
