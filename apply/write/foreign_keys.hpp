#pragma once

#include "apply/engine/target_engine.hpp"

namespace synchpoint::apply {

// The foreign keys that the target enforces while Apply writes; usually none.
class ForeignKeys {
 public:
  explicit ForeignKeys(std::vector<ForeignKey> keys) : keys_(std::move(keys)) {}

  bool tie(const TableName& table) const;
  // The indexes of `tables`, parents before their children. A cycle is cut anywhere.
  std::vector<size_t> parents_first(const std::vector<TableName>& tables) const;
  // Throws MemberError if emptying `table` would cascade to one that is not `emptied` too.
  void require_no_cascade(const TableName& table, const std::vector<TableName>& emptied) const;

 private:
  std::vector<ForeignKey> keys_;
};

}  // namespace synchpoint::apply
