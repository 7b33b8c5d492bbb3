#pragma once

#include <string>
#include <string_view>

namespace synchpoint {

// MariaDB turns away a login that lacks the TLS it demands in the words for a wrong password.
constexpr std::string_view kLoginRemedy =
    "Check the address's database, user and password, and whether the server demands TLS.";

constexpr std::string_view kTlsRemedy =
    "Check the address's TLS options: the server must offer TLS, with a certificate that names "
    "this "
    "host and is signed by the CA that the address gives.";

// Throws UsageError, with `cause` and the remedy, if the client's `message` is of TLS that cannot
// succeed as it is set up. Throws a lost connection if the handshake was only cut off. No client
// has a code that tells the two apart; and as the programs set no locale, the message is in
// English.
void throw_if_tls_failed(std::string_view message, const std::string& cause);

}  // namespace synchpoint
