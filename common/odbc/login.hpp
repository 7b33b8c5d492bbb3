#pragma once

#include <array>
#include "common/db/address.hpp"
#include "common/odbc/handle.hpp"

namespace synchpoint::odbc {

// Connects the handle, or throws what synchpoint::connect() promises.
void log_in(const Handle& link, const Address& address, const KeyValues& login);

// The name that the database behind `login` gives its engine.
std::string product_name(const Address& address, const KeyValues& login);

// Text as the value of an attribute: in braces if it needs them.
std::string attribute_value(std::string_view text);

// The name of an installed driver that has `word` in it. Throws UsageError, naming `package`.
std::string find_driver(std::string_view word, std::string_view package);

// MariaDB's codes for too many connections, shutdown, and the client's own failures to reach a
// server.
inline constexpr std::array kMariadbIsAway{1040, 1053, 2002, 2003, 2005, 2006, 2013};

}  // namespace synchpoint::odbc
