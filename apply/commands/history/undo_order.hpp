// The order in which a transaction's changes can be taken back.
//
// The reverse of their own order would do, but for cascades, deferred checks and statements of
// several rows. So an edit is put off for as long as a foreign key would refuse it, as far as the
// edited rows tell. Where edits wait for each other, two of one row become one, or a reference is
// NULL for a while.
#pragma once

#include "apply/commands/history/history.hpp"

namespace synchpoint::apply {

// What one statement does to one row.
struct RowEdit {
  size_t table = 0;
  std::optional<Values> now;       // empty if the row is to be put back
  std::optional<Values> restored;  // empty if it is to go
  // No earlier statement has touched the row, so it must be just as `now` says.
  bool is_first = true;
};

// By the indexes of the edits' tables and values.
using ColumnList = std::vector<size_t>;

struct EditedReference {
  size_t child = 0;
  ColumnList columns;
  size_t parent = 0;
  ColumnList parent_columns;
  bool cascades_updates = false;
  bool can_be_deferred = false;
  bool takes_null = false;
  bool acts_on_delete = false;  // which is never deferred
};

struct OrderedEdits {
  std::vector<RowEdit> edits;
  bool has_knot = false;  // no order was found that the foreign keys accept
};

// `edits` are in the reverse of their changes' order. `keys` has each table's unique keys; the
// first tells its rows apart. Those that a cascade does anyway are left out.
OrderedEdits in_acceptable_order(std::vector<RowEdit> edits,
                                 const std::vector<std::vector<ColumnList>>& keys,
                                 const std::vector<EditedReference>& references);

}  // namespace synchpoint::apply
