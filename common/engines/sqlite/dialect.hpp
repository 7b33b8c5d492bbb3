#pragma once

#include "common/db/dialect.hpp"

namespace synchpoint::sqlite {

const Dialect& dialect();

// The ODBC attributes that a sqlite: address stands for.
KeyValues odbc_login(const Address& address, IfMissing if_missing);

// The same for an application's file, whose journal mode is left as it is.
KeyValues source_login(const Address& address);

}  // namespace synchpoint::sqlite
