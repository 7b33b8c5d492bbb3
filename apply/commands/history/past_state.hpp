// A table as it once stood, worked out from its history.
//
// A history's rows are in the order of their positions, and a time becomes a *cut* in that order:
// before the first transaction that committed at that time or later. One cut serves all tables, so
// they agree. A table's state is then what its rows from the last truncation up to the cut come to.
// The history's notes tell which columns it had by then, and when its rows do not tell all.
#pragma once

#include "apply/commands/history/history.hpp"

namespace synchpoint::apply {

// Throws UsageError if a history does not reach that far.
ChangeOrder cut_at(const std::vector<History>& histories, Timestamp time);

// A span of positions over which a history's rows do not add up to the source's.
struct Blind {
  const HistoryNote* note;
  Position after;
  Position through;
};

// Those that concern any of these columns.
std::vector<Blind> blind_spans(const Lineage& lineage, const HistoryColumns& columns);

class PastState {
 public:
  // `time` is that of the cut.
  PastState(const History& history, ChangeOrder cut, Timestamp time);

  // With the names and the key that they had.
  const HistoryColumns& columns() const { return columns_; }
  // What follows FROM for the table's rows. Its columns have the history's names. Throws UsageError
  // if the history cannot tell them.
  std::string rows() const;

 private:
  std::optional<ChangeOrder> last_row(const std::string& condition) const;
  std::string range() const;
  void choose_columns();
  void require_known() const;
  std::string changes(const HistoryColumns& identity) const;

  const History& history_;
  ChangeOrder cut_;
  Timestamp time_;
  Lineage lineage_;
  std::optional<HistoryNote> copy_;  // the last before the cut
  std::optional<ChangeOrder> truncation_;
  HistoryColumns columns_;
};

}  // namespace synchpoint::apply
