#pragma once

#include "common/db/connection.hpp"

namespace synchpoint::mariadb {

// Spells rows for a session that has NO_BACKSLASH_ESCAPES. No statement may be longer than the
// server's max_allowed_packet, though a row with its old values may. The long values of such a row
// are sent ahead in pieces, into user variables that the statement then names.
class RowLiterals {
 public:
  explicit RowLiterals(Connection& connection) : connection_(connection) {}

  // A statement that has this many bytes has room for just one more row.
  size_t statement_bytes();
  // Whether spell() will use variables, which hold one row at a time.
  bool is_large(Row row, size_t width);
  // Appends an expression for one field of a row that is large or not.
  void spell(Field value, Binding binding, bool is_large, std::string& sql);
  // Frees the variables, once the statement has run.
  void release();

 private:
  std::string send_ahead(std::string_view value);

  Connection& connection_;
  size_t packet_bytes_ = 0;  // until it is needed
  size_t variables_ = 0;
};

}  // namespace synchpoint::mariadb
