// The tests' own road to each engine. It shares no code with the programs that it judges.
#pragma once

#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace harness {

// A value as text; binary ones are spelt as PostgreSQL spells them, \x and hex digits.
using Value = std::optional<std::string>;
using Row = std::vector<Value>;
using Rows = std::vector<Row>;

struct SqlError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// One connection. Double quotes delimit names on every engine, and times are in UTC.
class Session {
 public:
  virtual ~Session() = default;

  // Runs one or more statements and returns the last one's rows. Throws SqlError.
  virtual Rows run(const std::string& sql) = 0;
  virtual bool in_transaction() = 0;
};

std::unique_ptr<Session> connect_postgres(int port, const std::string& database,
                                          const std::string& user = "");
std::unique_ptr<Session> connect_mariadb(int port, const std::string& database,
                                         const std::string& user = "");
// It takes one statement at a time, in which a backslash is an escape.
std::unique_ptr<Session> connect_clickhouse(int port, const std::string& database);
std::unique_ptr<Session> connect_sqlite(const std::string& path);

// "1|one|NULL" for a row; a line each for rows.
std::string to_text(const Row& row);
std::string to_text(const Rows& rows);

std::string quote_name(std::string_view name);
std::string quote_text(std::string_view text);
std::string hex_text(std::string_view bytes);
std::string shortest_text(double number);

}  // namespace harness
