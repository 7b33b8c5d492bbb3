#pragma once

#include "common/db/address.hpp"

// The options of a mariadb:// address, which must mean the same to libmariadb and the ODBC driver.
namespace synchpoint::mariadb {

// Spells them as the driver's attributes, and takes a user or password out of them. Throws
// UsageError for a TLS option that the driver would pass over, and so connect with less protection.
void settle_options(ServerUrl& url);

// Unless it is to verify the certificate, libmariadb does without TLS where the server has none.
// So a login that asks for TLS must see afterwards that it got it.
bool asks_for_tls(const ServerUrl& settled);
[[noreturn]] void refuse_plain_text(const Address& address);

// Fills in from ~/.my.cnf the user, the password and the TLS files that the address does not give.
void take_login_from_file(ServerUrl& settled);

// Its options, and the one by which the client uses TLS where the server offers it.
KeyValues with_tls_if_offered(const ServerUrl& settled);

}  // namespace synchpoint::mariadb
