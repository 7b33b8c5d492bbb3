#pragma once

#include <optional>
#include <string>

namespace synchpoint::apply {

// How the user wants a table's rows kept, in the target's SQL.
struct TableLayout {
  std::optional<std::string> order_by;
  std::optional<std::string> partition_by;

  bool empty() const { return !order_by && !partition_by; }
  std::string text() const { return order_by.value_or("") + "\n" + partition_by.value_or(""); }
  bool operator==(const TableLayout&) const = default;
};

}  // namespace synchpoint::apply
