#include "common/engines/mariadb/link.hpp"

#include <sys/socket.h>
#include <map>
#include <mutex>
#include "common/base/ranges.hpp"
#include "common/db/tls.hpp"
#include "common/engines/mariadb/dialect.hpp"
#include "common/engines/mariadb/options.hpp"
#include "common/odbc/login.hpp"

namespace synchpoint::mariadb {
namespace {

constexpr size_t kLargestPacket = size_t{1} << 30;

Link new_link() {
  static std::once_flag started;
  std::call_once(started, [] { mysql_library_init(0, nullptr, nullptr); });
  return {mysql_init(nullptr), mysql_close};
}

// The options are spelt as the ODBC driver's attributes. Returns false for an unknown one.
bool set_option(MYSQL* link, const std::string& name, const std::string& value) {
  static const std::map<std::string, mysql_option> kTexts{
      {"SSLCA", MYSQL_OPT_SSL_CA},
      {"SSLCAPATH", MYSQL_OPT_SSL_CAPATH},
      {"SSLCERT", MYSQL_OPT_SSL_CERT},
      {"SSLKEY", MYSQL_OPT_SSL_KEY},
      {"SSLCIPHER", MYSQL_OPT_SSL_CIPHER},
      {"SSLCRL", MYSQL_OPT_SSL_CRL},
      {"SSLCRLPATH", MYSQL_OPT_SSL_CRLPATH},
      {"TLSVERSION", MARIADB_OPT_TLS_VERSION},
      {"TLSKEYPWD", MARIADB_OPT_TLS_PASSPHRASE},
      {"TLSPEERFP", MARIADB_OPT_TLS_PEER_FP},
      {"TLSPEERFPLIST", MARIADB_OPT_TLS_PEER_FP_LIST},
      {"SERVERKEY", MYSQL_SERVER_PUBLIC_KEY}};
  static const std::map<std::string, mysql_option> kSwitches{
      {"SSLVERIFY", MYSQL_OPT_SSL_VERIFY_SERVER_CERT}, {"FORCETLS", MYSQL_OPT_SSL_ENFORCE}};
  static const std::map<std::string, mysql_option> kSeconds{
      {"CONN_TIMEOUT", MYSQL_OPT_CONNECT_TIMEOUT},
      {"READ_TIMEOUT", MYSQL_OPT_READ_TIMEOUT},
      {"WRITE_TIMEOUT", MYSQL_OPT_WRITE_TIMEOUT}};
  if (kTexts.contains(name)) return mysql_options(link, kTexts.at(name), value.c_str()) == 0;
  const auto number = parse_integer(value);
  if (!number) return false;
  const auto seconds = static_cast<unsigned>(*number);
  const auto on = static_cast<my_bool>(*number != 0);
  if (kSwitches.contains(name)) return mysql_options(link, kSwitches.at(name), &on) == 0;
  return kSeconds.contains(name) && mysql_options(link, kSeconds.at(name), &seconds) == 0;
}

[[noreturn]] void refuse_login(MYSQL* link, const Address& address) {
  const std::string cause =
      fmt::format("cannot connect to {}: {}", address.label(), mysql_error(link));
  throw_if_tls_failed(mysql_error(link), cause);
  if (contains(odbc::kMariadbIsAway, static_cast<int>(mysql_errno(link)))) {
    throw DatabaseError(Fault::ConnectionLost, "08001",
                        cause + ". Check the host and port, and that the server is running.");
  }
  throw UsageError("{}. {}", cause, kLoginRemedy);
}

}  // namespace

Link open_link(const Address& address) {
  const ServerUrl url = parse_url(address);
  Link link = new_link();
  if (reads_option_files(address))
    mysql_options(link.get(), MYSQL_READ_DEFAULT_GROUP,
                  "odbc");  // ~/.my.cnf, as the driver reads it
  mysql_options(link.get(), MYSQL_SET_CHARSET_NAME, "utf8mb4");
  set_option(link.get(), "CONN_TIMEOUT", "10");
  std::optional<std::string> socket;
  for (const auto& [name, value] : with_tls_if_offered(url)) {
    if (name == "SOCKET") {
      socket = value;
    } else if (!set_option(link.get(), name, value)) {
      return {nullptr, mysql_close};
    }
  }
  if (socket || !url.port.empty()) {
    const unsigned protocol = socket ? MYSQL_PROTOCOL_SOCKET : MYSQL_PROTOCOL_TCP;
    mysql_options(link.get(), MYSQL_OPT_PROTOCOL, &protocol);
  }
  if (mysql_real_connect(link.get(), url.host.c_str(),
                         url.user.empty() ? nullptr : url.user.c_str(),
                         url.password ? url.password->c_str() : nullptr, url.database.c_str(),
                         static_cast<unsigned>(parse_integer(url.port).value_or(0)),
                         socket ? socket->c_str() : nullptr, CLIENT_FOUND_ROWS) == nullptr) {
    refuse_login(link.get(), address);
  }
  if (asks_for_tls(url) && mysql_get_ssl_cipher(link.get()) == nullptr) refuse_plain_text(address);
  // An option file has the last word while connecting. A session that came back by itself would
  // have lost its settings and its transaction.
  const my_bool reconnects = 0;
  mysql_options(link.get(), MYSQL_OPT_RECONNECT, &reconnects);
  link->net.max_packet_size = kLargestPacket;
  return link;
}

DatabaseError error_of(MYSQL* link, const Address& address) {
  const std::string sqlstate = mysql_sqlstate(link);
  // The library closes the socket after any failure to read or write, whatever code it gives that.
  const Fault fault = mysql_get_socket(link) == MARIADB_INVALID_SOCKET
                          ? Fault::ConnectionLost
                          : dialect().classify(sqlstate, static_cast<int>(mysql_errno(link)));
  return {fault, sqlstate,
          fault == Fault::ConnectionLost
              ? fmt::format("lost the connection to {}: {}", address.label(), mysql_error(link))
              : mysql_error(link)};
}

void hang_up(MYSQL* link) { shutdown(mysql_get_socket(link), SHUT_RDWR); }

}  // namespace synchpoint::mariadb
