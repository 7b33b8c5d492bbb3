#include <mysql.h>

#include "tests/support/session.hpp"

namespace harness {
namespace {

bool holds_bytes(const MYSQL_FIELD& field) {
  constexpr unsigned kBinaryCharset = 63;  // which numbers and times have too
  return field.charsetnr == kBinaryCharset && field.type >= MYSQL_TYPE_TINY_BLOB;
}

Rows read_rows(MYSQL_RES* result) {
  Rows rows;
  while (MYSQL_ROW values = mysql_fetch_row(result)) {
    Row& row = rows.emplace_back(mysql_num_fields(result));
    const unsigned long* lengths = mysql_fetch_lengths(result);
    for (unsigned i = 0; i < row.size(); ++i) {
      if (values[i] == nullptr) continue;
      const std::string value(values[i], lengths[i]);
      row[i] = holds_bytes(*mysql_fetch_field_direct(result, i)) ? hex_text(value) : value;
    }
  }
  return rows;
}

class MariaDbSession : public Session {
 public:
  MariaDbSession(int port, const std::string& database, const std::string& user)
      : connection_(mysql_init(nullptr), mysql_close) {
    mysql_options(connection_.get(), MYSQL_SET_CHARSET_NAME, "utf8mb4");
    mysql_options(connection_.get(), MYSQL_INIT_COMMAND,
                  "SET sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES,STRICT_ALL_TABLES',"
                  " time_zone = '+00:00', lock_wait_timeout = 60");
    if (mysql_real_connect(connection_.get(), "127.0.0.1", user.empty() ? "root" : user.c_str(), "",
                           database.c_str(), port, nullptr, CLIENT_MULTI_STATEMENTS) == nullptr) {
      fail("connecting to " + database);
    }
  }

  Rows run(const std::string& sql) override {
    if (mysql_real_query(connection_.get(), sql.data(), sql.size()) != 0) fail(sql);
    for (;;) {
      const std::unique_ptr<MYSQL_RES, decltype(&mysql_free_result)> result(
          mysql_store_result(connection_.get()), mysql_free_result);
      if (mysql_errno(connection_.get()) != 0) fail(sql);
      if (mysql_more_results(connection_.get()) == 0) {
        return result ? read_rows(result.get()) : Rows();
      }
      if (mysql_next_result(connection_.get()) > 0) fail(sql);
    }
  }

  bool in_transaction() override {
    run("DO 0");  // an error's reply has no status
    return (connection_->server_status & SERVER_STATUS_IN_TRANS) != 0;
  }

 private:
  [[noreturn]] void fail(const std::string& context) const {
    throw SqlError("MariaDB: " + std::string(mysql_error(connection_.get())) +
                   "\nin: " + context.substr(0, 500));
  }

  std::unique_ptr<MYSQL, decltype(&mysql_close)> connection_;
};

}  // namespace

std::unique_ptr<Session> connect_mariadb(int port, const std::string& database,
                                         const std::string& user) {
  return std::make_unique<MariaDbSession>(port, database, user);
}

}  // namespace harness
