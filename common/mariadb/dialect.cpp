#include "common/mariadb/dialect.hpp"

#include <map>

#include "common/mariadb/catalog.hpp"
#include "common/mariadb/options.hpp"
#include "common/mariadb/session.hpp"
#include "common/mariadb/warnings.hpp"
#include "common/odbc/login.hpp"

namespace synchpoint::mariadb {
namespace {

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
        {1927, Fault::ConnectionLost},
        {2006, Fault::ConnectionLost},
        {2013, Fault::ConnectionLost},
        {1062, Fault::UniqueViolation},
        {1205, Fault::Contention},
        {1213, Fault::Contention},
        {1317, Fault::Contention},
        {1412, Fault::Contention},
        {1451, Fault::ForeignKeyViolation},
        {1452, Fault::ForeignKeyViolation},
    };
    if (const auto found = kByCode.find(native_code); found != kByCode.end()) return found->second;
    if (sqlstate.starts_with("08")) return Fault::ConnectionLost;
    return sqlstate.starts_with("22") ? Fault::BadValue : Fault::Other;
  }

  // 2 counts the rows that an UPDATE matched, not those that it changed; 65536 reads ~/.my.cnf.
  // A session that came back by itself would have lost its settings and its transaction.
  KeyValues odbc_attributes() const override {
    return {{"OPTION", "65538"}, {"CHARSET", "utf8mb4"}, {"AUTO_RECONNECT", "0"}};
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

  Strings begin_statements(Access access) const override {
    if (access == Access::Write) return {"START TRANSACTION"};
    return {"SET TRANSACTION ISOLATION LEVEL REPEATABLE READ",
            "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY"};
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
    return describe_table(connection, name);
  }

  std::optional<TableShape> describe_source(Connection& connection,
                                            const TableName& name) const override {
    return describe_as_source(connection, name);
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
  for (const auto& [key, value] : url.options) set(key, value);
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

}  // namespace synchpoint::mariadb
