#include "common/engines/mariadb/options.hpp"

#include <cstdlib>
#include <fstream>
#include <map>
#include "common/base/error.hpp"
#include "common/base/ranges.hpp"
#include "common/base/text.hpp"

namespace synchpoint::mariadb {
namespace {

const Strings kTlsSwitches{"SSLVERIFY", "FORCETLS"};
const Strings kTlsSettings{"SSLCA",      "SSLCAPATH", "SSLCERT",      "SSLKEY",
                           "TLSKEYPWD",  "SSLCIPHER", "TLSVERSION",   "SSLCRL",
                           "SSLCRLPATH", "TLSPEERFP", "TLSPEERFPLIST"};

// The driver reads a switch as a number, and so would take "true" for off.
std::string switch_value(const std::string& name, const std::string& value) {
  if (contains(Strings{"1", "true", "yes", "on"}, to_lower(value))) return "1";
  if (contains(Strings{"0", "false", "no", "off"}, to_lower(value))) return "0";
  throw UsageError("the address's option {} is 1 or 0", to_lower(name));
}

void refuse_unknown_tls_option(const std::string& name) {
  const bool is_about_tls =
      name.find("SSL") != std::string::npos || name.find("TLS") != std::string::npos;
  if (!is_about_tls || contains(kTlsSettings, name)) return;
  throw UsageError(
      "a MariaDB address has no option {}. For TLS with a verified certificate, write "
      "?sslverify=1&sslca=FILE. The TLS options are {}, {}.",
      to_lower(name), join(kTlsSwitches, ", ", to_lower), join(kTlsSettings, ", ", to_lower));
}

bool has_option(const ServerUrl& url, std::string_view name) {
  return find_by(url.options, &KeyValues::value_type::first, name) != nullptr;
}

// The last value of each key in the groups that a client reads; "ssl-ca" is spelt SSLCA.
std::map<std::string, std::string> read_client_options(const std::string& path) {
  std::map<std::string, std::string> options;
  std::ifstream file(path);
  bool is_for_clients = false;
  for (std::string line; std::getline(file, line);) {
    const std::string_view text = trim(line);
    if (text.starts_with('['))
      is_for_clients = contains(
          Strings{"[client]", "[client-server]", "[client-mariadb]", "[odbc]"}, to_lower(text));
    const size_t equals = text.find('=');
    if (!is_for_clients || equals == std::string_view::npos) continue;
    std::string_view value = trim(text.substr(equals + 1));
    if (value.size() > 1 && (value[0] == '"' || value[0] == '\'') && value.back() == value[0])
      value = value.substr(1, value.size() - 2);
    options[replace_all(replace_all(to_upper(trim(text.substr(0, equals))), "-", ""), "_", "")] =
        replace_all(value, "\\\\", "\\");
  }
  return options;
}

}  // namespace

void settle_options(ServerUrl& url) {
  KeyValues settled;
  if (url.host.starts_with('/')) settled.emplace_back("SOCKET", url.host);
  for (const auto& [given_name, value] : url.options) {
    const std::string name = to_upper(given_name);
    if (name == "USER" || name == "UID") {
      url.user = value;
    } else if (name == "PASSWORD" || name == "PWD") {
      url.password = value;
    } else if (contains(kTlsSwitches, name)) {
      settled.emplace_back(name, switch_value(name, value));
    } else {
      refuse_unknown_tls_option(name);
      settled.emplace_back(name, value);
    }
  }
  url.options = std::move(settled);
  // The client would otherwise accept a certificate that the given CA has not signed.
  if ((has_option(url, "SSLCA") || has_option(url, "SSLCAPATH")) && !has_option(url, "SSLVERIFY"))
    url.options.emplace_back("SSLVERIFY", "1");
  // libmariadb takes a socket only for this host.
  if (url.host.empty() || has_option(url, "SOCKET")) url.host = "localhost";
}

bool asks_for_tls(const ServerUrl& settled) {
  return any_of(settled.options, [](const auto& option) {
    return contains(kTlsSwitches, option.first) ? option.second == "1"
                                                : contains(kTlsSettings, option.first);
  });
}

void refuse_plain_text(const Address& address) {
  throw UsageError(
      "cannot connect to {}: the address asks for TLS, but the server does not offer it. Give the "
      "server a certificate, or take the TLS options out of the address.",
      address.label());
}

void take_login_from_file(ServerUrl& settled) {
  const char* home = std::getenv("HOME");
  for (const auto& [name, value] :
       read_client_options(std::string(home == nullptr ? "" : home) + "/.my.cnf")) {
    if (name == "USER" && settled.user.empty()) settled.user = value;
    if (name == "PASSWORD" && !settled.password) settled.password = value;
    if (contains(Strings{"SSLCA", "SSLCERT", "SSLKEY"}, name) && !has_option(settled, name))
      settled.options.emplace_back(name, value);
  }
}

KeyValues with_tls_if_offered(const ServerUrl& settled) {
  KeyValues options = settled.options;
  const bool is_local =
      has_option(settled, "SOCKET") || (settled.host == "localhost" && settled.port.empty());
  if (!is_local && !has_option(settled, "FORCETLS")) options.emplace_back("FORCETLS", "1");
  return options;
}

}  // namespace synchpoint::mariadb
