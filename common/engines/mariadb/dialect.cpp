#include "common/engines/mariadb/dialect.hpp"

#include <algorithm>
#include <map>
#include <vector>

#include "common/base/error.hpp"
#include "common/base/ranges.hpp"
#include "common/base/text.hpp"
#include "common/db/connection.hpp"
#include "common/engines/mariadb/catalog.hpp"
#include "common/engines/mariadb/options.hpp"
#include "common/engines/mariadb/warnings.hpp"
#include "common/odbc/login.hpp"

namespace synchpoint::mariadb {
namespace {

struct Setting {
  std::string name;
  std::string value;  // as SHOW VARIABLES spells it
};

using Settings = std::vector<Setting>;

// Every server has these. In strict mode it refuses a value that it cannot store as it is.
// NO_BACKSLASH_ESCAPES must stay off: MySQL parses a table's generated columns and checks under the
// mode of whichever session opens it first, and then uses the result for the application too.
const Settings kEverywhere{{"character_set_client", "utf8mb4"},
                           {"character_set_results", "utf8mb4"},
                           {"collation_connection", "utf8mb4_general_ci"},
                           {"sql_mode",
                            "ANSI_QUOTES,NO_AUTO_VALUE_ON_ZERO,STRICT_ALL_TABLES,"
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

// A session may begin with any settings: the server's global ones, and whatever init_connect or a
// client's option file made of them. So this sets all that we depend on, and reads it back. It
// throws UsageError if the server does not let a setting have the value that we need, as does the
// next.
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
  const bool is_apart = connection.is_distributed() || connection.is_remote_store();
  if (!fields.flag() && !is_apart) require(connection, {{"sql_log_bin", "ON"}});
}

constexpr std::string_view kBeforeBytes = R"(CONCAT('\x', LOWER(HEX()";
constexpr std::string_view kAfterBytes = "/* bytes */)))";

void require_tls_if_asked(Connection& connection) {
  const Address& address = connection.address();
  if (address.scheme() != Address::Scheme::Mariadb || !asks_for_tls(parse_url(address))) return;
  const Strings found = connection.query_column(
      "SHOW SESSION STATUS WHERE Variable_name = 'Ssl_cipher' AND Value <> ''");
  if (found.empty()) refuse_plain_text(address);
}

class MariadbDialect final : public Dialect {
 public:
  Engine engine() const override { return Engine::Mariadb; }
  std::string_view name() const override { return "MariaDB"; }

  void prepare_session(Connection& connection) const override {
    set_up_session(connection);
    require_tls_if_asked(connection);
  }

  void prepare_source_session(Connection& connection) const override {
    set_up_source_session(connection);
  }

  Fault classify(std::string_view sqlstate, int native_code) const override {
    static const std::map<int, Fault> kByCode{
        {1021, Fault::NoSpace},
        {1030, Fault::NoSpace},
        {1114, Fault::NoSpace},
        {1044, Fault::Denied},
        {1142, Fault::Denied},
        {1143, Fault::Denied},
        {1227, Fault::Denied},
        {1370, Fault::Denied},
        {1048, Fault::BadValue},
        {1265, Fault::BadValue},
        {1364, Fault::BadValue},
        {1366, Fault::BadValue},
        {3819, Fault::BadValue},
        {3988, Fault::BadValue},
        {4025, Fault::BadValue},
        {1049, Fault::Undefined},
        {1054, Fault::Undefined},
        {1146, Fault::Undefined},
        {1053, Fault::ConnectionLost},
        {1290, Fault::ConnectionLost},  // it is read-only, and the next connection may find another
        {1836, Fault::ConnectionLost},
        {1927, Fault::ConnectionLost},
        {2006, Fault::ConnectionLost},
        {2013, Fault::ConnectionLost},
        {2026, Fault::ConnectionLost},  // its TLS broke off
        {2055, Fault::ConnectionLost},
        {3169, Fault::ConnectionLost},
        {4031, Fault::ConnectionLost},
        {5014, Fault::ConnectionLost},
        {1062, Fault::UniqueViolation},
        {1205, Fault::Contention},
        {1213, Fault::Contention},
        {1317, Fault::Contention},
        {1412, Fault::Contention},
        {3024, Fault::Contention},
        {1451, Fault::ForeignKeyViolation},
        {1452, Fault::ForeignKeyViolation},
    };
    if (const auto found = kByCode.find(native_code); found != kByCode.end()) return found->second;
    if (sqlstate.starts_with("08")) return Fault::ConnectionLost;
    return sqlstate.starts_with("22") ? Fault::BadValue : Fault::Other;
  }

  // 2 counts the rows that an UPDATE matched, not those that it changed; 65536 reads option files.
  // A session that came back by itself would have lost its settings and its transaction.
  KeyValues odbc_attributes(const Address& address) const override {
    return {{"OPTION", reads_option_files(address) ? "65538" : "2"},
            {"CHARSET", "utf8mb4"},
            {"AUTO_RECONNECT", "0"}};
  }

  std::optional<std::string> respelt(std::string_view sql) const override {
    return contains(sql, '\\') ? std::optional(with_escaped_backslashes(sql)) : std::nullopt;
  }

  // The server computes no string longer than max_allowed_packet, and hex is twice as long.
  std::optional<std::string> bytes_behind(const std::string& column) const override {
    const size_t end = column.find(kAfterBytes);
    if (!column.starts_with(kBeforeBytes) || end == std::string::npos ||
        end + kAfterBytes.size() != column.size())
      return std::nullopt;
    return column.substr(kBeforeBytes.size(), end - kBeforeBytes.size());
  }

  void check_warnings(Connection& connection) const override { refuse_last_warning(connection); }

  std::optional<std::string> byte_length(const std::string& value, bool is_text) const override {
    return fmt::format("OCTET_LENGTH({})",
                       is_text ? fmt::format("CONVERT({} USING utf8mb4)", value) : value);
  }

  Strings begin_statements(Access access) const override {
    if (access == Access::Write) return {"START TRANSACTION"};
    return {"SET TRANSACTION ISOLATION LEVEL REPEATABLE READ",
            "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY"};
  }
  std::string fit_name(const std::string& name, bool is_column) const override {
    if (is_column &&
        contains(Strings{"db_row_id", "db_trx_id", "db_roll_ptr", "fts_doc_id"}, to_lower(name)))
      return name + "_";
    return is_valid_name(name) ? name : shortened_name(name);
  }

  bool ddl_is_transactional() const override { return false; }

  // Names are binary so that letter case counts.
  ControlTableWords control_table_words() const override {
    return {"",
            "VARCHAR(128)",
            "LONGTEXT",
            "DATETIME(6)",
            "BIGINT AUTO_INCREMENT PRIMARY KEY",
            " ENGINE=InnoDB ROW_FORMAT=DYNAMIC DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin"};
  }

  bool table_exists(Connection& connection, const TableName& name) const override {
    return storage_engine(connection, name).has_value();
  }

  Strings tables_beside_control(Connection& connection) const override {
    return connection.query_column(
        "SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE()");
  }

  bool name_is_taken(Connection& connection, const TableName& name) const override {
    return is_table_or_view(connection, name);
  }

  std::optional<TableShape> describe(Connection& connection, const TableName& name) const override {
    return describe_as_target(connection, name);
  }

  std::optional<TableShape> describe_source(Connection& connection,
                                            const TableName& name) const override {
    return describe_as_source(connection, name);
  }

  bool is_standby(Connection& connection) const override {
    return connection.query_flag("SELECT CONCAT(@@global.read_only) NOT IN ('0', 'OFF')");
  }

  // read_only does not hold an administrator back from a primary that has been demoted.
  void begin(Connection& connection, Access access) const override {
    const Address& address = connection.address();
    if (access == Access::Write && address.host() && address.role() == Address::Role::Primary &&
        is_standby(connection)) {
      throw DatabaseError(Fault::ConnectionLost, "25006",
                          address.host_label() + " has become read-only");
    }
    Dialect::begin(connection, access);
  }

  // Named locks are the whole server's, and their names are short.
  std::unique_ptr<Lock> try_lock(Connection& connection, const std::string& name) const override {
    const std::string database = connection.query_value("SELECT DATABASE()").value_or("");
    const std::string key = fmt::format("'synchpoint {:x}'", hash_bytes(database + "/" + name));
    return try_session_lock(connection, fmt::format("SELECT GET_LOCK({}, 0)", key),
                            fmt::format("SELECT RELEASE_LOCK({})", key));
  }
};

}  // namespace

const Dialect& dialect() {
  static const MariadbDialect kDialect;
  return kDialect;
}

ServerUrl parse_url(const Address& address) {
  ServerUrl url = parse_server_url(address);
  if (url.database.empty()) {
    throw UsageError("{} names no database: write mariadb://user@host:3306/db", address.label());
  }
  settle_options(url);
  if (asks_for_tls(url)) take_login_from_file(url);
  // A client cannot ask whether a silent server is still at work, so it gets a limit.
  url.options.insert(url.options.begin(), {{"READ_TIMEOUT", "600"}, {"WRITE_TIMEOUT", "600"}});
  return url;
}

KeyValues odbc_login(const Address& address) {
  const ServerUrl url = parse_url(address);
  KeyValues login{{"DRIVER", odbc::find_driver("MariaDB", "odbc-mariadb")}};
  const auto set = [&login](const std::string& key, const std::string& value) {
    std::erase_if(login, [&key](const auto& given) { return given.first == key; });
    if (!value.empty()) login.emplace_back(key, odbc::attribute_value(value));
  };
  set("SERVER", url.host);
  set("PORT", url.port);
  set("DATABASE", url.database);
  set("UID", url.user);
  set("PWD", url.password.value_or(""));
  for (const auto& [key, value] : with_tls_if_offered(url)) set(key, value);
  return login;
}

std::string bytes_as_text(const std::string& expression) {
  return fmt::format("{}{}{}", kBeforeBytes, expression, kAfterBytes);
}

bool is_mariadb(Connection& connection) {
  return connection.query_flag("SELECT VERSION() LIKE '%MariaDB%'");
}

std::string_view exact_collation(Connection& connection) {
  return is_mariadb(connection) ? "utf8mb4_nopad_bin" : "utf8mb4_0900_bin";
}

bool reads_option_files(const Address& address) {
  if (address.scheme() == Address::Scheme::Mariadb) return !asks_for_tls(parse_url(address));
  ServerUrl attributes;
  for (const auto& [name, value] : parse_connection_string(address.location()))
    attributes.options.emplace_back(to_upper(trim(name)), trim(value));
  return !asks_for_tls(attributes);
}

std::string with_escaped_backslashes(std::string_view sql) {
  std::string escaped;
  std::string_view closer;  // of the quote or comment that is open
  for (size_t at = 0; at < sql.size(); ++at) {
    const std::string_view rest = sql.substr(at);
    escaped += sql[at];
    if (!closer.empty()) {
      if (closer == "'" && sql[at] == '\\') escaped += '\\';
      if (rest.starts_with(closer)) closer = {};
    } else if (contains(std::string_view("'\"`"), sql[at])) {
      closer = rest.substr(0, 1);
    } else if (rest.starts_with('#') || rest.starts_with("-- ")) {
      closer = "\n";
    } else if (rest.starts_with("/*") && !rest.starts_with("/*!")) {
      closer = "*/";
    }
  }
  return escaped;
}

bool is_valid_name(const std::string& name) {
  constexpr size_t kMostCharacters = 64;
  return character_count(name) <= kMostCharacters && !name.ends_with(' ') &&
         !any_of(name, [](char c) { return static_cast<uint8_t>(c) >= 0xF0; });
}

}  // namespace synchpoint::mariadb
