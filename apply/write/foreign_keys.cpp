#include "apply/write/foreign_keys.hpp"

#include "apply/model/member_error.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint::apply {

bool ForeignKeys::tie(const TableName& table) const {
  return any_of(
      keys_, [&table](const ForeignKey& key) { return key.child == table || key.parent == table; });
}

bool ForeignKeys::is_parent(const TableName& table) const {
  return find_by(keys_, &ForeignKey::parent, table) != nullptr;
}

std::vector<TableName> ForeignKeys::family_of(const TableName& table) const {
  std::vector<TableName> family{table};
  for (size_t next = 0; next < family.size(); ++next) {
    for (const ForeignKey& key : keys_) {
      if (key.child == family[next] && !contains(family, key.parent)) family.push_back(key.parent);
      if (key.parent == family[next] && !contains(family, key.child)) family.push_back(key.child);
    }
  }
  return family;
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

bool ForeignKeys::has_cycle(const std::vector<TableName>& tables) const {
  std::vector<TableName> placed;
  for (const size_t index : parents_first(tables)) {
    placed.push_back(tables[index]);
    if (any_of(keys_, [&](const ForeignKey& key) {
          return key.child == tables[index] && contains(tables, key.parent) &&
                 !contains(placed, key.parent);
        }))
      return true;
  }
  return false;
}

void ForeignKeys::require_no_cascade(Target& target, const TableName& parent,
                                     const std::vector<TableName>& tables) const {
  for (const ForeignKey& key : keys_) {
    if (!key.acts_on_delete || key.parent != parent || contains(tables, key.child)) continue;
    throw MemberError(
        parent, fmt::format("deleting its rows would cascade to {}. Change that foreign key, "
                            "or keep it from being enforced: {}",
                            to_string(key.child), target.session.how_to_suspend_constraints()));
  }
}

int64_t ForeignKeys::empty_tables(Target& target,
                                  const std::vector<const BoundMember*>& members) const {
  const std::vector<TableName> names =
      map_to(members, [](const BoundMember* member) { return member->table.name; });
  for (const TableName& name : names) require_no_cascade(target, name, names);
  std::vector<size_t> children_first = parents_first(names);
  std::reverse(children_first.begin(), children_first.end());
  try {
    // Not TRUNCATE: that commits on MariaDB, and on PostgreSQL empties a table for older snapshots.
    return target.writes.execute_together(map_to(children_first, [&](size_t index) {
      const BoundMember* member = members[index];
      return target.writes.delete_where(member->table, member->definition.target_filter);
    }));
  } catch (const DatabaseError& error) {
    if (error.fault() != Fault::ForeignKeyViolation) throw;
    throw MemberError(names.front(),
                      fmt::format("cannot empty it: {}. Let Apply suspend foreign keys: {}",
                                  error.what(), target.session.how_to_suspend_constraints()),
                      error.fault(), error.sqlstate());
  }
}

}  // namespace synchpoint::apply
