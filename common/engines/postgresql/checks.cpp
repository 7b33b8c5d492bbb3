#include "common/engines/postgresql/checks.hpp"

#include "common/base/ranges.hpp"
#include "common/base/sql_words.hpp"
#include "common/control/layout.hpp"
#include "common/control/neighbours.hpp"
#include "common/db/dialect.hpp"
#include "common/engines/postgresql/catalog.hpp"
#include "common/engines/postgresql/fingerprint.hpp"
#include "common/engines/postgresql/partitions.hpp"
#include "common/engines/postgresql/publication.hpp"
#include "common/engines/postgresql/slot.hpp"
#include "common/engines/postgresql/standbys.hpp"
#include "common/source/restart.hpp"

namespace synchpoint::capture {
namespace {

std::string value_of(Connection& source, const std::string& expression) {
  return source.query_value("SELECT " + expression).value_or("");
}

std::string setting(Connection& source, std::string_view name) {
  return value_of(source, fmt::format("current_setting('{}')", name));
}

void check_standby(Connection& source, Report& report) {
  if (!source.is_distributed()) {
    return report.error(
        "the server is a standby. Capture writes tables, so give it the primary's address, or "
        "another database for them with --distribution.");
  }
  if (source.query_flag("SELECT CAST(current_setting('server_version_num') AS int) < 160000"))
    return report.error(
        "a standby can be captured only from PostgreSQL 16 on. Give the primary's address.");
  if (setting(source, "hot_standby_feedback") != "on") {
    report.error(
        "hot_standby_feedback is off, so the primary's VACUUM would invalidate the slot. Run on "
        "the standby: ALTER SYSTEM SET hot_standby_feedback = on; SELECT pg_reload_conf();");
  }
  if (setting(source, "primary_slot_name").empty()) {
    report.warning(
        "primary_slot_name is not set, so the slot may be invalidated whenever the standby loses "
        "its primary for a while. Give the standby a physical slot there.");
  }
  if (source.query_flag("SELECT CAST(to_jsonb(s) -> 'synced' AS boolean) FROM pg_replication_slots "
                        "s WHERE slot_name = ?",
                        {slot_name(source)}))
    report.error(
        "the standby has a copy of Capture's slot at the primary. Give the primary's address.");
  if (const Strings statements = statements_to_set_up(source); !statements.empty())
    report.error("a standby cannot make the publication. Run on the primary: {};",
                 join(statements, "; "));
  report.note(
      "the primary needs wal_level = logical too. While it is idle, 'register' waits until this is "
      "run there: SELECT pg_log_standby_snapshot();");
}

void check_distribution(Connection& source, Report& report) {
  const std::string encoding = setting(source.store(), "server_encoding");
  if (encoding != "UTF8" && encoding != setting(source, "server_encoding"))
    report.error("the distribution database's encoding is {}. It must be UTF8, or the source's.",
                 encoding);
  if (is_in_recovery(source.store())) report.error("the distribution database is on a standby.");
}

void check_settings(Connection& source, Report& report) {
  if (is_in_recovery(source)) check_standby(source, report);
  if (source.is_distributed()) check_distribution(source, report);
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

void check_source_rights(Connection& source, Report& report) {
  const std::string role = value_of(source, "quote_ident(current_user)");
  if (!source.query_flag(
          "SELECT bool_or(CASE WHEN rolname = current_user THEN rolsuper OR rolreplication "
          "ELSE rolname = 'rds_replication' AND pg_has_role(oid, 'USAGE') END) FROM pg_roles")) {
    report.error("the role {0} may not read the log. Run: ALTER ROLE {0} REPLICATION;", role);
  }
  if (!statements_to_set_up(source).empty() && !is_in_recovery(source) &&
      !source.query_flag("SELECT has_database_privilege(current_database(), 'CREATE')")) {
    report.error(
        "the role {0} may not create {2}the publication. Run: GRANT CREATE "
        "ON DATABASE {1} TO {0}; or have the output of 'register --print-sql' run.",
        role, value_of(source, "quote_ident(current_database())"),
        source.is_distributed() ? "" : "the schema asn and ");
  }
}

// Returns whether the control tables can be read, if there are any.
bool check_store_rights(Connection& store, Report& report) {
  const std::string role = value_of(store, "quote_ident(current_user)");
  const TableName table = store.control_table("register");
  const char* run = store.is_remote_store() ? "Run at the distribution database" : "Run";
  const RowBatch schema = store.query(
      "SELECT has_schema_privilege(oid, 'CREATE') AND has_schema_privilege(oid, 'USAGE') FROM "
      "pg_namespace WHERE nspname = ?",
      {table.schema});
  if (schema.empty() && store.is_remote_store() &&
      !store.query_flag("SELECT has_database_privilege(current_database(), 'CREATE')")) {
    report.error(
        "the role {0} may not create the schema {1}. {2}: GRANT CREATE ON DATABASE {3} TO {0};",
        role, table.schema, run, value_of(store, "quote_ident(current_database())"));
  }
  if (!schema.empty() && !Fields(schema[0]).flag()) {
    report.error("the role {0} may not use the schema {1}. {2}: GRANT ALL ON SCHEMA {1} TO {0};",
                 role, table.schema, run);
    return false;
  }
  const auto owner = store.query_value(
      "SELECT quote_ident(pg_get_userbyid(relowner)) FROM pg_class "
      "WHERE oid = to_regclass(?) AND NOT pg_has_role(relowner, 'USAGE')",
      {quote(table)});
  if (owner) {
    report.error(
        "Capture's tables belong to the role {0}. Connect as {0}, or run: GRANT {0} TO {1};",
        *owner, role);
  }
  return !owner;
}

void check_installation(Connection& source, Report& report) {
  if (!capture_is_installed(source)) {
    if (const auto claim = other_claim_on(source)) report.error("{}", *claim);
    return;
  }
  const auto position = read_restart(source.store()).log_position;
  if (!position) return;
  // A running Capture confirms only what RESTART holds, so a second look settles any race.
  const auto gap = slot_gap(source, parse_lsn(*position));
  if (gap && read_restart(source.store()).log_position == position)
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
  const Strings statements = statements_to_publish(planned, part);
  if (statements.empty()) return;
  if (is_in_recovery(source)) {
    report.error("a standby cannot publish {}. Run on the primary: {};", name,
                 join(statements, "; "));
  } else if (!part.owned) {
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
  report.note(fmt::format(
      "a new partition of {} is in the log only once Capture has seen it. For a "
      "history of it, give "
      "it a primary key that is not deferrable{}.",
      to_string(root->name), source.is_distributed() ? "" : ", or run Capture as a superuser"));
}

}  // namespace

std::optional<std::string> own_claim(Connection& source) {
  if (!source.is_distributed()) return std::nullopt;
  const Connection& store = source.store();
  return fmt::format("the schema {} of {}", store.control_table("").schema,
                     store.address().database());
}

std::optional<std::string> other_claim_on(Connection& source) {
  const auto claim = source.query_value(
      "SELECT obj_description(oid, 'pg_publication') FROM pg_publication, pg_replication_slots "
      "WHERE pubname = ? AND slot_name = ?",
      {kPublication, slot_name(source)});
  if (!claim || !claim->starts_with("the schema ") || claim == own_claim(source))
    return std::nullopt;
  return fmt::format(
      "the control tables of this source are in {}. Give that database with --distribution. If it "
      "is lost, run 'synchpoint-capture uninstall --force' first.",
      *claim);
}

Findings check_postgresql_server(Connection& source) {
  Report report;
  check_settings(source, report);
  for (const auto& [is_read, problem] : other_publications(source.store()))
    is_read ? report.error("{}", problem) : report.warning("{}", problem);
  check_source_rights(source, report);
  if (check_store_rights(source.store(), report)) check_installation(source, report);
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

}  // namespace synchpoint::capture
