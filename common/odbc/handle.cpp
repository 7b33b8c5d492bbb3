#include "common/odbc/handle.hpp"

#include <array>

#include "common/base/error.hpp"
#include "common/base/text.hpp"

namespace synchpoint::odbc {
namespace {

// Drops the "[unixODBC][driver]" that messages begin with, and joins their lines.
std::string tidy(std::string_view message) {
  while (message.starts_with('[') && message.find(']') != std::string_view::npos) {
    message.remove_prefix(message.find(']') + 1);
  }
  return join(split(trim(message), '\n'), " ", trim);
}

}  // namespace

Handle::Handle(SQLSMALLINT type, SQLHANDLE parent) : type_(type) {
  if (!SQL_SUCCEEDED(SQLAllocHandle(type, parent, &handle_))) {
    throw DatabaseError(Fault::ConnectionLost, "08003", "the ODBC connection is closed");
  }
}

Handle::~Handle() {
  if (type_ == SQL_HANDLE_DBC) SQLDisconnect(handle_);
  SQLFreeHandle(type_, handle_);
}

Diagnostic Handle::diagnostic(SQLSMALLINT record) const {
  std::array<char, 6> sqlstate{};
  std::array<char, 2048> message{};
  SQLINTEGER native_code = 0;
  SQLSMALLINT length = 0;
  SQLGetDiagRec(type_, handle_, record, as_sql_text(sqlstate.data()), &native_code,
                as_sql_text(message.data()), message.size(), &length);
  return {sqlstate.data(), native_code, tidy(message.data())};
}

SQLHANDLE environment() {
  static const Handle kEnvironment(SQL_HANDLE_ENV, SQL_NULL_HANDLE);
  [[maybe_unused]] static const SQLRETURN kVersionSet =
      SQLSetEnvAttr(kEnvironment.get(), SQL_ATTR_ODBC_VERSION, as_pointer(SQL_OV_ODBC3), 0);
  return kEnvironment.get();
}

}  // namespace synchpoint::odbc
