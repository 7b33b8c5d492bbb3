#pragma once

#include "common/db/connection.hpp"

namespace synchpoint::mariadb {

// Through libmariadb, which unlike the ODBC driver hands over a result as it arrives. Null if the
// address has an option that only that driver knows.
std::unique_ptr<Connection> connect_natively(const Address& address);

}  // namespace synchpoint::mariadb
