#pragma once

#include <mysql.h>
#include <memory>
#include "common/base/error.hpp"
#include "common/db/address.hpp"

namespace synchpoint::mariadb {

using Link = std::unique_ptr<MYSQL, decltype(&mysql_close)>;

// Logs in through libmariadb, or throws what connect() promises. Null if the address has an option
// that only the ODBC driver knows.
Link open_link(const Address& address);

// The last call's.
DatabaseError error_of(MYSQL* link, const Address& address);

// Ends the session at once, from any thread. Otherwise freeing a result would read the rest of it.
void hang_up(MYSQL* link);

}  // namespace synchpoint::mariadb
