// A delete at the master may cascade to rows that the replica never had. Its user cannot have meant
// those, so that is a conflict.
#pragma once

#include <functional>
#include <map>
#include <unordered_set>
#include "apply/ports/schema.hpp"
#include "apply/read/change_reader.hpp"
#include "apply/replica/conflict.hpp"
#include "apply/replica/replica_table.hpp"
#include "apply/set/locked_set.hpp"

namespace synchpoint::apply {

// One table's changes of a block.
struct TableChanges {
  ReplicaTable* table;
  const MemberChanges* changes;
};

class Cascades {
 public:
  // Gives the set's replica of a table of the master's; null if there is none.
  using Binder = std::function<std::shared_ptr<ReplicaTable>(const TableName&)>;

  // `changes` are those of the block that is being uploaded.
  Cascades(Source& source, Target& master, const LockedSet& set, Binder bind,
           std::vector<TableChanges> changes)
      : source_(source),
        master_(master),
        set_(set),
        bind_(std::move(bind)),
        changes_(std::move(changes)) {}

  // The table of such a row, if the delete of the master's `row` would reach one. Within the
  // upload's transaction, in which no other child can join it from now on.
  std::optional<TableName> unseen_by(const Write& write, const Image& row);

 private:
  struct Child {
    TableName table;
    Reference reference;
  };

  const std::vector<Child>& children_of(const TableName& parent);
  std::optional<TableName> search(const Write& write, const Image& row,
                                  std::unordered_set<Digest>& met);
  bool has_seen(const Write& write, Images rows);
  std::optional<std::unordered_set<Digest>> keys_to_download(ReplicaTable& table);
  bool is_in_block(const Image& row);
  bool has_downloaded_since(Timestamp time);

  Source& source_;
  Target& master_;
  const LockedSet& set_;
  Binder bind_;
  std::vector<TableChanges> changes_;
  std::optional<std::vector<ForeignKey>> foreign_keys_;
  std::map<TableName, std::vector<Child>> children_;
  std::map<TableName, std::unordered_set<Digest>> block_rows_;
  std::optional<Timestamp> last_download_;
};

}  // namespace synchpoint::apply
