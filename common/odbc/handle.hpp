#pragma once

#include <sql.h>
#include <sqlext.h>

#include <string>

namespace synchpoint::odbc {

struct Diagnostic {
  std::string sqlstate;  // empty if the driver left none
  int native_code = 0;
  std::string message;
};

// Owns an ODBC environment, connection or statement handle.
class Handle {
 public:
  Handle(SQLSMALLINT type, SQLHANDLE parent);
  ~Handle();
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;

  SQLHANDLE get() const { return handle_; }
  // What the last call on this handle reported. Its records count from 1.
  Diagnostic diagnostic(SQLSMALLINT record = 1) const;

 private:
  SQLSMALLINT type_;
  SQLHANDLE handle_ = SQL_NULL_HANDLE;
};

SQLHANDLE environment();

// ODBC takes integer attributes in pointer arguments, and constant text through plain pointers.
inline SQLPOINTER as_pointer(SQLULEN number) {
  return reinterpret_cast<SQLPOINTER>(number);  // NOLINT(performance-no-int-to-ptr)
}
inline SQLCHAR* as_sql_text(const char* text) {
  return reinterpret_cast<SQLCHAR*>(const_cast<char*>(text));
}

}  // namespace synchpoint::odbc
