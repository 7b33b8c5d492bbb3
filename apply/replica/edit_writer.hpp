// The ways to write edits at either end, within the caller's transaction.
#pragma once

#include "apply/model/subscription.hpp"
#include "apply/replica/replica_table.hpp"

namespace synchpoint::apply {

// The error of a statement, and the table that it was for.
class RefusedEdit : public DatabaseError {
 public:
  RefusedEdit(const DatabaseError& error, const ReplicaTable& table)
      : DatabaseError(error), table_(&table) {}
  const ReplicaTable& table() const { return *table_; }

 private:
  const ReplicaTable* table_;
};

// One edit for each key that ends other than it began. None moves a key.
Edits net_effect(std::span<const Edit> edits);

// A few statements for each table. Where foreign keys are enforced, deletes come last, and so may
// free a unique value too late.
void write_net(std::span<const Edit> net, End end, bool has_foreign_keys);
// As triggers and histories should see them.
void write_in_order(std::span<const Edit> edits, End end);
// Whether only that will do.
bool need_order(std::span<const Edit> edits, End end);

void count_edit(const Edit& edit, RowCounts& rows);

}  // namespace synchpoint::apply
