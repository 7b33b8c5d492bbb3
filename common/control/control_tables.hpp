#pragma once

#include "common/db/connection.hpp"

namespace synchpoint {

// Runs statements on control tables, which they name in braces: {register} stands for
// asn.ibmsnap_register or ibmsnap_register, as the engine has it. Values go in parameters.
class ControlTables {
 public:
  explicit ControlTables(Connection& connection) : connection_(connection) {}

  Connection& connection() const { return connection_; }

  int64_t execute(std::string_view sql, const Params& params = {}) const {
    return connection_.execute_often(expand(sql), params);
  }
  RowBatch query(std::string_view sql, const Params& params = {}) const {
    return connection_.query_often(expand(sql), params);
  }
  // The position in the first field of the first row; empty if there is no row or it is NULL.
  std::optional<Position> query_position(std::string_view sql, const Params& params = {}) const;

  struct Assignment {
    std::string column;
    Param value;
  };
  using Assignments = std::vector<Assignment>;

  void insert(std::string_view table, const Assignments& values) const;
  // Rows that have the same columns, in one go.
  void insert_all(std::string_view table, const std::vector<Assignments>& rows) const;
  // Both take the rows that equal `key`, and return their number.
  int64_t update(std::string_view table, const Assignments& values, const Assignments& key) const;
  int64_t remove(std::string_view table, const Assignments& key) const;
  RowBatch select(std::string_view table, std::string_view columns, const Assignments& key,
                  std::string_view tail = "") const;

  std::string expand(std::string_view sql) const;
  // For PostgreSQL's own SQL, which has other braces, and so names them as asn.ibmsnap_register.
  std::string in_own_schema(std::string_view sql) const;
  bool exists(std::string_view table) const;
  // Of one of the scripts that all engines share, in this engine's words.
  Strings statements_of(std::string_view path) const;
  void run_script(std::string_view path) const;

 private:
  std::string prefix() const;

  Connection& connection_;
};

inline ControlTables::Assignments operator+(ControlTables::Assignments first,
                                            const ControlTables::Assignments& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace synchpoint
