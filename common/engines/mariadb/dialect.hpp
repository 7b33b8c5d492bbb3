#pragma once

#include <array>
#include "common/db/dialect.hpp"

// MariaDB and MySQL.
namespace synchpoint::mariadb {

const Dialect& dialect();

// With its defaults, and its options in upper case. Throws UsageError.
ServerUrl parse_url(const Address& address);

// The ODBC attributes that a mariadb:// or mysql:// address stands for.
KeyValues odbc_login(const Address& address);

// A binary string in the common text form. As a whole column of a stream, it may be of any length.
std::string bytes_as_text(const std::string& expression);

// Whether the server is MariaDB and not MySQL.
bool is_mariadb(Connection& connection);

// The collation that calls no two different strings equal.
std::string_view exact_collation(Connection& connection);

// An option file has the last word with the client, so none is read if the address asks for TLS.
bool reads_option_files(const Address& address);

// A statement with standard literals, as a session that takes backslash escapes must have it.
std::string with_escaped_backslashes(std::string_view sql);

bool is_valid_name(const std::string& name);

}  // namespace synchpoint::mariadb
