#pragma once

#include <memory>
#include "common/db/connection.hpp"

namespace synchpoint::sqlite {

// Through SQLite's own library, which unlike the ODBC driver can turn triggers off.
std::unique_ptr<Connection> connect_natively(const Address& address, IfMissing if_missing);

}  // namespace synchpoint::sqlite
