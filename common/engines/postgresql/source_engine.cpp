#include "common/engines/postgresql/source_engine.hpp"

#include "common/base/embedded_sql.hpp"
#include "common/base/log.hpp"
#include "common/base/ranges.hpp"
#include "common/control/control_tables.hpp"
#include "common/db/connection.hpp"
#include "common/db/transaction.hpp"
#include "common/engines/postgresql/catalog.hpp"
#include "common/engines/postgresql/checks.hpp"
#include "common/engines/postgresql/dialect.hpp"
#include "common/engines/postgresql/fingerprint.hpp"
#include "common/engines/postgresql/partitions.hpp"
#include "common/engines/postgresql/publication.hpp"
#include "common/engines/postgresql/publishing.hpp"
#include "common/engines/postgresql/slot.hpp"
#include "common/engines/postgresql/standbys.hpp"
#include "common/source/log_backlog.hpp"
#include "common/source/log_position.hpp"
#include "common/source/register_store.hpp"
#include "common/source/source_engine.hpp"

namespace synchpoint::capture {
namespace {

constexpr std::chrono::sys_days kPostgresEpoch = std::chrono::year(2000) / 1 / 1;

// The server drops a temporary slot itself after an error.
void search(Connection& source, const std::string& slot, LogPosition after, LogBacklog& backlog) {
  const std::string copy = fmt::format("{}_look_{}", slot, random_token().substr(0, 8));
  Transaction transaction(source);
  source.execute(fmt::format("SET LOCAL statement_timeout = {}", kLookLimit.count()));
  source.query("SELECT pg_copy_logical_replication_slot(CAST(? AS name), CAST(? AS name), true)",
               {slot, copy});
  const RowBatch found =
      source.query(embedded_sql("postgresql/first_unread.sql"), {copy, after.bytes});
  source.query("SELECT pg_drop_replication_slot(CAST(? AS name))", {copy});
  Fields fields(found[0]);
  if (const auto time = fields.optional(&Fields::integer))
    backlog.first_change = kPostgresEpoch + std::chrono::microseconds(*time);
  backlog.was_searched = backlog.first_change || fields.flag();
}

// Searches a temporary copy of the slot, so that Capture is never kept from the slot itself.
LogBacklog wal_backlog(Connection& source, LogPosition after) {
  const std::string slot = slot_name(source);
  const RowBatch sizes = source.query(
      "SELECT greatest(log_end - CAST(? AS pg_lsn), 0), (SELECT greatest(log_end - restart_lsn, 0) "
      "FROM pg_replication_slots WHERE slot_name = ? AND restart_lsn IS NOT NULL) FROM CAST(? AS "
      "pg_lsn) AS log_end",
      {spell_lsn(after), slot, spell_lsn(flushed_end(source))});
  Fields fields(sizes[0]);
  LogBacklog backlog{.bytes = fields.integer(), .held_bytes = fields.optional(&Fields::integer)};
  if (const auto gap = slot_gap(source, after)) {
    backlog.lost = LogLost(*gap).what();
    return backlog;
  }
  backlog.was_searched = backlog.bytes == 0;
  try {
    if (!backlog.was_searched) search(source, slot, after, backlog);
  } catch (const DatabaseError& error) {
    if (error.fault() == Fault::ConnectionLost) throw;
    log::debug("cannot look at the log: {}", error.what());
  }
  return backlog;
}

std::string claim_statement(Connection& source) {
  return fmt::format("COMMENT ON PUBLICATION {} IS {}", kPublication,
                     source.dialect().literal(own_claim(source).value()));
}

void run_or_leave_to_owner(Connection& database, const Strings& statements) {
  if (is_in_recovery(database))
    return log::warning("still to be run on the primary: {};", join(statements, "; "));
  for (const std::string& statement : statements) {
    try {
      database.execute(statement);
    } catch (const DatabaseError& error) {
      if (error.fault() != Fault::Denied) throw;
      log::warning("its owner must still run: {};", statement);
    }
  }
}

}  // namespace

PostgresqlEngine::PostgresqlEngine(Connection& source) : source_(source) {}

std::vector<SourceTable> PostgresqlEngine::user_tables() {
  return map_to(source_.query(embedded_sql("postgresql/user_tables.sql")), [](Row row) {
    Fields fields(row);
    SourceTable table{fields.table_name(), fields.flag()};
    if (!fields.flag())
      table.unfit = fmt::format("is unlogged. To replicate it: ALTER TABLE {} SET LOGGED;",
                                to_string(table.name));
    return table;
  });
}

Strings PostgresqlEngine::search_path() { return postgresql::search_path(source_); }

Findings PostgresqlEngine::check_server() { return check_postgresql_server(source_); }

Findings PostgresqlEngine::check_table(const Registration& planned) {
  return check_postgresql_table(source_, planned);
}

void PostgresqlEngine::install() {
  Connection& store = source_.store();
  const ControlTables control(store);
  const auto run_script = [&](const std::string& path) {
    for (const std::string& statement : split_script(embedded_sql(path)))
      store.execute(control.in_own_schema(statement));
  };
  execute_all(statements_to_set_up(source_));
  if (source_.is_distributed()) {
    if (controls_publication(source_)) source_.execute(claim_statement(source_));
    const std::string schema = store.control_table("").schema;
    if (!store.query_flag("SELECT to_regnamespace(?) IS NOT NULL", {schema}))
      store.execute("CREATE SCHEMA " + schema);
    run_script("postgresql/signal_table.sql");
    control.execute("CREATE INDEX ON {signal} (signal_id) WHERE signal_state = 'P'");
  }
  create_capture_tables(store);
  run_script("postgresql/source_tables.sql");
}

void PostgresqlEngine::uninstall() {
  drop_slot(source_);
  drop_capture_tables(source_.store());
  Strings statements = source_.is_distributed() ? Strings() : statements_to_remove_trigger();
  statements.push_back(fmt::format("DROP PUBLICATION IF EXISTS {}", kPublication));
  run_or_leave_to_owner(source_, statements);
  run_or_leave_to_owner(source_.store(),
                        {ControlTables(source_.store()).expand("DROP TABLE IF EXISTS {signal}")});
}

std::optional<std::string> PostgresqlEngine::other_claim() { return other_claim_on(source_); }

bool PostgresqlEngine::store_sorts_alike() {
  const std::string locale = embedded_sql("postgresql/collations.sql") +
                             "SELECT options FROM collations WHERE oid IS NULL";
  return source_.query_value(locale) == source_.store().query_value(locale);
}

void PostgresqlEngine::copy_rows(const TableShape& table, Connection& to, const TableName& into) {
  const Strings columns = map_to(table.columns, [](auto& column) { return quote(column.name); });
  const auto rows = source_.stream({columns, quote(table.name)});
  for (RowBatch batch; rows->next(batch);) to.insert({quote(into), columns}, batch);
  for (const Column& column : table.columns) {
    if (!column.sequence) continue;
    to.query("SELECT setval(pg_get_serial_sequence(?, ?), CAST(? AS bigint))",
             {quote(into), column.name,
              source_.query_value(
                  fmt::format("SELECT max({}) FROM {}", quote(column.name), quote(table.name)))});
  }
}

void PostgresqlEngine::end_own_store() {
  run_or_leave_to_owner(source_, statements_to_remove_trigger());
}

// Without a digest, so that Capture looks at the table once more.
std::string PostgresqlEngine::adopt_fingerprint(const Registration& moved) {
  Fingerprint adopted = stored_fingerprint(moved);
  adopted.origin = read_origin(source_);
  adopted.digest.clear();
  return to_json(adopted);
}

size_t PostgresqlEngine::max_name_bytes() const { return postgresql::kMaxNameBytes; }

bool PostgresqlEngine::renames_cd_columns() const { return true; }

std::string PostgresqlEngine::start_logging(const Registration& planned, Strings& notes) {
  return publish_table(source_, planned, notes);
}

Strings PostgresqlEngine::stop_logging(const Registration& registration) {
  return unpublish_table(source_, registration, fingerprint(registration));
}

Strings PostgresqlEngine::owner_statements(const std::vector<Registration>& planned) {
  Strings statements = statements_to_set_up(source_);
  const std::string role = source_.query_value("SELECT quote_ident(current_user)").value_or("");
  if (source_.is_distributed()) {
    statements.push_back(claim_statement(source_));
  } else if (!statements.empty()) {
    statements.push_back("GRANT ALL ON SCHEMA asn TO " + role + " WITH GRANT OPTION");
    statements.push_back("GRANT ALL ON asn.ibmsnap_signal TO " + role + " WITH GRANT OPTION");
  }
  for (const Registration& registration : planned) {
    const int64_t table = table_id(registration.source).value_or(0);
    const auto add = [&statements](const Strings& more) {
      statements.insert(statements.end(), more.begin(), more.end());
    };
    if (const auto root = read_partitioned_table(source_, table); root && !root->may_create_trigger)
      add(statements_for_future_partitions(source_, *root));
    for (const Part& part : read_parts(source_, table))
      add(statements_to_publish(registration, part));
  }
  return statements;
}

std::optional<int64_t> PostgresqlEngine::table_id(const TableName& name) {
  return parse_integer(postgresql::table_oid(source_, name).value_or(""));
}

int64_t PostgresqlEngine::table_id(const Registration& registration) const {
  return fingerprint(registration).table;
}

// The publication must be older than the slot: the log is decoded under the catalogue of its
// time.
std::string PostgresqlEngine::start_log() {
  const Strings statements = statements_to_set_up(source_);
  if (!statements.empty() && is_in_recovery(source_))
    throw UsageError("a standby cannot make the publication. Run on the primary: {};",
                     join(statements, "; "));
  execute_all(statements);
  // After pg_upgrade. From 18 on, REPLICA IDENTITY FULL makes updates fail without this.
  execute_all(
      source_.query_column("SELECT format('ALTER PUBLICATION %I SET (publish_generated_columns = "
                           "stored)', pubname) FROM "
                           "pg_publication p WHERE pubname = ? AND to_jsonb(p) ->> 'pubgencols' = "
                           "'n' AND pg_has_role(pubowner, 'USAGE') AND NOT pg_is_in_recovery()",
                           {kPublication}));
  return spell_lsn(create_slot(source_));
}

LogBacklog PostgresqlEngine::backlog(const std::string& log_position) {
  return wal_backlog(source_, parse_lsn(log_position));
}

std::optional<FailoverOutlook> PostgresqlEngine::failover_outlook(
    const std::vector<OtherHost>& others) {
  return slot_outlook(source_, others);
}

// An id of its own is later than that of every transaction under way. A standby gives out none, but
// age() there counts from the next one that it expects.
std::optional<std::string> PostgresqlEngine::writer_horizon() {
  return source_.query_value(
      is_in_recovery(source_)
          ? "SELECT CAST(CAST(known AS text) AS bigint) + age(CAST(known AS xid)) FROM "
            "pg_snapshot_xmax(pg_current_snapshot()) AS known"
          : "SELECT pg_current_xact_id()");
}

void PostgresqlEngine::await_visible(int64_t transaction_id) {
  const Deadline patience(std::chrono::seconds(10));
  while (!source_.query_flag(
      "SELECT pg_visible_in_snapshot(CAST(? AS xid8), pg_current_snapshot())", {transaction_id})) {
    if (patience.passed()) {
      throw TryLater(
          "transaction {} is in the log, but the source does not show it yet. See whether it waits "
          "for a synchronous standby.",
          transaction_id);
    }
    pause_for(Duration(5));
  }
}

void PostgresqlEngine::execute_all(const Strings& statements) {
  for (const std::string& statement : statements) source_.execute(statement);
}

const Fingerprint& PostgresqlEngine::fingerprint(const Registration& registration) const {
  auto& [json, parsed] = fingerprints_[registration.id];
  if (json != registration.fingerprint) {
    if (!origin_) origin_ = read_origin(source_);
    parsed = local_fingerprint(source_, registration, *origin_);
    json = registration.fingerprint;
  }
  return parsed;
}

}  // namespace synchpoint::capture
