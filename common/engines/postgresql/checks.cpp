#include "common/engines/postgresql/checks.hpp"

#include "common/base/sql_words.hpp"
#include "common/control/layout.hpp"
#include "common/engines/postgresql/catalog.hpp"
#include "common/engines/postgresql/fingerprint.hpp"
#include "common/engines/postgresql/partitions.hpp"
#include "common/engines/postgresql/publication.hpp"
#include "common/engines/postgresql/slot.hpp"
#include "common/source/log_position.hpp"
#include "common/source/restart.hpp"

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
  if (const auto need = need_for_full_identity(planned, part)) {
    if (part.harm_of_full_identity) {
      report.error(
          "{} needs REPLICA IDENTITY FULL, because {}. That would make its updates fail, "
          "since {}. Change that, or register fewer --columns.",
          name, *need, *part.harm_of_full_identity);
    } else if (part.identity != "FULL") {
      report.note(
          fmt::format("register will set REPLICA IDENTITY FULL on {}, because {}.", name, *need));
    }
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

}  // namespace

Findings check_postgresql_server(Connection& source) {
  Report report;
  check_settings(source, report);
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

}  // namespace synchpoint::capture
