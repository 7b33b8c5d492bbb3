#pragma once

#include "common/db/dialect.hpp"

namespace synchpoint::postgresql {

const Dialect& dialect();

constexpr size_t kMaxNameBytes = 63;

// How to name the table so that a statement reaches its partitions, but not its heirs.
std::string own_rows(const TableShape& table);

// Builds the text of an array, element by element.
class ArrayLiteral {
 public:
  void add(Field element);
  std::string finish() && { return std::move(text_ += '}'); }

 private:
  std::string text_ = "{";
};

std::string array_literal(const Strings& elements);

}  // namespace synchpoint::postgresql
