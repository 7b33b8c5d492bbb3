// Reads the changes of plain copies straight from the packs. Through the CD views the source would
// have to take each pack apart, turn every value into its type, and spell it again.
#pragma once

#include "apply/read/change_queries.hpp"

namespace synchpoint::apply {

// What makes a line of a table's packs into a member's change, laid out as select_changes() does
// it.
struct Unpacking {
  int table = 0;
  Position after;
  Position through;
  std::vector<int> fields;  // for each value, and then for each old one; -1 for NULL
  // If the member may_lack_values: the id by which a line lists each as unchanged, or 0.
  std::vector<int> omissible_ids;
};

// Whether the source has packs that this login may read, which takes the right to read every CD
// table.
bool can_read_packs(Connection& source);

// Empty if the source has to compute something of the member's changes.
std::optional<Unpacking> plan_unpacking(const Registration& registration, const BoundMember& member,
                                        const ChangeRange& range);

// In one query, within the caller's snapshot. `take` gets a plan's index and its next changes.
void unpack(Connection& source, const std::vector<const Unpacking*>& plans,
            const std::function<void(size_t, RowBatch)>& take);

}  // namespace synchpoint::apply
