#include "common/mariadb/session.hpp"

#include <algorithm>
#include <vector>

#include "common/error.hpp"
#include "common/ranges.hpp"
#include "common/text.hpp"

namespace synchpoint::mariadb {
namespace {

struct Setting {
  std::string name;
  std::string value;  // as SHOW VARIABLES spells it
};

using Settings = std::vector<Setting>;

// Every server has these. In strict mode it refuses a value that it cannot store as it is.
const Settings kEverywhere{
    {"character_set_client", "utf8mb4"},
    {"character_set_results", "utf8mb4"},
    {"collation_connection", "utf8mb4_general_ci"},
    {"sql_mode",
     "ANSI_QUOTES,NO_AUTO_VALUE_ON_ZERO,NO_BACKSLASH_ESCAPES,STRICT_ALL_TABLES,"
     "ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION"},
    {"time_zone", "+00:00"},
    {"autocommit", "ON"},
    {"completion_type", "NO_CHAIN"},
    {"sql_select_limit", "18446744073709551615"},
    {"sql_big_selects", "ON"},
    {"sql_safe_updates", "OFF"},
    {"sql_auto_is_null", "OFF"},
    {"sql_notes", "OFF"},
    {"unique_checks", "ON"},
    {"foreign_key_checks", "ON"},
    {"default_storage_engine", "InnoDB"},
    {"default_tmp_storage_engine", "InnoDB"}};

// Only MariaDB or only MySQL has each of these.
const Settings kWhereKnown{{"max_statement_time", "0.000000"},
                           {"max_execution_time", "0"},
                           {"system_versioning_asof", "DEFAULT"},
                           {"sql_if_exists", "OFF"},
                           {"show_gipk_in_create_table_and_information_schema", "ON"}};

// A server may cap these, which can cause an error but no wrong result.
constexpr const char* kLimits =
    "lock_wait_timeout = 10, innodb_lock_wait_timeout = 10, wait_timeout = 28800, "
    "net_write_timeout = 3600, group_concat_max_len = 1073741824";

std::string assignment(const Setting& setting) {
  const bool is_bare = parse_double(setting.value) || setting.value == "DEFAULT";
  return setting.name + " = " + (is_bare ? setting.value : enquote(setting.value, '\''));
}

// Those that the server has, with another value.
Settings unmet(Connection& connection, const Settings& wanted) {
  Settings found;
  const std::string names =
      join(wanted, ", ", [](const Setting& setting) { return enquote(setting.name, '\''); });
  for (const Row row :
       connection.query("SHOW SESSION VARIABLES WHERE Variable_name IN (" + names + ")")) {
    const Setting* setting = find_by(wanted, &Setting::name, row[0].value_or(""));
    if (setting == nullptr) continue;
    const Strings held = split(row[1].value_or(""), ',');
    const Strings needed = split(setting->value, ',');
    if (!std::is_permutation(held.begin(), held.end(), needed.begin(), needed.end()))
      found.push_back(*setting);
  }
  return found;
}

// Sets only what differs, since some settings take a right to change.
void require(Connection& connection, const Settings& wanted) {
  Settings wrong = unmet(connection, wanted);
  if (wrong.empty()) return;
  connection.execute("SET SESSION " + join(wrong, ", ", assignment));
  wrong = unmet(connection, wrong);
  if (wrong.empty()) return;
  throw UsageError(
      "{} does not let a session have {}. Take away the server's limit on that, or connect to the "
      "server itself and not through a proxy.",
      connection.address().label(), join(wrong, ", ", assignment));
}

}  // namespace

void set_up_session(Connection& connection) {
  // Before these are set, not even the answer to a query can be trusted.
  connection.execute(
      fmt::format("SET SESSION {}, {}", join(kEverywhere, ", ", assignment), kLimits));
  Settings all = kEverywhere;
  all.insert(all.end(), kWhereKnown.begin(), kWhereKnown.end());
  require(connection, all);
}

void set_up_source_session(Connection& connection) {
  connection.execute("SET SESSION max_sort_length = 16384");  // keys are told apart by sorting
  const RowBatch facts = connection.query("SELECT @@binlog_format = 'ROW', @@sql_log_bin = 1");
  Fields fields(facts[0]);
  // Gap locks would set Capture and Apply waiting for each other's inserts. A server that logs
  // statements needs them.
  connection.execute(fmt::format("SET SESSION TRANSACTION ISOLATION LEVEL {}",
                                 fields.flag() ? "READ COMMITTED" : "REPEATABLE READ"));
  // Signals reach Capture through the log.
  if (!fields.flag()) require(connection, {{"sql_log_bin", "ON"}});
}

}  // namespace synchpoint::mariadb
