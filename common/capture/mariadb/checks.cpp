#include "common/capture/mariadb/checks.hpp"

#include "common/capture/log_position.hpp"
#include "common/capture/mariadb/bookmark.hpp"
#include "common/capture/restart.hpp"
#include "common/control/layout.hpp"
#include "common/db/dialect.hpp"
#include "common/ranges.hpp"

namespace synchpoint::capture {
namespace {

constexpr std::chrono::hours kShortRetention{72};

using Settings = std::map<std::string, std::string>;

Settings read_settings(Connection& source) {
  Settings settings;
  for (const Row row : source.query("SHOW GLOBAL VARIABLES"))
    settings[Fields(row).text()] = row[1].value_or("");
  return settings;
}

void check_log_settings(const Settings& settings, Report& report) {
  if (settings.at("log_bin") != "ON")
    report.error(
        "log_bin is OFF. Add the lines 'log_bin = binlog' and 'server_id = 1' under [mysqld] in "
        "my.cnf, and restart the server.");
  for (const auto& [name, needed] :
       std::initializer_list<std::pair<const char*, const char*>>{{"binlog_format", "ROW"},
                                                                  {"binlog_row_image", "FULL"},
                                                                  {"binlog_row_metadata", "FULL"},
                                                                  {"binlog_row_value_options", ""},
                                                                  {"binlog_order_commits", "ON"}}) {
    const auto found = settings.find(name);
    if (found == settings.end() || found->second == needed) continue;
    report.error(
        "{0} is {1}. Run SET GLOBAL {0} = '{2}'; add the line '{0} = {2}' under [mysqld] in "
        "my.cnf; and have the application connect again.",
        name, found->second, needed);
  }
}

void check_safety_settings(const Settings& settings, Report& report) {
  const auto value = [&settings](const char* name) {
    return settings.contains(name) ? settings.at(name) : "";
  };
  const std::chrono::seconds retention(
      parse_integer(value("binlog_expire_logs_seconds")).value_or(0));
  if (retention.count() > 0 && retention < kShortRetention) {
    report.warning(
        "binlog_expire_logs_seconds is {}, and a Capture that is down for longer loses its place. "
        "Keep a week: SET GLOBAL binlog_expire_logs_seconds = 604800;",
        retention.count());
  }
  if (value("sync_binlog") != "1") {
    report.warning(
        "sync_binlog is {}, so a power failure can drop commits from the log unnoticed. Set it to "
        "1, or run 'synchpoint-apply validate --repair' after one.",
        value("sync_binlog"));
  }
  if (settings.contains("gtid_mode") && value("gtid_mode") != "ON")
    report.note("gtid_mode is not ON, so a failover will be a gap in the log.");
  if (value("read_only") == "ON")
    report.error(
        "the server is read-only. Capture writes tables, so give it the primary's address.");
}

bool is_denied(const std::function<void()>& attempt) {
  try {
    attempt();
  } catch (const DatabaseError& error) {
    if (error.transient()) throw;
    return error.fault() == Fault::Denied;
  }
  return false;
}

// Rights are checked before a table is looked for, so none of these does anything. Returns whether
// all are there.
bool check_table_rights(Server& server, const std::string& user, Report& report) {
  const Strings probes{"SELECT 1 FROM ibmsnap_none",
                       "INSERT INTO ibmsnap_none VALUES ()",
                       "UPDATE ibmsnap_none SET a = 1",
                       "DELETE FROM ibmsnap_none",
                       "CREATE TABLE ibmsnap_other LIKE ibmsnap_none",
                       "ALTER TABLE ibmsnap_none FORCE",
                       "DROP TABLE ibmsnap_none"};
  if (!any_of(probes, [&](const std::string& probe) {
        return is_denied([&] { server.connection().query(probe); });
      }))
    return true;
  report.error(
      "the user {0} may not keep Capture's tables. Run: GRANT SELECT, INSERT, UPDATE, DELETE, "
      "CREATE, ALTER, DROP ON `{1}`.* TO {0};",
      user, server.database());
  return false;
}

void check_filters(Server& server, Report& report) {
  for (const Row status : mariadb::log_status(server.connection())) {
    const Strings only = split(status[2].value_or(""), ',');
    const bool is_logged = only.empty()
                               ? !contains(split(status[3].value_or(""), ','), server.database())
                               : contains(only, server.database());
    if (!is_logged)
      report.error(
          "binlog_do_db or binlog_ignore_db keeps {} out of the log. Change that in my.cnf, and "
          "restart the server.",
          server.database());
  }
}

// Returns whether it can be read.
bool check_log(Server& server, const std::string& user, Report& report) {
  try {
    check_filters(server, report);
    binlog::Stream(
        std::make_unique<binlog::Dump>(server.connection().address(), server.end_of_log()))
        .await_start();
    return true;
  } catch (const Error& error) {
    if (error.code() != ExitCode::Usage) throw;
    report.error(
        "the user {0} may not read the log ({1}). Run: GRANT REPLICATION SLAVE, REPLICATION CLIENT "
        "ON *.* TO {0};",
        user, error.what());
    return false;
  }
}

void check_installation(Server& server, Report& report) {
  if (!capture_is_installed(server.connection())) return;
  try {
    if (const auto bookmark = read_restart(server.connection()).log_position)
      open_stream(server, parse_bookmark(*bookmark));
  } catch (const LogLost& lost) {
    report.error("{}", lost.what());
  }
}

}  // namespace

Findings check_mariadb_server(Server& server) {
  Report report;
  Connection& source = server.connection();
  if (source.address().scheme() != Address::Scheme::Mariadb) {
    report.error(
        "the binary log cannot be read through ODBC. Write the address as "
        "mariadb://user@host:3306/db.");
    return report.take();
  }
  const Settings settings = read_settings(source);
  const Strings version = split(settings.at("version"), '.');
  if (std::pair(std::stoi(version.at(0)), std::stoi(version.at(1))) <
      (server.is_mariadb() ? std::pair(10, 11) : std::pair(8, 4))) {
    report.error("the server's version is {}. Capture needs MariaDB 10.11 or MySQL 8.4, or later.",
                 settings.at("version"));
    return report.take();
  }
  check_log_settings(settings, report);
  check_safety_settings(settings, report);
  const std::string account = source.query_value("SELECT CURRENT_USER()").value_or("@");
  const std::string user = fmt::format("'{}'@'{}'", account.substr(0, account.rfind('@')),
                                       account.substr(account.rfind('@') + 1));
  const bool has_tables = check_table_rights(server, user, report);
  if (settings.at("log_bin") == "ON" && check_log(server, user, report) && has_tables)
    check_installation(server, report);
  return report.take();
}

std::optional<std::string> obstacle_to_capture(Connection& source, const TableName& name) {
  const RowBatch rows = source.query(
      "SELECT t.engine, e.transactions = 'YES', table_type = 'SYSTEM VERSIONED', EXISTS (SELECT 1 "
      "FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = ? AND "
      "column_type LIKE '%/* mariadb-5.3 */') "
      "FROM information_schema.tables t JOIN information_schema.engines e ON e.engine = t.engine "
      "WHERE table_schema = DATABASE() AND table_name = ?",
      {name.table, name.table});
  if (rows.empty()) return std::nullopt;
  Fields fields(rows[0]);
  const std::string engine = fields.text();
  const std::string table = enquote(name.table, '`');
  if (!fields.flag())
    return fmt::format(
        "is a {} table, which has no transactions. To replicate it: ALTER TABLE {} ENGINE=InnoDB;",
        engine, table);
  if (fields.flag())
    return "is system-versioned, so the log mixes its rows with their history. Subscribe to it "
           "with --refresh-only.";
  if (fields.flag())
    return fmt::format(
        "has times in the format of MariaDB 5.3, which the log does not describe. To convert them: "
        "ALTER TABLE {} FORCE;",
        table);
  return std::nullopt;
}

Findings check_mariadb_table(Server& server, ForeignKeyGraph& graph, const Registration& planned) {
  Report report;
  if (const auto obstacle = obstacle_to_capture(server.connection(), planned.source))
    report.error("{} {}", to_string(planned.source), *obstacle);
  Strings parents = map_to(graph.cascades_into(planned.source),
                           [](const Cascade& cascade) { return to_string(cascade.parent); });
  parents.erase(std::unique(parents.begin(), parents.end()), parents.end());
  if (!parents.empty()) {
    report.warning(
        "foreign keys cascade to {} from {}, and the log does not show what they do. A delete or a "
        "change of key there has its targets compared and repaired.",
        to_string(planned.source), join(parents, ", "));
  }
  return report.take();
}

}  // namespace synchpoint::capture
