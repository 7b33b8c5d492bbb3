#pragma once

#include "apply/commands/history/undo_order.hpp"

namespace synchpoint::apply {

// What it takes to reverse some transactions' changes to one table.
struct Reversal {
  const History* history;
  Timestamp time;          // of the first
  HistoryColumns columns;  // that the table had then
  std::multimap<ChangeOrder, RowEdit, std::greater<>> edits;
};

// Empty if they left the table alone. Throws UsageError if the history cannot tell what
// they did, or what was there before.
std::optional<Reversal> reversal_of(const History& history, Position first, Position last);

}  // namespace synchpoint::apply
