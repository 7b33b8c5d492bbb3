// The dialect of a database that we do not know: standard SQL, and what its ODBC driver tells.
#pragma once

#include "common/db/dialect.hpp"

namespace synchpoint::standard {

// `login` holds the attributes of a connection string.
std::unique_ptr<Connection> connect(const Address& address, const KeyValues& login);

// Throws UsageError: such a database can only be a target.
[[noreturn]] void refuse_as_source(const Connection& connection);

}  // namespace synchpoint::standard
