#include "tests/support/virtuoso.hpp"

#include <sql.h>
#include <sqlext.h>

#include <bit>
#include <iostream>

namespace harness {
namespace {

using Text = std::basic_string<SQLCHAR>;

class Handle {
 public:
  Handle(SQLSMALLINT type, SQLHANDLE parent) : type_(type) {
    SQLAllocHandle(type, parent, &handle_);
  }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() {
    if (type_ == SQL_HANDLE_DBC) SQLDisconnect(handle_);
    SQLFreeHandle(type_, handle_);
  }

  SQLHANDLE get() const { return handle_; }

  void check(SQLRETURN code, const std::string& context) const {
    if (SQL_SUCCEEDED(code) || code == SQL_NO_DATA) return;
    Text message(SQL_MAX_MESSAGE_LENGTH, 0);
    SQLSMALLINT length = 0;
    SQLGetDiagField(type_, handle_, 1, SQL_DIAG_MESSAGE_TEXT, message.data(),
                    SQL_MAX_MESSAGE_LENGTH, &length);
    message.resize(length);
    throw SqlError("Virtuoso: " + std::string(message.begin(), message.end()) + "\nin: " + context);
  }

 private:
  SQLSMALLINT type_;
  SQLHANDLE handle_ = nullptr;
};

Value read_value(const Handle& statement, SQLUSMALLINT column) {
  std::string value(size_t{1} << 16, '\0');
  SQLLEN length = 0;
  statement.check(SQLGetData(statement.get(), column, SQL_C_CHAR, value.data(),
                             static_cast<SQLLEN>(value.size()), &length),
                  "a value");
  if (length == SQL_NULL_DATA) return std::nullopt;
  value.resize(length);
  SQLLEN type = 0;
  SQLColAttribute(statement.get(), column, SQL_DESC_CONCISE_TYPE, nullptr, 0, nullptr, &type);
  if ((type == SQL_TYPE_DATE || type == SQL_DATE) && value.ends_with('Z')) value.pop_back();
  return value;
}

}  // namespace

Virtuoso::Virtuoso() {
  control({"create", "virtuoso"}).must();
  control({"start"}).must();
}

Virtuoso::~Virtuoso() {
  try {
    control({"crash"}).must();
  } catch (const std::exception& error) {
    std::cerr << "could not stop a private server: " << error.what() << "\n";
  }
}

Command Virtuoso::control(const Words& words) const {
  return {Words{source_folder() / "scripts/lib/server"} + words + Words{folder_.path()}};
}

std::string Virtuoso::connection_string() const {
  return "Driver=virtodbc_r.so;Host=127.0.0.1:" +
         std::to_string(std::stoi(read_file(folder_ / "port"))) + ";UID=dba;PWD=dba";
}

Rows Virtuoso::run(const std::string& sql) const {
  const Handle environment(SQL_HANDLE_ENV, nullptr);
  SQLSetEnvAttr(environment.get(), SQL_ATTR_ODBC_VERSION, std::bit_cast<SQLPOINTER>(SQL_OV_ODBC3),
                0);
  const Handle link(SQL_HANDLE_DBC, environment.get());
  const std::string login = connection_string();
  link.check(SQLDriverConnect(link.get(), nullptr, Text(login.begin(), login.end()).data(), SQL_NTS,
                              nullptr, 0, nullptr, SQL_DRIVER_NOPROMPT),
             login);
  const Handle statement(SQL_HANDLE_STMT, link.get());
  statement.check(SQLExecDirect(statement.get(), Text(sql.begin(), sql.end()).data(), SQL_NTS),
                  sql);
  SQLSMALLINT width = 0;
  SQLNumResultCols(statement.get(), &width);
  Rows rows;
  while (width > 0 && SQL_SUCCEEDED(SQLFetch(statement.get()))) {
    Row& row = rows.emplace_back();
    for (SQLUSMALLINT column = 1; column <= width; ++column)
      row.push_back(read_value(statement, column));
  }
  return rows;
}

}  // namespace harness
