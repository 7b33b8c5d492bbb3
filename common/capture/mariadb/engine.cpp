#include "common/capture/mariadb/engine.hpp"

#include "common/capture/cd_layout.hpp"
#include "common/capture/mariadb/backlog.hpp"
#include "common/capture/mariadb/bookmark.hpp"
#include "common/capture/mariadb/checks.hpp"
#include "common/capture/mariadb/fingerprint.hpp"
#include "common/capture/mariadb/log_settings.hpp"
#include "common/capture/register_store.hpp"
#include "common/control/control_tables.hpp"
#include "common/db/dialect.hpp"
#include "common/fault_point.hpp"
#include "common/log.hpp"
#include "common/mariadb/types.hpp"
#include "common/ranges.hpp"

namespace synchpoint::capture {

MariadbEngine::MariadbEngine(Connection& source) : source_(source), server_(source) {
  // A CD row would otherwise be logged twice, as text and as a row. And the server judges a
  // table's width as if no value were short.
  for (const char* setting : {"binlog_annotate_row_events = 0", "innodb_strict_mode = 0"}) {
    try {
      source.execute(fmt::format("SET SESSION {}", setting));
    } catch (const DatabaseError& error) {
      if (error.transient()) throw;
      log::debug("{}", error.what());
    }
  }
}

std::vector<SourceTable> MariadbEngine::user_tables() { return list_tables(source_, std::nullopt); }

Strings MariadbEngine::search_path() { return {server_.database()}; }

Findings MariadbEngine::check_server() { return check_mariadb_server(server_); }

// The notes also tell of a setting that only Capture's user may see.
Strings MariadbEngine::settings_that_lose_writes() {
  const std::vector<LogFault> faults = note_log_faults(server_);
  if (!faults.empty() || !ControlTables(source_).exists("signal"))
    return map_to(faults, &LogFault::text);
  return map_to(open_fault_notes(source_), [](const FaultNote& note) {
    return fmt::format(
        "writes may have missed the log ({}). Once 'synchpoint-capture check' finds nothing wrong, "
        "'synchpoint-capture run' has the copies repaired.",
        note.cause);
  });
}

Findings MariadbEngine::check_table(const Registration& planned) {
  return check_mariadb_table(server_, foreign_keys_, planned);
}

void MariadbEngine::install() {
  ControlTables(source_).run_script("mariadb/signal_table.sql");
  create_capture_tables(source_);
}

void MariadbEngine::uninstall() {
  drop_capture_tables(source_);
  ControlTables(source_).execute("DROP TABLE IF EXISTS {signal}");
}

std::string MariadbEngine::cd_type(const ColumnType& type) const {
  return mariadb::cd_declaration(mariadb::NativeType(type.native));
}

std::string_view MariadbEngine::cd_table_options() const {
  return source_.dialect().control_table_words().options;
}

size_t MariadbEngine::max_name_bytes() const { return 64; }

// On our own connection, since it commits. Columns that the registration lacks are from a run
// that was killed before it could store them, and are empty.
void MariadbEngine::alter_cd_table(Connection& /*source*/, const Registration& before,
                                   const Strings& statements) {
  if (statements.empty()) return;
  const Strings known = cd_columns(before);
  for (const Column& column :
       source_.dialect().describe(source_, before.cd).value_or(TableShape()).columns) {
    if (!contains(known, column.name))
      source_.execute(
          fmt::format("ALTER TABLE {} DROP COLUMN {}", quote(before.cd), quote(column.name)));
  }
  for (const std::string& statement : statements) source_.execute(statement);
  fault_point("capture-after-ddl");
}

// The log has every table's changes as it is.
std::string MariadbEngine::start_logging(const Registration& planned, Strings& /*notes*/) {
  return BinlogFingerprint{server_.end_of_log().rank(), foreign_keys_.cascades_into(planned.source)}
      .json();
}

Strings MariadbEngine::stop_logging(const Registration& /*registration*/) { return {}; }

Strings MariadbEngine::owner_statements(const std::vector<Registration>& /*planned*/) { return {}; }

std::optional<int64_t> MariadbEngine::table_id(const TableName& name) {
  return source_.dialect().table_exists(source_, name) ? std::optional(log_id_of(name))
                                                       : std::nullopt;
}

int64_t MariadbEngine::table_id(const Registration& registration) const {
  return log_id_of(registration.source);
}

std::string MariadbEngine::start_log() { return to_json(new_bookmark(server_)); }

LogBacklog MariadbEngine::backlog(const std::string& log_position) {
  return binlog_backlog(server_, parse_bookmark(log_position));
}

}  // namespace synchpoint::capture
