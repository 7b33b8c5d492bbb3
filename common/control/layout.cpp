#include "common/control/layout.hpp"

#include <array>

#include "common/control/control_tables.hpp"
#include "common/db/transaction.hpp"
#include "common/log.hpp"

namespace synchpoint {
namespace {

// A release that changes the control tables raises kLayoutLevel and adds its steps here.
constexpr std::array<Migration, 0> kMigrations{};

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
  Transaction transaction(connection);
  const auto stamp = [&](const std::string& level) {
    for (const std::string& table : stamped_tables(side)) {
      connection.execute(fmt::format("UPDATE {} SET arch_level = {}",
                                     quote(connection.dialect().control_table(table)), level));
    }
  };
  stamp("arch_level");  // locks out a second program, which then finds nothing left to do
  const int64_t from = stored_level(connection, side).value_or(0);
  require_known_level(connection, from, layout);
  for (const Migration& step : layout.migrations) {
    if (step.side == side && step.to_level > from) step.run(connection);
  }
  stamp(std::to_string(layout.level));
  transaction.commit();
  log::info("migrated the control tables of {} from level {} to {}", connection.address().label(),
            from, layout.level);
}

}  // namespace

Layout current_layout() { return {kLayoutLevel, kMigrations}; }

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
  if (*level < layout.level) migrate(connection, side, layout);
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
