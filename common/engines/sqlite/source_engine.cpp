#include "common/engines/sqlite/source_engine.hpp"

#include "common/base/embedded_sql.hpp"
#include "common/base/ranges.hpp"
#include "common/control/control_tables.hpp"
#include "common/db/dialect.hpp"
#include "common/engines/sqlite/catalog.hpp"
#include "common/engines/sqlite/inspector.hpp"
#include "common/engines/sqlite/quiet.hpp"
#include "common/engines/sqlite/spellings.hpp"
#include "common/engines/sqlite/tallies.hpp"
#include "common/engines/sqlite/trigger_capture.hpp"
#include "common/engines/sqlite/triggers.hpp"
#include "common/source/register_store.hpp"

namespace synchpoint::capture {
namespace {

constexpr const char* kVirtual =
    "is a virtual table, which cannot have triggers. Subscribe to it with --refresh-only.";

class SqliteEngine final : public SourceEngine, public SqliteRegisterEngine {
 public:
  explicit SqliteEngine(Connection& source) : source_(source) {}

  std::vector<SourceTable> user_tables() override {
    const Spellings spellings(ControlTables(source_).exists("register") ? read_register(source_)
                                                                        : Registrations());
    return map_to(
        source_.query(
            "SELECT name, type FROM pragma_table_list WHERE schema = 'main' AND type IN ('table', "
            "'virtual') AND name NOT GLOB 'sqlite_*' AND name NOT GLOB 'ibmsnap_*' ORDER BY name"),
        [&spellings](Row row) {
          return SourceTable{
              spellings.of(Fields(row).text()), true,
              row[1] == "virtual" ? std::optional<std::string>(kVirtual) : std::nullopt};
        });
  }

  Findings check_server() override {
    Report report;
    if (const std::string encoding = source_.query_value("PRAGMA encoding").value_or("");
        encoding != "UTF-8") {
      report.error(
          "the file's text is in {}. Make one in UTF-8: sqlite3 old.db .dump | sqlite3 new.db",
          encoding);
    }
    if (source_.query_value("PRAGMA journal_mode") != "wal") {
      report.note(
          "register will put the file in WAL mode, so that a refresh does not hold up its "
          "writers.");
    }
    return report.take();
  }

  Findings check_table(const Registration& planned) override {
    Report report;
    if (source_.query_flag("SELECT type = 'virtual' FROM pragma_table_list(?)",
                           {planned.source.table}))
      report.error("{} {}", to_string(planned.source), kVirtual);
    return report.take();
  }

  void install() override {
    create_capture_tables(source_);
    for (const char* script : {"sqlite/source_tables.sql", "sqlite/source_triggers.sql"}) {
      for (const std::string& statement : split_script(embedded_sql(script)))
        source_.execute(statement);
    }
  }

  void uninstall() override {
    for (const char* object : {"TABLE IF EXISTS ibmsnap_signal", "VIEW IF EXISTS ibmsnap_seal",
                               "VIEW IF EXISTS ibmsnap_step", "TABLE IF EXISTS ibmsnap_unit",
                               "TABLE IF EXISTS ibmsnap_overtaken",
                               "TABLE IF EXISTS ibmsnap_moment", "TABLE IF EXISTS ibmsnap_tally"})
      source_.execute(fmt::format("DROP {}", object));
    drop_capture_tables(source_);
  }

  std::string start_logging(const Registration& planned, Strings& notes) override {
    make_room_for_schema();
    const auto table = source_.describe_source(planned.source);
    if (!table || table->columns.size() != planned.columns.size())
      throw TryLater("{} was altered just now. Repeat this command.", to_string(planned.source));
    create_triggers(source_, planned, *table);
    restart_tally(source_, planned.id);
    notes.emplace_back("added triggers to it");
    return TriggerInspector(source_, planned.source.table).fingerprint(planned.source);
  }

  Strings stop_logging(const Registration& registration) override {
    make_room_for_schema();
    drop_triggers(source_, registration);
    drop_tally(source_, registration.id);
    return {};
  }

  Strings owner_statements(const std::vector<Registration>& /*planned*/) override { return {}; }

  std::optional<int64_t> table_id(const TableName& name) override {
    return sqlite::stored_name(source_, name) ? std::optional(id_of(name)) : std::nullopt;
  }

  int64_t table_id(const Registration& registration) const override {
    if (!inspector_) inspector_.emplace(source_);
    const auto table = inspector_->table_of(registration);
    return table ? id_of(*table) : -registration.id;  // which no table has
  }

  std::string start_log() override {
    source_.query("PRAGMA journal_mode = WAL");
    return "";
  }

  // Apply reads changes before they are published, so they wait only once that is overdue.
  LogBacklog backlog(const std::string& /*log_position*/) override {
    const RowBatch unit = source_.query("SELECT intentseq, unpublished FROM ibmsnap_unit");
    Fields fields(unit[0]);
    const int64_t open = fields.integer();
    LogBacklog backlog{.rows = open + fields.integer(), .was_searched = open == 0};
    if (const auto due = publishing_is_due(source_); due && due < current_time())
      backlog.first_change = due;
    return backlog;
  }

 private:
  // Each statement of DDL reads the whole of sqlite_schema, which our triggers make large.
  void make_room_for_schema() { source_.execute("PRAGMA cache_size = -32768"); }

  static int64_t id_of(const TableName& name) {
    return static_cast<int64_t>(hash_bytes(to_lower(name.table)) >> 1);
  }

  Connection& source_;
  mutable std::optional<TriggerInspector> inspector_;  // for one command's plan
};

}  // namespace

std::unique_ptr<SourceEngine> sqlite_engine(Connection& source) {
  return std::make_unique<SqliteEngine>(source);
}

}  // namespace synchpoint::capture
