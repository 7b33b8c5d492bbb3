// How a table is altered unseen where DDL commits by itself, as on MariaDB.
//
//   1. A swap table is made like the member's. It is altered and filled, and no reader knows it.
//   2. The transaction that shows the rows writes its changes to the swap table, and marks the
//      pending change as shown. It ends with the one statement that both commits it and gives the
//      swap table the member's name.
//   3. The original table, now out of sight, is altered too. It gets the swap table's rows, and its
//      name back. So it keeps its triggers and foreign keys, which no copy would have.
//
// After a crash, a swap table without that mark is dropped. With the mark, the names that exist
// tell which step is next, and the set does nothing else until all are done.
#pragma once

#include "apply/set/locked_set.hpp"
#include "common/db/transaction.hpp"

namespace synchpoint::apply {

TableName swap_table(const Member& member);
void create_swap_table(Target& target, const Member& member, bool with_rows);

// Step 2's end, or a plain commit if no member has a swap table.
void commit_with_swaps(LockedSet& set, Transaction& transaction);

// Step 3, or whatever a crash has left to do. Not within a transaction.
void finish_swap(Target& target, const std::string& set_name, Member& member);
void finish_swaps(LockedSet& set);

}  // namespace synchpoint::apply
