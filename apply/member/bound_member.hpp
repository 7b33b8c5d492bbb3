#pragma once

#include "apply/control/subscription.hpp"
#include "apply/engine/target_engine.hpp"

namespace synchpoint::apply {

// A member's mapping, checked against its target table as that is now. Rows for it have the
// columns in this order, the key's first.
struct BoundMember {
  TableShape table;
  Mapping mapping;
  std::vector<WrittenColumn> columns;  // one for each of `mapping`
  size_t key_width = 0;
  bool by_whole_row = false;  // changes find their rows by all values, not by the key
  Strings extra_columns;      // the target's own

  WrittenColumns key() const { return WrittenColumns(columns).first(key_width); }
  Strings column_names() const;
  Strings key_names() const;
  // The same columns in a table of ours that was made from them.
  BoundMember moved_to(const TableName& name) const;
  // How many of a row's values tell it from the others.
  size_t identity_width() const { return by_whole_row ? columns.size() : key_width; }
};

// Throws MemberError, with each reason and its remedy, if the table does not fit.
BoundMember bind_member(TargetEngine& engine, TableShape table, const Mapping& mapping,
                        bool by_whole_row);

// The target's column of that name, as the engine compares names.
const Column* find_column(const TargetEngine& engine, const TableShape& table,
                          const std::string& name);

// Throws UsageError if the target would take two of the columns for one.
void require_distinct_names(const TargetEngine& engine, const Mapping& mapping);

// The mapping without the columns that the source has dropped.
Mapping live_columns(Mapping mapping);

}  // namespace synchpoint::apply
