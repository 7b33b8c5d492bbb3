#include "capture/mariadb/engine.hpp"

#include "capture/log_engine.hpp"
#include "capture/mariadb/binlog_reader.hpp"
#include "capture/mariadb/bookmark.hpp"
#include "capture/mariadb/checks.hpp"
#include "capture/mariadb/fingerprint.hpp"
#include "capture/register_store.hpp"
#include "common/capture/cd_layout.hpp"
#include "common/control/control_tables.hpp"
#include "common/db/dialect.hpp"
#include "common/fault_point.hpp"
#include "common/log.hpp"
#include "common/mariadb/types.hpp"
#include "common/ranges.hpp"

namespace synchpoint::capture {
namespace {

class MariadbEngine final : public LogEngine {
 public:
  explicit MariadbEngine(Connection& source) : source_(source), server_(source) {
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

  std::vector<SourceTable> user_tables() override {
    const RowBatch rows = source_.query(
        "SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE() AND "
        "table_type IN ('BASE TABLE', 'SYSTEM VERSIONED') AND LEFT(table_name, 8) <> 'ibmsnap_' "
        "ORDER BY 1");
    return map_to(rows, [this](Row row) {
      const TableName name{"", Fields(row).text()};
      const auto obstacle = obstacle_to_capture(source_, name);
      return SourceTable{name, true,
                         obstacle ? std::optional("is left out: it " + *obstacle) : std::nullopt};
    });
  }

  Strings search_path() override { return {server_.database()}; }
  Findings check_server() override { return check_mariadb_server(server_); }
  Findings check_table(const Registration& planned) override {
    return check_mariadb_table(server_, foreign_keys_, planned);
  }

  void install() override {
    ControlTables(source_).run_script("mariadb/signal_table.sql");
    create_capture_tables(source_);
  }

  void uninstall() override {
    drop_capture_tables(source_);
    ControlTables(source_).execute("DROP TABLE IF EXISTS {signal}");
  }

  std::string cd_type(const ColumnType& type) const override {
    return mariadb::cd_declaration(mariadb::NativeType(type.native));
  }
  std::string_view cd_table_options() const override {
    return source_.dialect().control_table_words().options;
  }
  size_t max_name_bytes() const override { return 64; }
  Binding cd_binding() const override { return Binding::Bytes; }

  // On our own connection, since it commits. Columns that the registration lacks are from a run
  // that was killed before it could store them, and are empty.
  void alter_cd_table(Connection& /*source*/, const Registration& before,
                      const Strings& statements) override {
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
  std::string start_logging(const Registration& planned, Strings& /*notes*/) override {
    return BinlogFingerprint{server_.end_of_log().rank(),
                             foreign_keys_.cascades_into(planned.source)}
        .json();
  }
  Strings stop_logging(const Registration& /*registration*/) override { return {}; }
  Strings owner_statements(const std::vector<Registration>& /*planned*/) override { return {}; }

  std::optional<int64_t> table_id(const TableName& name) override {
    return source_.dialect().table_exists(source_, name) ? std::optional(log_id_of(name))
                                                         : std::nullopt;
  }
  int64_t table_id(const Registration& registration) const override {
    return log_id_of(registration.source);
  }
  std::vector<int64_t> log_ids(const Registration& registration) const override {
    return {table_id(registration)};
  }

  std::string start_log() override { return to_json(new_bookmark(server_)); }

  std::unique_ptr<LogReader> open_log(const std::string& bookmark,
                                      CatalogListener& catalog) override {
    if (!source_.query_flag("SELECT @@global.binlog_format = 'ROW'")) {
      throw UsageError(
          "binlog_format is not ROW, so Capture would hear neither changes nor signals. "
          "'synchpoint-capture check' tells what to set.");
    }
    some_place_ = server_.end_of_log();
    return open_binlog(server_, bookmark, catalog);
  }

  LogPosition end_of_log() override { return {server_.end_of_log().rank()}; }

  std::string spell(LogPosition position) const override {
    const mariadb::LogPlace place = some_place_.at(position.bytes);
    return fmt::format("{}:{}{}", place.file, place.offset, mariadb::server_suffix(server_.id()));
  }

 private:
  Connection& source_;
  Server server_;
  ForeignKeyGraph foreign_keys_{server_};  // for one command's work
  mariadb::LogPlace some_place_;           // which tells the files' names
};

}  // namespace

std::unique_ptr<SourceEngine> mariadb_engine(Connection& source) {
  return std::make_unique<MariadbEngine>(source);
}

}  // namespace synchpoint::capture
