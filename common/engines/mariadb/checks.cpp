#include "common/engines/mariadb/checks.hpp"

#include "common/base/ranges.hpp"
#include "common/control/layout.hpp"
#include "common/db/dialect.hpp"
#include "common/engines/mariadb/bookmark.hpp"
#include "common/engines/mariadb/log_settings.hpp"
#include "common/source/log_position.hpp"
#include "common/source/restart.hpp"

namespace synchpoint::capture {
namespace {

constexpr std::chrono::hours kShortRetention{72};

using Release = std::pair<int64_t, int64_t>;

Release release_of(const std::string& version) {
  Strings parts = split(version, '.');
  parts.resize(2);
  return {parse_integer(parts[0]).value_or(0), parse_integer(parts[1]).value_or(0)};
}

void check_safety_settings(const Variables& settings, Report& report) {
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
        "1, or validate each set with --repair after one.",
        value("sync_binlog"));
  }
  if (settings.contains("gtid_mode") && value("gtid_mode") != "ON")
    report.note("gtid_mode is not ON, so a failover will be a gap in the log.");
  if (value("binlog_order_commits") == "OFF")
    report.error(
        "binlog_order_commits is OFF. Run SET GLOBAL binlog_order_commits = 'ON'; and add the line "
        "'binlog_order_commits = ON' under [mysqld] in my.cnf.");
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

std::string user_of(Connection& connection) {
  const std::string account = connection.query_value("SELECT CURRENT_USER()").value_or("@");
  return fmt::format("'{}'@'{}'", account.substr(0, account.rfind('@')),
                     account.substr(account.rfind('@') + 1));
}

// Rights are checked before a table is looked for, so none of these does anything. Returns whether
// all are there.
bool check_store(Server& server, Report& report) {
  Connection& store = server.connection().store();
  const Server keeper(store);
  if (store.dialect().is_standby(store)) {
    report.error(
        "{} is read-only. Capture writes tables, so give it the primary's address{}.",
        store.address().label(),
        store.is_remote_store() ? "" : ", or another database for them with --distribution");
    return false;
  }
  if (keeper.is_mariadb() != server.is_mariadb())
    report.error("the source and its distribution database must both be MariaDB, or both MySQL.");
  const Strings probes{"SELECT 1 FROM ibmsnap_none",
                       "INSERT INTO ibmsnap_none VALUES ()",
                       "UPDATE ibmsnap_none SET a = 1",
                       "DELETE FROM ibmsnap_none",
                       "CREATE TABLE ibmsnap_other LIKE ibmsnap_none",
                       "ALTER TABLE ibmsnap_none FORCE",
                       "DROP TABLE ibmsnap_none"};
  if (!any_of(probes,
              [&](const std::string& probe) { return is_denied([&] { store.query(probe); }); }))
    return true;
  report.error(
      "the user {0} may not keep Capture's tables. Run: GRANT SELECT, INSERT, UPDATE, DELETE, "
      "CREATE, ALTER, DROP ON `{1}`.* TO {0};",
      user_of(store), keeper.database());
  return false;
}

// Returns whether it can be read.
bool check_log(Server& server, const std::string& user, Report& report) {
  try {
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
    if (const auto bookmark = read_restart(server.connection().store()).log_position)
      open_stream(server, parse_bookmark(*bookmark));
  } catch (const LogLost& lost) {
    report.error("{}", lost.what());
  }
}

// `row` has a table's name and engine, whether that has transactions, and whether it is versioned
// by transaction ids.
std::optional<std::string> obstacle_of(Row row, bool has_old_times) {
  Fields fields(row);
  const std::string table = enquote(fields.text(), '`');
  const std::string engine = fields.text();
  if (!fields.flag())
    return fmt::format(
        "is a {} table, which has no transactions. To replicate it: ALTER TABLE {} ENGINE=InnoDB;",
        engine, table);
  if (fields.flag())
    return "is system-versioned by transaction ids, so the log has its writes only as statements. "
           "Version it by time, or subscribe to it with --refresh-only.";
  if (!has_old_times) return std::nullopt;
  return fmt::format(
      "has times in the format of MariaDB 5.3, which the log does not describe. To convert them: "
      "ALTER TABLE {} FORCE;",
      table);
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
  Variables settings = read_variables(source, {"version", "log_bin", "binlog_expire_logs_seconds",
                                               "sync_binlog", "gtid_mode", "binlog_order_commits"});
  if (release_of(settings["version"]) < (server.is_mariadb() ? Release{10, 11} : Release{8, 4})) {
    report.error("the server's version is {}. Capture needs MariaDB 10.11 or MySQL 8.4, or later.",
                 settings["version"]);
    return report.take();
  }
  for (const LogFault& fault : note_log_faults(server)) report.error("{}", fault.text());
  check_safety_settings(settings, report);
  const bool has_tables = check_store(server, report);
  if (settings["log_bin"] == "ON" && check_log(server, user_of(source), report) && has_tables)
    check_installation(server, report);
  return report.take();
}

FailoverOutlook binlog_outlook(Server& server, const std::vector<OtherHost>& others) {
  if (!server.gtid_state()) return {false, "gtid_mode is not ON"};
  if (others.empty())
    return {std::nullopt, "only a replica knows its settings, so list it in the address"};
  Strings ready;
  for (const OtherHost& other : others) {
    if (!other.connection) continue;
    const Variables wanted{{"log_bin", "ON"},
                           {"log_slave_updates", "ON"},
                           {"binlog_format", "ROW"},
                           {"binlog_row_image", "FULL"},
                           {"binlog_row_metadata", "FULL"}};
    for (const auto& [name, value] :
         read_variables(*other.connection, map_to(wanted, [](auto& each) { return each.first; }))) {
      if (value != wanted.at(name))
        return {false, fmt::format("{} needs {} = {}", other.name, name, wanted.at(name))};
    }
    ready.push_back(other.name);
  }
  if (ready.empty()) return {false, "no other host of the address answers"};
  return {true, join(ready, " or ") + " can take over once it has all of the log"};
}

std::vector<SourceTable> list_tables(Connection& source, const std::optional<std::string>& only) {
  const std::string chosen =
      "table_schema = DATABASE() AND " + (only ? "table_name = " + source.dialect().literal(*only)
                                               : "LEFT(table_name, 8) <> 'ibmsnap_'");
  const Strings with_old_times =
      source.query_column("SELECT table_name FROM information_schema.columns WHERE " + chosen +
                          " AND column_type LIKE '%/* mariadb-5.3 */'");
  const RowBatch rows = source.query(
      "SELECT table_name, t.engine, e.transactions = 'YES' OR e.engine IS NULL, CASE WHEN "
      "table_type = 'SYSTEM VERSIONED' THEN EXISTS (SELECT 1 FROM information_schema.columns c "
      "WHERE c.table_schema = DATABASE() AND c.table_name = t.table_name AND generation_expression "
      "= 'ROW END' AND data_type = 'bigint') END FROM information_schema.tables t LEFT JOIN "
      "information_schema.engines e "
      "ON e.engine = t.engine WHERE table_type IN ('BASE TABLE', 'SYSTEM VERSIONED') AND " +
      chosen + " ORDER BY 1");
  return map_to(rows, [&with_old_times](Row row) {
    const std::string name = Fields(row).text();
    return SourceTable{{"", name}, true, obstacle_of(row, contains(with_old_times, name))};
  });
}

std::optional<std::string> obstacle_to_capture(Connection& source, const TableName& name) {
  const std::vector<SourceTable> found = list_tables(source, name.table);
  return found.empty() ? std::nullopt : found.front().unfit;
}

Findings check_mariadb_table(Server& server, ForeignKeyGraph& graph, const Registration& planned) {
  Report report;
  if (const auto obstacle = obstacle_to_capture(server.connection(), planned.source))
    report.error("{} {}", to_string(planned.source), *obstacle);
  const std::vector<Cascade> cascades = graph.cascades_into(planned.source);
  if (const auto obstacle = unreadable_parent(server, cascades))
    report.error("{} {}", to_string(planned.source), *obstacle);
  return report.take();
}

}  // namespace synchpoint::capture
