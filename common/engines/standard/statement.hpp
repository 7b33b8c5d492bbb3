#pragma once

#include <array>

#include "common/engines/standard/product.hpp"
#include "common/odbc/statement.hpp"

namespace synchpoint::standard {

// A statement whose values cross the driver in ODBC's C types, and are in the common text form on
// our side. Left to convert text, some drivers store nonsense, and most spell values their own way.
class TypedStatement : private odbc::Statement {
 public:
  TypedStatement(Connection& connection, const odbc::Handle& link, const Product& product)
      : Statement(connection, link), product_(product) {}

  using Statement::check;
  using Statement::execute_direct;
  using Statement::handle;
  using Statement::prepare;
  using Statement::result_width;

  void limit_rows(size_t count);
  // The types that the driver expects for the parameters of the prepared statement.
  std::vector<Binding> described_bindings(size_t count);
  // Runs the prepared statement, and returns the number of rows matched.
  int64_t execute(std::span<const Binding> bindings, Row values);
  // Adds the result's next row to `batch`; false at the end.
  bool fetch(RowBatch& batch);
  RowBatch fetch_all(size_t limit = SIZE_MAX);

 private:
  struct Slot {
    SQLLEN length = 0;
    alignas(8) std::array<char, sizeof(SQL_TIMESTAMP_STRUCT)> value{};
  };

  void bind(size_t index, Binding binding, Field field);
  template <typename Value>
  std::optional<Value> get(SQLUSMALLINT column, SQLSMALLINT c_type);
  std::optional<std::string> spelt(SQLUSMALLINT column, SQLSMALLINT type);

  const Product& product_;
  std::vector<Slot> slots_;
  std::vector<SQLSMALLINT> result_types_;
};

}  // namespace synchpoint::standard
