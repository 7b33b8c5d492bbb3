#include "common/engines/mariadb/source_engine.hpp"

#include <set>
#include "common/base/fault_point.hpp"
#include "common/base/log.hpp"
#include "common/base/ranges.hpp"
#include "common/base/sql_words.hpp"
#include "common/control/control_tables.hpp"
#include "common/db/dialect.hpp"
#include "common/engines/mariadb/bookmark.hpp"
#include "common/engines/mariadb/catalog.hpp"
#include "common/engines/mariadb/checks.hpp"
#include "common/engines/mariadb/fingerprint.hpp"
#include "common/engines/mariadb/log_settings.hpp"
#include "common/engines/mariadb/types.hpp"
#include "common/source/cd_layout.hpp"
#include "common/source/log_backlog.hpp"
#include "common/source/log_position.hpp"
#include "common/source/register_store.hpp"

namespace synchpoint::capture {
namespace {

using binlog::Event;
using binlog::EventType;

// Empty if the server no longer has that file.
std::optional<int64_t> bytes_after(Connection& source, const mariadb::LogPlace& place) {
  std::optional<int64_t> bytes;
  for (const Row row : source.query("SHOW BINARY LOGS")) {
    if (row[0] == place.file) bytes = -static_cast<int64_t>(place.offset);
    if (bytes) *bytes += Fields(row.from(1)).integer();
  }
  return bytes ? std::optional(std::max<int64_t>(*bytes, 0)) : std::nullopt;
}

// Tells the events that Capture would have to act on from the rest.
class Sieve {
 public:
  explicit Sieve(Server& server) : server_(server) {
    for (const Row row : ControlTables(server.connection().store())
                             .select("register", "source_owner, source_table", {{"state", 'A'}}))
      captured_.insert(server.own_name(Fields(row).table_name()));
  }

  bool matters(const Event& event) {
    if (event.type == EventType::TableMap) {
      const TableName table = mapped_table(event);
      is_of_signals_ = table == server_.connection().control_table("signal");
      return captured_.contains(table);
    }
    if (event.is_query()) return names_captured_table(binlog::Query(event));
    return is_of_signals_ && contains(kInserts, event.type);
  }

 private:
  static constexpr std::array kInserts{EventType::WriteRowsV1, EventType::WriteRows,
                                       EventType::CompressedWriteRowsV1,
                                       EventType::CompressedWriteRows};

  TableName mapped_table(const Event& event) const {
    ByteReader body(event.body);
    body.bytes(6 + 2 + 1);  // its id, its flags and the length of the first name
    const std::string database(body.c_string());
    body.byte();
    return server_.own_name({database, std::string(body.c_string())});
  }

  bool names_captured_table(const binlog::Query& query) const {
    if (query.database != server_.database() && !mentions(query.text, server_.database()))
      return false;
    return any_of(tokenize(query.text), [this](const Token& token) {
      return token.is_name() && any_of(captured_, [&token](const TableName& name) {
               return to_lower(name.table) == to_lower(token.text);
             });
    });
  }

