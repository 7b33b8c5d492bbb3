#include "common/odbc/login.hpp"

#include "common/base/error.hpp"
#include "common/base/ranges.hpp"
#include "common/base/text.hpp"
#include "common/db/tls.hpp"

namespace synchpoint::odbc {
namespace {

constexpr SQLULEN kLoginSeconds = 10;

Strings installed_drivers() {
  Strings names;
  std::array<char, 256> name{};
  std::array<char, 1024> attributes{};
  SQLSMALLINT length = 0;
  SQLUSMALLINT direction = SQL_FETCH_FIRST;
  while (SQL_SUCCEEDED(SQLDrivers(environment(), std::exchange(direction, SQL_FETCH_NEXT),
                                  as_sql_text(name.data()), name.size(), &length,
                                  as_sql_text(attributes.data()), attributes.size(), &length))) {
    names.emplace_back(name.data());
  }
  return names;
}

bool server_is_away(const Diagnostic& found) {
  // MariaDB's driver has no SQLSTATE for these.
  if (contains(kMariadbIsAway, found.native_code) || found.sqlstate.starts_with("HYT")) return true;
  // PostgreSQL's driver has one code for every failure, so here alone the message must tell.
  const auto says = [&found](const char* words) {
    return found.message.find(words) != std::string::npos;
  };
  const bool refused_login = says("does not exist") || says("password") || says("pg_hba.conf");
  return found.sqlstate.starts_with("08") && !refused_login;
}

}  // namespace

void log_in(const Handle& link, const Address& address, const KeyValues& login) {
  const std::string text = join(login, ";", [](auto& a) { return a.first + "=" + a.second; });
  SQLSetConnectAttr(link.get(), SQL_ATTR_LOGIN_TIMEOUT, as_pointer(kLoginSeconds), 0);
  if (SQL_SUCCEEDED(SQLDriverConnect(link.get(), nullptr, as_sql_text(text.c_str()), SQL_NTS,
                                     nullptr, 0, nullptr, SQL_DRIVER_NOPROMPT))) {
    return;
  }
  const Diagnostic found = link.diagnostic();
  const std::string cause = fmt::format("cannot connect to {}: {}", address.label(), found.message);
  // The driver manager reports a library that it cannot open as a general warning.
  if (found.sqlstate.starts_with("IM") || found.sqlstate == "01000") {
    throw UsageError(
        "{}. Install the ODBC driver (odbc-postgresql, odbc-mariadb or libsqliteodbc), or correct "
        "the name of the driver or DSN. Installed drivers: {}",
        cause, join(installed_drivers(), ", "));
  }
  throw_if_tls_failed(found.message, cause);
  if (server_is_away(found)) {
    throw DatabaseError(Fault::ConnectionLost, found.sqlstate,
                        cause + ". Check the host and port, and that the server is running.");
  }
  throw UsageError("{}. {}", cause, kLoginRemedy);
}

std::string product_name(const Address& address, const KeyValues& login) {
  const Handle link(SQL_HANDLE_DBC, environment());
  log_in(link, address, login);
  std::array<char, 128> name{};
  SQLSMALLINT length = 0;
  SQLGetInfo(link.get(), SQL_DBMS_NAME, name.data(), name.size(), &length);
  return name.data();
}

std::string attribute_value(std::string_view text) {
  // Outside braces, PostgreSQL's driver decodes a password as if it were in a URL.
  const bool plain = text.find_first_of(";{}= %+") == std::string_view::npos;
  return plain ? std::string(text) : "{" + replace_all(text, "}", "}}") + "}";
}

std::string find_driver(std::string_view word, std::string_view package) {
  for (const std::string& name : installed_drivers()) {
    if (to_lower(name).find(to_lower(word)) != std::string::npos) return "{" + name + "}";
  }
  throw UsageError("the {} ODBC driver is not installed. Install it: apt-get install {}", word,
                   package);
}

}  // namespace synchpoint::odbc
