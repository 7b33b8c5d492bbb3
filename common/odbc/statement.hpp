#pragma once

#include <span>
#include <vector>

#include "common/db/connection.hpp"
#include "common/odbc/handle.hpp"

namespace synchpoint::odbc {

// One statement on one connection, which must outlive it.
class Statement {
 public:
  Statement(Connection& connection, const Handle& link);

  // Both return the number of rows matched.
  int64_t execute_direct(const std::string& sql);
  // Runs the prepared statement with `count` rows, from `first` on, as its parameters.
  int64_t execute(std::span<const Binding> bindings, const RowBatch& rows, size_t first,
                  size_t count);
  void prepare(const std::string& sql);

  size_t result_width();
  // Adds the result's next row to `batch`; false at the end. `are_bytes` is empty, or says of each
  // column whether it is a binary string that is wanted as it is.
  bool fetch(RowBatch& batch, const std::vector<bool>& are_bytes = {});
  void close_result();

 protected:
  SQLHANDLE handle() const { return handle_.get(); }
  void fetch_field(SQLUSMALLINT column, bool raw_bytes, RowBatch& batch);
  int64_t matched(SQLRETURN code);
  // Throws DatabaseError if the call on the handle that returned `code` failed.
  void check(SQLRETURN code);

 private:
  struct Parameter {
    SQLLEN length = 0;
    int64_t integer = 0;
    double real = 0;
    std::string bytes;  // of a tagged value
  };

  void check_warnings();
  void bind(size_t index, Binding binding, Field field);

  Connection& connection_;
  const Handle& link_;
  Handle handle_;
  std::string sql_;
  std::vector<Parameter> parameters_;
};

}  // namespace synchpoint::odbc