  Server& server_;
  std::set<TableName> captured_;
  bool is_of_signals_ = false;
};

bool begins_transaction(const Event& event) {
  return event.type == EventType::MariadbGtid || event.type == EventType::MysqlGtid ||
         event.type == EventType::AnonymousGtid || event.type == EventType::TaggedGtid;
}

void search(Server& server, const Bookmark& after, LogBacklog& backlog) {
  const uint64_t end = server.end_of_log().rank();
  Sieve sieve(server);
  const auto stream = open_stream(server, after);
  uint32_t committed = 0;
  for (const Deadline limit(kLookLimit); !backlog.first_change && stream->place().rank() < end;) {
    if (limit.passed()) return;
    const auto event = stream->next(limit.left());
    if (event && begins_transaction(*event)) committed = event->seconds;
    // The log has whole seconds, and a lag is better a little short than false.
    if (event && sieve.matters(*event))
      backlog.first_change = Timestamp(std::chrono::seconds(committed + 1));
  }
  backlog.was_searched = true;
}

LogBacklog binlog_backlog(Server& server, const Bookmark& after) {
  LogBacklog backlog;
  try {
    if (after.server_id == server.id()) {
      backlog.bytes = bytes_after(server.connection(), after.place);
      if (!backlog.bytes) throw LogLost(fmt::format("the server has purged {}", after.place.file));
    }
    backlog.was_searched = backlog.bytes == 0;
    if (!backlog.was_searched) search(server, after, backlog);
  } catch (const LogLost& lost) {
    backlog.lost = lost.what();
  } catch (const Error& error) {
    log::debug("cannot look at the log: {}", error.what());
  }
  return backlog;
}

}  // namespace

MariadbEngine::MariadbEngine(Connection& source) : source_(source), server_(source) {
  // A CD row would otherwise be logged twice, as text and as a row. And the server judges a
  // table's width as if no value were short.
  for (const char* setting : {"binlog_annotate_row_events = 0", "innodb_strict_mode = 0"}) {
    try {
      source.store().execute(fmt::format("SET SESSION {}", setting));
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
  if (!faults.empty() || !ControlTables(source_.store()).exists("signal"))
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
  ControlTables(source_.store()).run_script("mariadb/signal_table.sql");
  create_capture_tables(source_.store());
}

void MariadbEngine::uninstall() {
  drop_capture_tables(source_.store());
  ControlTables(source_.store()).execute("DROP TABLE IF EXISTS {signal}");
}

// As bytes, since text keeps its character set. A FLOAT has only six digits as text.
void MariadbEngine::copy_rows(const TableShape& table, Connection& to, const TableName& into) {
  Select select{.from = quote(table.name)};
  BulkInsert insert{quote(into)};
  for (const Column& column : table.columns) {
    const bool is_float = column.type.kind == TypeKind::Float;
    insert.columns.push_back(quote(column.name));
    insert.bindings.push_back(Binding::Bytes);
    select.columns.push_back(fmt::format(
        fmt::runtime(is_float ? "({} + 0e0)" : "CAST({} AS BINARY)"), quote(column.name)));
  }
  const auto rows = source_.stream(select);
  for (RowBatch batch; rows->next(batch);) to.insert(insert, batch);
}

std::string MariadbEngine::cd_type(const ColumnType& type) const {
  return mariadb::cd_declaration(mariadb::NativeType(type.native));
}

std::string MariadbEngine::narrow_cd_type(const ColumnType& type) const {
  const mariadb::NativeType native(type.native);
  if (native.integer_bytes()) return native.base + (native.is_unsigned() ? " unsigned" : "");
  return native.base == "decimal" ? "decimal(" + native.arguments + ")" : cd_type(type);
}

std::string MariadbEngine::widening(const std::string& cd_column, const ColumnType& type) const {
  return narrow_cd_type(type) == cd_type(type)
             ? ""
             : fmt::format("MODIFY {} {}", quote(cd_column), cd_type(type));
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
  Connection& store = source_.store();
  const Strings known = cd_columns(before);
  for (const Column& column : store.describe(before.cd).value_or(TableShape()).columns) {
    if (!contains(known, column.name))
      store.execute(
          fmt::format("ALTER TABLE {} DROP COLUMN {}", quote(before.cd), quote(column.name)));
  }
  for (const std::string& statement : statements) store.execute(statement);
  fault_point("capture-after-ddl");
}

// The log has every table's changes as it is.
std::string MariadbEngine::start_logging(const Registration& planned, Strings& /*notes*/) {
  return BinlogFingerprint{server_.end_of_log().rank(), foreign_keys_.cascades_into(planned.source),
                           foreign_keys_.keys_into(planned.source),
                           mariadb::row_end_column(source_, planned.source),
                           read_partitions(source_, planned.source).empty()}
      .json();
}

Strings MariadbEngine::stop_logging(const Registration& /*registration*/) { return {}; }

Strings MariadbEngine::owner_statements(const std::vector<Registration>& /*planned*/) { return {}; }

std::optional<int64_t> MariadbEngine::table_id(const TableName& name) {
  return source_.table_exists(name) ? std::optional(log_id_of(name)) : std::nullopt;
}

int64_t MariadbEngine::table_id(const Registration& registration) const {
  return log_id_of(registration.source);
}

std::string MariadbEngine::start_log() { return to_json(new_bookmark(server_)); }

std::optional<FailoverOutlook> MariadbEngine::failover_outlook(
    const std::vector<OtherHost>& others) {
  return binlog_outlook(server_, others);
}

LogBacklog MariadbEngine::backlog(const std::string& log_position) {
  return binlog_backlog(server_, parse_bookmark(log_position));
}

}  // namespace synchpoint::capture
