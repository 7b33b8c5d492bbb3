#include <libpq-fe.h>

#include "tests/support/session.hpp"

namespace harness {
namespace {

// Given at login, so that they win over whatever a test sets on the database.
constexpr const char* kSettings =
    " client_encoding=UTF8 options='-c DateStyle=ISO,MDY -c IntervalStyle=postgres -c TimeZone=UTC"
    " -c extra_float_digits=1 -c bytea_output=hex -c lc_monetary=C -c client_min_messages=error"
    " -c standard_conforming_strings=on -c search_path=public -c statement_timeout=120s'";

Rows read_rows(const PGresult* result) {
  Rows rows(PQntuples(result));
  for (int row = 0; row < PQntuples(result); ++row) {
    for (int column = 0; column < PQnfields(result); ++column) {
      const bool null = PQgetisnull(result, row, column) != 0;
      rows[row].push_back(null ? Value() : Value(PQgetvalue(result, row, column)));
    }
  }
  return rows;
}

class PostgresSession : public Session {
 public:
  explicit PostgresSession(const std::string& address)
      : connection_(PQconnectdb(address.c_str()), PQfinish) {
    if (PQstatus(connection_.get()) != CONNECTION_OK) fail(address);
  }

  Rows run(const std::string& sql) override {
    if (PQstatus(connection_.get()) != CONNECTION_OK) PQreset(connection_.get());
    const std::unique_ptr<PGresult, decltype(&PQclear)> result(
        PQexec(connection_.get(), sql.c_str()), PQclear);
    const ExecStatusType status = PQresultStatus(result.get());
    if (status != PGRES_TUPLES_OK && status != PGRES_COMMAND_OK) fail(sql);
    return read_rows(result.get());
  }

  bool in_transaction() override { return PQtransactionStatus(connection_.get()) != PQTRANS_IDLE; }

 private:
  [[noreturn]] void fail(const std::string& context) const {
    throw SqlError("PostgreSQL: " + std::string(PQerrorMessage(connection_.get())) +
                   "in: " + context.substr(0, 500));
  }

  std::unique_ptr<PGconn, decltype(&PQfinish)> connection_;
};

}  // namespace

std::unique_ptr<Session> connect_postgres(int port, const std::string& database,
                                          const std::string& user) {
  return std::make_unique<PostgresSession>(
      "host=127.0.0.1 user=" + (user.empty() ? "postgres" : user) +
      " application_name=harness port=" + std::to_string(port) + " dbname=" + database + kSettings);
}

}  // namespace harness
