#pragma once

#include <functional>
#include <map>
#include "common/db/connection.hpp"

namespace synchpoint {

// Loads many rows with each INSERT, whose values are parameters. Parameter arrays are no faster on
// most drivers, and hide failures.
class ValuesLoader final : public RowLoader {
 public:
  // Runs a statement with the fields of `count` rows from `first` on. Returns the rows it stored.
  using Execute = std::function<int64_t(const std::string& sql, std::span<const Binding> bindings,
                                        const RowBatch& rows, size_t first, size_t count)>;

  ValuesLoader(const Dialect& dialect, BulkInsert into, Execute execute)
      : dialect_(dialect), into_(std::move(into)), execute_(std::move(execute)) {}

  void add(const RowBatch& rows) override;
  void finish() override {}

 private:
  const std::string& statement_for(size_t count);

  const Dialect& dialect_;
  BulkInsert into_;
  Execute execute_;
  std::map<size_t, std::string> statements_;
};

}  // namespace synchpoint
