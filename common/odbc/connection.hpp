#pragma once

#include "common/db/dialect.hpp"

namespace synchpoint::odbc {

// `login` holds the attributes of a connection string; the dialect adds its own.
std::unique_ptr<Connection> connect(const Address& address, KeyValues login,
                                    const Dialect& dialect);

}  // namespace synchpoint::odbc
