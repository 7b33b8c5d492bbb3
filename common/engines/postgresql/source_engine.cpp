#include "common/engines/postgresql/source_engine.hpp"

#include "common/base/embedded_sql.hpp"
#include "common/base/log.hpp"
#include "common/base/ranges.hpp"
#include "common/base/sql_words.hpp"
#include "common/control/layout.hpp"
#include "common/control/neighbours.hpp"
#include "common/db/connection.hpp"
#include "common/db/transaction.hpp"
#include "common/engines/postgresql/catalog.hpp"
#include "common/engines/postgresql/dialect.hpp"
#include "common/engines/postgresql/fingerprint.hpp"
#include "common/engines/postgresql/partitions.hpp"
#include "common/engines/postgresql/publication.hpp"
#include "common/engines/postgresql/publishing.hpp"
#include "common/engines/postgresql/slot.hpp"
#include "common/source/log_backlog.hpp"
#include "common/source/log_position.hpp"
#include "common/source/register_store.hpp"
#include "common/source/restart.hpp"
#include "common/source/source_engine.hpp"

namespace synchpoint::capture {
namespace {

std::string value_of(Connection& source, const std::string& expression) {
  return source.query_value("SELECT " + expression).value_or("");
}

std::string setting(Connection& source, std::string_view name) {
  return value_of(source, fmt::format("current_setting('{}')", name));
}

void check_settings(Connection& source, Report& report) {
  if (source.query_flag("SELECT pg_is_in_recovery()")) {
    report.error(
        "the server is a standby. Capture writes tables, so give it the primary's address.");
  }
  if (const std::string level = setting(source, "wal_level"); level != "logical") {
    report.error(
        "wal_level is {}. Run ALTER SYSTEM SET wal_level = logical; and restart the server.",
        level);
  }
  if (source.query_flag("SELECT count(*) >= CAST(current_setting('max_replication_slots') AS int) "
                        "FROM pg_replication_slots WHERE slot_name <> ? AND NOT temporary",
                        {slot_name(source)})) {
    report.error(
        "no replication slot is free. Drop an unused one, or raise max_replication_slots "
        "and restart the server.");
  }
  if (setting(source, "max_wal_senders") == "0") {
    report.error(
        "max_wal_senders is 0. Run ALTER SYSTEM SET max_wal_senders = 10; and restart the server.");
  }
  if (setting(source, "max_slot_wal_keep_size") == "-1") {
    report.warning(
        "max_slot_wal_keep_size is unlimited, so the log can fill the disk while Capture is down. "
        "Set a limit: ALTER SYSTEM SET max_slot_wal_keep_size = '20GB'; SELECT pg_reload_conf();");
  }
  if (setting(source, "server_encoding") == "SQL_ASCII") {
    report.warning(
        "the database's encoding is SQL_ASCII. Text that is not UTF-8 will stop Capture; "
        "move the data to a database with a real encoding.");
  }
}

// Returns whether the control tables can be read, if there are any.
bool check_rights(Connection& source, Report& report) {
  const std::string role = value_of(source, "quote_ident(current_user)");
  if (!source.query_flag(
          "SELECT bool_or(CASE WHEN rolname = current_user THEN rolsuper OR rolreplication "
          "ELSE rolname = 'rds_replication' AND pg_has_role(oid, 'USAGE') END) FROM pg_roles")) {
    report.error("the role {0} may not read the log. Run: ALTER ROLE {0} REPLICATION;", role);
  }
  if (!statements_to_set_up(source).empty() &&
      !source.query_flag("SELECT has_database_privilege(current_database(), 'CREATE')")) {
    report.error(
        "the role {0} may not create the schema asn and the publication. Run: GRANT CREATE "
        "ON DATABASE {1} TO {0}; or have the output of 'register --print-sql' run.",
        role, value_of(source, "quote_ident(current_database())"));
  }
  if (source.query_flag("SELECT NOT (has_schema_privilege(oid, 'CREATE') AND has_schema_privilege("
                        "oid, 'USAGE')) FROM pg_namespace WHERE nspname = 'asn'")) {
    report.error("the role {0} may not use the schema asn. Run: GRANT ALL ON SCHEMA asn TO {0};",
                 role);
    return false;
  }
  const auto owner = source.query_value(
      "SELECT quote_ident(pg_get_userbyid(relowner)) FROM pg_class "
      "WHERE oid = to_regclass('asn.ibmsnap_register') AND NOT pg_has_role(relowner, 'USAGE')");
  if (owner) {
    report.error(
        "Capture's tables belong to the role {0}. Connect as {0}, or run: GRANT {0} TO {1};",
        *owner, role);
  }
  return !owner;
}

void check_installation(Connection& source, Report& report) {
  if (!capture_is_installed(source)) return;
  const auto position = read_restart(source).log_position;
  if (!position) return;
  // A running Capture confirms only what RESTART holds, so a second look settles any race.
  const auto gap = slot_gap(source, parse_lsn(*position));
  if (gap && read_restart(source).log_position == position)
    report.error("{}", LogLost(*gap).what());
}

void check_part(Connection& source, const Registration& planned, const Part& part, Report& report) {
  const std::string name = to_string(part.name);
  if (const auto obstacle = obstacle_to_logging(planned, part))
    return report.error("{}", *obstacle);
  // What only a member needs stops that member's set, and no more.
  Registration as_registered = planned;
  as_registered.row_detail = RowDetail::Key;
  if (const auto harm = harm_of_capturing(as_registered, part)) {
    report.error("{}. Change that, or leave the table out.", *harm);
  } else if (gets_full_identity(planned, part)) {
    report.note(fmt::format("register will set REPLICA IDENTITY FULL on {}, because {}.", name,
                            need_for_full_identity(planned, part).value_or("")));
  }
  if (statements_to_publish(planned, part).empty()) return;
  if (!part.owned) {
    report.error(
        "only the owner of {0} may publish it. Run: GRANT {1} TO {2}; or have the owner run "
        "the output of 'register --print-sql'.",
        name, spell(part.owner), value_of(source, "quote_ident(current_user)"));
  } else if (!controls_publication(source)) {
    report.error(
        "only the owner of the publication {} may add {} to it. Have it run the output of "
        "'register --print-sql'.",
        kPublication, name);
  }
}

// Such a value is read from the row that has the change's key.
void check_generated_columns(Connection& source, const Registration& planned,
                             const std::string& oid, Report& report) {
  for (const RegisteredColumn& column : planned.columns) {
    if (!column.generation || !mentions(*column.generation, "tableoid")) continue;
    report.error(
        "the log omits the generated column {} of {}, and tableoid too. Register "
        "--columns without it.",
        spell(column.name), to_string(planned.source));
  }
  if (!planned.key().empty()) return;
  for (const std::string& column :
       postgresql::columns_generated_by_functions(source, oid, computed_columns(planned))) {
    report.error(
        "the log omits the generated column {} of {}, and its function may no longer give what a "
        "row holds. Give the table a primary key, or register --columns without it.",
        spell(column), to_string(planned.source));
  }
}

void check_future_partitions(Connection& source, int64_t oid, Report& report) {
  const auto root = read_partitioned_table(source, oid);
  if (!root || root->passes_on_identity || root->has_trigger || root->may_create_trigger) return;
  report.note(
      fmt::format("a new partition of {} is in the log only once Capture has seen it. For a "
                  "history of it, give "
                  "it a primary key that is not deferrable, or run Capture as a superuser.",
                  to_string(root->name)));
}

// What `check` and `register` find wrong with a PostgreSQL source.
Findings check_postgresql_server(Connection& source) {
  Report report;
  check_settings(source, report);
  for (const auto& [is_read, problem] : other_publications(source))
    is_read ? report.error("{}", problem) : report.warning("{}", problem);
  if (check_rights(source, report)) check_installation(source, report);
  return report.take();
}

Findings check_postgresql_table(Connection& source, const Registration& planned) {
  Report report;
  const std::string name = to_string(planned.source);
  const std::string oid = postgresql::table_oid(source, planned.source).value_or("0");
  for (const Part& part : read_parts(source, parse_integer(oid).value_or(0))) {
    check_part(source, planned, part, report);
  }
  check_generated_columns(source, planned, oid, report);
  check_future_partitions(source, parse_integer(oid).value_or(0), report);
  const RowBatch found = source.query(
      "SELECT relrowsecurity, row_security_active(oid), relkind = 'r' AND EXISTS (SELECT FROM "
      "pg_inherits WHERE inhparent = oid), quote_ident(current_user) FROM pg_class WHERE oid = "
      "CAST(? AS oid)",
      {oid});
  for (const Row row : found) {
    Fields fields(row);
    const bool has_policies = fields.flag();
    const bool hides_rows = fields.flag();
    if (fields.flag()) {
      report.note(name + " has child tables. Only its own rows are replicated; register them too.");
    }
    if (hides_rows) {
      report.error(
          "row-level security on {} would hide rows from a refresh. Run: ALTER ROLE {} "
          "BYPASSRLS; and the same for Apply's role.",
          name, fields.text());
    } else if (has_policies) {
      report.warning("{} has row-level security, so Apply's role must own it or have BYPASSRLS.",
                     name);
    }
  }

  return report.take();
}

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
      "SELECT greatest(pg_current_wal_lsn() - CAST(? AS pg_lsn), 0), (SELECT pg_current_wal_lsn() "
      "- restart_lsn FROM pg_replication_slots WHERE slot_name = ?)",
      {spell_lsn(after), slot});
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
  execute_all(statements_to_set_up(source_));
  create_capture_tables(source_);
  execute_all(split_script(embedded_sql("postgresql/source_tables.sql")));
}

