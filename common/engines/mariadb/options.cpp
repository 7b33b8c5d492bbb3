#include "common/engines/mariadb/options.hpp"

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
  // libmariadb takes a socket only for this host.
  if (url.host.empty() || find_by(url.options, &KeyValues::value_type::first, "SOCKET") != nullptr)
    url.host = "localhost";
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

}  // namespace synchpoint::mariadb
