#include "common/source/restart.hpp"

#include "common/control/control_tables.hpp"
#include "common/db/dialect.hpp"

namespace synchpoint::capture {
namespace {

Restart read_row(Connection& source, std::string_view lock_clause) {
  const RowBatch rows = ControlTables(source).select(
      "restart", "epoch, log_position, max_commitseq, register_level, total_rows", {}, lock_clause);
  if (rows.size() != 1) {
    throw Failure(
        "ibmsnap_restart must hold one row. Restore it, or uninstall and register again.");
  }
  Fields fields(rows[0]);
  return {fields.text(), fields.optional(&Fields::text), fields.position(), fields.integer(),
          fields.integer()};
}

}  // namespace

Restart read_restart(Connection& source) { return read_row(source, ""); }

Restart lock_restart(Connection& source) {
  return read_row(source, source.dialect().row_lock_clause());
}

int64_t raise_register_level(Connection& source) {
  ControlTables(source).execute("UPDATE {restart} SET register_level = register_level + 1");
  return read_restart(source).register_level;
}

void publish_progress(Connection& source, const Restart& from, Position to, Timestamp synchtime,
                      size_t cd_bytes, const std::optional<std::string>& recent_positions) {
  const ControlTables control(source);
  // A source restored from a backup counts out the same positions again, but not the same tokens.
  control.insert("capcommit", {{"synchpoint", to},
                               {"first_synchpoint", from.max_commitseq.next()},
                               {"synchtime", synchtime},
                               {"token", random_token()},
                               {"cd_bytes", cd_bytes},
                               {"capture_time", current_time()},
                               {"rows_before", from.total_rows}});
  control.update(
      "register",
      {{"synchpoint", to}, {"synchtime", synchtime}, {"recent_positions", recent_positions}},
      {{"registration_id", 0}});
}

void note_error(Connection& source, const std::string& description) {
  ControlTables(source).update(
      "restart", {{"last_error", description}, {"last_error_time", current_time()}}, {});
}

void trace(Connection& source, log::Level level, const std::string& description) {
  log::write(level, description);
  const char* operation = level == log::Level::Error     ? "ERROR"
                          : level == log::Level::Warning ? "WARNING"
                                                         : "INFO";
  if (level == log::Level::Error) note_error(source, description);
  ControlTables(source).insert(
      "captrace",
      {{"trace_time", current_time()}, {"operation", operation}, {"description", description}});
}

}  // namespace synchpoint::capture
