#pragma once

#include "apply/mapping/bound_member.hpp"
#include "apply/set/endpoints.hpp"

namespace synchpoint::apply {

// The foreign keys that the target enforces while Apply writes; usually none.
class ForeignKeys {
 public:
  explicit ForeignKeys(std::vector<ForeignKey> keys) : keys_(std::move(keys)) {}

  bool tie(const TableName& table) const;
  bool is_parent(const TableName& table) const;
  // The table, and all that keys connect it with, directly or by way of others.
  std::vector<TableName> family_of(const TableName& table) const;
  // The indexes of `tables`, parents before their children. A cycle is cut anywhere.
  std::vector<size_t> parents_first(const std::vector<TableName>& tables) const;
  // Whether that order leaves a child before its parent.
  bool has_cycle(const std::vector<TableName>& tables) const;

  // Throws MemberError if deleting rows of `parent` would cascade beyond `tables`.
  void require_no_cascade(Target& target, const TableName& parent,
                          const std::vector<TableName>& tables) const;

  // Deletes all the rows that the members own, and returns their number. Throws MemberError if that
  // would cascade to another table.
  int64_t empty_tables(Target& target, const std::vector<const BoundMember*>& members) const;

 private:
  std::vector<ForeignKey> keys_;
};

}  // namespace synchpoint::apply
