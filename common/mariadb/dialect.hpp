#pragma once

#include "common/db/dialect.hpp"

// MariaDB and MySQL.
namespace synchpoint::mariadb {

const Dialect& dialect();

// The ODBC attributes that a mariadb:// or mysql:// address stands for.
KeyValues odbc_login(const Address& address);

// Whether the server is MariaDB and not MySQL.
bool is_mariadb(Connection& connection);

// The collation that calls no two different strings equal.
std::string_view exact_collation(Connection& connection);

}  // namespace synchpoint::mariadb