void PostgresqlEngine::uninstall() {
  drop_slot(source_);
  drop_capture_tables(source_);
  Strings statements = statements_to_remove_trigger();
  statements.push_back(fmt::format("DROP PUBLICATION IF EXISTS {}", kPublication));
  statements.emplace_back("DROP TABLE IF EXISTS asn.ibmsnap_signal");
  for (const std::string& statement : statements) {
    try {
      source_.execute(statement);
    } catch (const DatabaseError& error) {
      if (error.fault() != Fault::Denied) throw;
      log::warning("its owner must still run: {};", statement);
    }
  }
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
  if (!statements.empty()) {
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
  execute_all(statements_to_set_up(source_));
  // After pg_upgrade. From 18 on, REPLICA IDENTITY FULL makes updates fail without this.
  execute_all(
      source_.query_column("SELECT format('ALTER PUBLICATION %I SET (publish_generated_columns = "
                           "stored)', pubname) FROM "
                           "pg_publication p WHERE pubname = ? AND to_jsonb(p) ->> 'pubgencols' = "
                           "'n' AND pg_has_role(pubowner, 'USAGE')",
                           {kPublication}));
  return spell_lsn(create_slot(source_));
}

LogBacklog PostgresqlEngine::backlog(const std::string& log_position) {
  return wal_backlog(source_, parse_lsn(log_position));
}

// An id of its own is later than that of every transaction under way.
std::optional<std::string> PostgresqlEngine::writer_horizon() {
  return source_.query_value("SELECT pg_current_xact_id()");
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
