#pragma once

#include "common/db/dialect.hpp"

namespace synchpoint::sqlite {

const Dialect& dialect();

// The ODBC attributes that a sqlite: address stands for.
KeyValues odbc_login(const Address& address, IfMissing if_missing);

}  // namespace synchpoint::sqlite
