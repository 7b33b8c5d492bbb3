#pragma once

#include "apply/compare/row_image.hpp"
#include "apply/mapping/bound_member.hpp"
#include "apply/read/change.hpp"
#include "apply/replica/master_table.hpp"

namespace synchpoint::apply {

struct ReplicaLink;

// One member of a replica, bound to its tables at both ends as they are now.
class ReplicaTable {
 public:
  // `registration` is the master's, with its columns. Null if that is behind the master's table.
  // Throws MemberError.
  static std::shared_ptr<ReplicaTable> bind(Source& source, Target& target, ReplicaLink& link,
                                            const Member& member, const Registration& registration,
                                            Mapping mapping);
  ReplicaTable(Target& target, ReplicaLink& link, Registration registration, BoundMember bound,
               MasterTable at_master);
  ReplicaTable(const ReplicaTable&) = delete;
  ReplicaTable& operator=(const ReplicaTable&) = delete;

  const Member& member() const { return bound_.definition; }
  const Registration& registration() const { return registration_; }
  // As the download has it, which gives the order of an image's values.
  const BoundMember& bound() const { return bound_; }
  size_t width() const { return bound_.columns.size(); }
  size_t key_width() const { return bound_.key_width; }
  const MasterTable& at_master() const { return at_master_; }

  const TableEnd& master() const { return master_; }
  const TableEnd& replica() const { return replica_; }

  // From values in the master's form.
  Image image_of(RowBatch values);
  Image image_of(Row row);
  Digest key_of(Row row);
  Edit edit_of_master(const Change& change);
  // `stored` is what the replica's changes are read by.
  Edit edit_of_replica(const Change& change, const Mapping& stored);

  Columns changed_columns(const Edit& edit) const {
    return imager_.differing_columns(edit.before.values(), edit.after.values());
  }
  // `base`, with these values of `from`.
  Image overlaid(const Image& base, const Image& from, const Columns& columns);

 private:
  TableEnd bind_replica(Target& target, Source& replica);
  Image image_of_replica(Row row, const Mapping& stored);

  Registration registration_;
  BoundMember bound_;
  RowImager imager_;
  Digest name_;
  Mapping live_;  // the replica's columns, with their types as a source's
  MasterTable at_master_;
  TableEnd master_;
  TableEnd replica_;
};

std::vector<ReplicaTable*> parents_first(std::vector<ReplicaTable*> tables);

// Images or edits, sorted into their tables in that order.
template <typename Items, typename Item = typename Items::value_type>
std::vector<std::pair<ReplicaTable*, std::vector<Item>>> by_table(const Items& items) {
  std::vector<ReplicaTable*> tables;
  std::unordered_map<ReplicaTable*, std::vector<Item>> own;
  for (const Item& item : items) {
    const auto [entry, is_new] = own.try_emplace(&item.table());
    if (is_new) tables.push_back(entry->first);
    entry->second.push_back(item);
  }
  return map_to(parents_first(std::move(tables)),
                [&own](ReplicaTable* table) { return std::pair(table, std::move(own[table])); });
}

// Looks for each key at one end of its own table.
using End = const TableEnd& (ReplicaTable::*)() const;
Found find_rows(const Images& keys, End end, Locking locking);

}  // namespace synchpoint::apply
