#pragma once

#include "common/db/connection.hpp"

namespace synchpoint::postgresql {

// Through libpq, which unlike the ODBC driver can COPY.
std::unique_ptr<Connection> connect_natively(const Address& address);

}  // namespace synchpoint::postgresql
