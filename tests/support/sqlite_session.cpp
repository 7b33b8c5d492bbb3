#include <sqlite3.h>

#include "tests/support/session.hpp"

namespace harness {
namespace {

Value read_value(sqlite3_stmt* statement, int column) {
  const int type = sqlite3_column_type(statement, column);
  if (type == SQLITE_NULL) return std::nullopt;
  if (type == SQLITE_FLOAT) return shortest_text(sqlite3_column_double(statement, column));
  // Only as text is a UTF-16 file's text converted.
  const void* bytes = type == SQLITE_BLOB ? sqlite3_column_blob(statement, column)
                                          : sqlite3_column_text(statement, column);
  const std::string_view value(static_cast<const char*>(bytes),
                               sqlite3_column_bytes(statement, column));
  return type == SQLITE_BLOB ? hex_text(value) : std::string(value);
}

class SqliteSession : public Session {
 public:
  explicit SqliteSession(const std::string& path) {
    sqlite3* opened = nullptr;
    const int status = sqlite3_open(path.c_str(), &opened);
    connection_.reset(opened);
    if (status != SQLITE_OK) fail("opening " + path);
    sqlite3_busy_timeout(opened, 30'000);
    // Otherwise a quoted name that matches no column is read as a string.
    sqlite3_db_config(opened, SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
  }

  Rows run(const std::string& sql) override {
    Rows rows;
    for (const char* rest = sql.c_str(); *rest != '\0';) {
      sqlite3_stmt* prepared = nullptr;
      if (sqlite3_prepare_v2(connection_.get(), rest, -1, &prepared, &rest) != SQLITE_OK) fail(sql);
      const std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)> statement(prepared,
                                                                                 sqlite3_finalize);
      if (statement) rows = read_rows(prepared);
    }
    return rows;
  }

  bool in_transaction() override { return sqlite3_get_autocommit(connection_.get()) == 0; }

 private:
  Rows read_rows(sqlite3_stmt* statement) const {
    Rows rows;
    for (int status = 0; (status = sqlite3_step(statement)) != SQLITE_DONE;) {
      if (status != SQLITE_ROW) fail(sqlite3_sql(statement));
      Row& row = rows.emplace_back();
      for (int i = 0; i < sqlite3_column_count(statement); ++i) {
        row.push_back(read_value(statement, i));
      }
    }
    return rows;
  }

  [[noreturn]] void fail(const std::string& context) const {
    throw SqlError("SQLite: " + std::string(sqlite3_errmsg(connection_.get())) +
                   "\nin: " + context.substr(0, 500));
  }

  std::unique_ptr<sqlite3, decltype(&sqlite3_close)> connection_{nullptr, sqlite3_close};
};

}  // namespace

std::unique_ptr<Session> connect_sqlite(const std::string& path) {
  return std::make_unique<SqliteSession>(path);
}

}  // namespace harness
