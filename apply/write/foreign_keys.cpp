#include "apply/write/foreign_keys.hpp"

#include "apply/member/member_error.hpp"
#include "common/ranges.hpp"

namespace synchpoint::apply {

bool ForeignKeys::tie(const TableName& table) const {
  return any_of(
      keys_, [&table](const ForeignKey& key) { return key.child == table || key.parent == table; });
}

std::vector<size_t> ForeignKeys::parents_first(const std::vector<TableName>& tables) const {
  std::vector<size_t> order;
  std::vector<bool> met(tables.size());
  const std::function<void(size_t)> place = [&](size_t index) {
    if (met[index]) return;
    met[index] = true;
    for (const ForeignKey& key : keys_) {
      if (key.child != tables[index]) continue;
      if (const TableName* parent = find_by(tables, std::identity(), key.parent))
        place(parent - tables.data());
    }
    order.push_back(index);
  };
  for (size_t index = 0; index < tables.size(); ++index) place(index);
  return order;
}

void ForeignKeys::require_no_cascade(const TableName& table,
                                     const std::vector<TableName>& emptied) const {
  for (const ForeignKey& key : keys_) {
    if (key.parent != table || !key.acts_on_delete || contains(emptied, key.child)) continue;
    throw MemberError(
        table, fmt::format("emptying it would cascade to {}. Change that foreign key, or let Apply "
                           "suspend it by granting its role SET on session_replication_role.",
                           to_string(key.child)));
  }
}

}  // namespace synchpoint::apply
