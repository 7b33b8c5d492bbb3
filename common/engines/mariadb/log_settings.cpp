#include "common/engines/mariadb/log_settings.hpp"

#include "common/base/error.hpp"
#include "common/base/log.hpp"
#include "common/base/ranges.hpp"
#include "common/base/sql_words.hpp"
#include "common/control/control_tables.hpp"

namespace synchpoint::capture {
namespace {

using Faults = std::vector<LogFault>;

// What the log needs so as to have every row whole.
const KeyValues kRowSettings{{"binlog_format", "ROW"},
                             {"binlog_row_image", "FULL"},
                             {"binlog_row_metadata", "FULL"},
                             {"binlog_row_value_options", ""}};

// No rows if the user may not ask.
RowBatch if_allowed(const std::function<RowBatch()>& query) {
  try {
    return query();
  } catch (const DatabaseError& error) {
    if (error.fault() != Fault::Denied) throw;
    return RowBatch();
  }
}

void check_rows(const Variables& variables, Faults& faults) {
  for (const auto& [name, needed] : kRowSettings) {
    const auto found = variables.find(name);
    if (found == variables.end() || found->second == needed) continue;
    faults.push_back({fmt::format("{} is {}", name, found->second),
                      fmt::format("Run SET GLOBAL {0} = '{1}'; add the line '{0} = {1}' under "
                                  "[mysqld] in my.cnf; and have the application connect again.",
                                  name, needed),
                      false});
  }
}

// Whichever databases it names, a filter judges a statement by the session's default database.
void check_filters(Server& server, Faults& faults) {
  for (const Row status : if_allowed([&] { return mariadb::log_status(server.connection()); })) {
    for (const auto& [column, name] : {std::pair{2, "binlog_do_db"}, {3, "binlog_ignore_db"}}) {
      if (status[column].value_or("").empty()) continue;
      faults.push_back(
          {fmt::format("{} keeps writes out of the log, such as a TRUNCATE by a session that uses "
                       "another database",
                       name),
           "Take it out of my.cnf, and restart the server. A replica can filter for itself, with "
           "replicate_wild_do_table."});
    }
  }
}

// A replica that is stopped counts too, where the user may see it.
bool is_replica(Server& server) {
  Connection& source = server.connection();
  const char* list = server.is_mariadb() ? "SHOW ALL SLAVES STATUS" : "SHOW REPLICA STATUS";
  return !if_allowed([&] { return source.query(list); }).empty() ||
         !source.query("SHOW GLOBAL STATUS WHERE Variable_name = 'Slaves_running' AND Value <> '0'")
              .empty();
}

void check_replication(Server& server, Variables& variables, Faults& faults) {
  const char* name = server.is_mariadb() ? "log_slave_updates" : "log_replica_updates";
  if (variables[name] != "OFF" || (variables["wsrep_on"] != "ON" && !is_replica(server))) return;
  faults.push_back(
      {fmt::format("{} is OFF, so the writes that this server gets from others are not in its log",
                   name),
       fmt::format("Add the line '{} = ON' under [mysqld] in my.cnf, and restart the server. If "
                   "it is no replica any more, run RESET REPLICA ALL.",
                   name)});
}

Faults find_faults(Server& server) {
  Strings names = map_to(kRowSettings, &KeyValues::value_type::first);
  names.insert(names.end(),
               {"log_bin", "log_slave_updates", "log_replica_updates", "wsrep_on", "init_connect"});
  Variables variables = read_variables(server.connection(), names);
  Faults faults;
  if (variables["log_bin"] == "ON") {
    check_filters(server, faults);
    check_replication(server, variables, faults);
  } else {
    faults.push_back({"log_bin is OFF",
                      "Add the lines 'log_bin = binlog' and 'server_id = 1' under [mysqld] in "
                      "my.cnf, and restart the server."});
  }
  check_rows(variables, faults);
  if (mentions(variables["init_connect"], "sql_log_bin")) {
    faults.push_back(
        {"init_connect sets sql_log_bin, which keeps a session's writes out of the log",
         "Take that out of init_connect, and have the application connect again."});
  }
  return faults;
}

}  // namespace

Variables read_variables(Connection& source, const Strings& names) {
  Variables variables;
  const std::string list = join(names, ", ", [](auto& name) { return enquote(name, '\''); });
  for (const Row row : source.query("SHOW GLOBAL VARIABLES WHERE Variable_name IN (" + list + ")"))
    variables[Fields(row).text()] = row[1].value_or("");
  return variables;
}

std::vector<LogFault> note_log_faults(Server& server) {
  Connection& source = server.connection();
  Faults faults = find_faults(server);
  for (const LogFault& fault : faults) {
    if (!fault.is_silent || source.store().in_transaction()) continue;
    try {
      add_fault_note(source, fault.cause);
    } catch (const DatabaseError& error) {
      if (error.transient()) throw;
      log::debug("cannot leave a note for Capture: {}", error.what());
    }
  }
  return faults;
}

std::optional<std::string> unlogged_replication_position(Server& server) {
  if (!server.is_mariadb()) return std::nullopt;
  return server.connection().query_value(
      "SELECT @@global.gtid_slave_pos FROM DUAL WHERE NOT @@global.log_slave_updates");
}

std::string replication_position(Server& server) {
  return server.connection().query_value("SELECT @@global.gtid_slave_pos").value_or("");
}

// It is made as received, so that Capture does not take it for a signal to obey.
void add_fault_note(Connection& source, const std::string& cause) {
  const std::vector<FaultNote> notes = open_fault_notes(source);
  if (find_by(notes, &FaultNote::cause, cause) != nullptr) return;
  ControlTables(source.store())
      .insert("signal", {{"signal_type", "USER"},
                         {"signal_subtype", "UNLOGGED"},
                         {"signal_input_in", cause},
                         {"signal_state", 'R'}});
}

std::vector<FaultNote> open_fault_notes(Connection& source) {
  return map_to(
      ControlTables(source.store())
          .select("signal", "signal_id, signal_input_in",
                  {{"signal_state", 'R'}, {"signal_type", "USER"}, {"signal_subtype", "UNLOGGED"}}),
      [](Row row) {
        Fields fields(row);
        return FaultNote{fields.integer(), fields.text()};
      });
}

}  // namespace synchpoint::capture
