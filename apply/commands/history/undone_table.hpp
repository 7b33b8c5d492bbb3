// A table as the source has it today, and the statements of an undo script that edit it.
#pragma once

#include "apply/commands/history/reversal.hpp"
#include "apply/ports/schema.hpp"
#include "apply/ports/script_style.hpp"

namespace synchpoint::apply {

// Its columns go by their indexes in the reversal's. The arguments must outlive it.
class UndoneTable {
 public:
  // Throws UsageError if the history lacks values that the table needs.
  UndoneTable(Source& source, const ScriptStyle& style, const Reversal& reversal);

  const TableName& name() const { return name_; }
  // Empty if the history had not all of them.
  ColumnList list(const Strings& names) const;
  // The one that tells its rows apart, and then the other unique ones.
  std::vector<ColumnList> keys() const;
  // Of a foreign key that would change its own rows if one of this table's went.
  void add_dependent(const TableName& child, const Reference& key);

  // Takes out the values that are not written, so that no edit differs in those alone.
  RowEdit narrowed(RowEdit edit) const;
  // A statement, and a check that fails the script unless that has changed just one row.
  // For a table without a key, `once` makes it fail too if the script has been run before.
  std::string step_for(const RowEdit& edit, bool once) const;
  // Of a table without a key: the index of the edit that `once` is for.
  std::optional<size_t> telling_edit(const std::vector<RowEdit>& edits, size_t table) const;
  bool takes_null(const ColumnList& columns) const;

 private:
  [[noreturn]] void refuse(const std::string& reason) const;
  void bind(const Column& column, const HistoryColumns& then);

  const Column& column(size_t index) const { return columns_[index].value(); }
  ColumnList all() const;
  std::string literal(const Values& row, size_t index) const;
  // As an index or a foreign key compares it.
  std::string equals(const std::string& name, const Values& row, size_t index) const;
  std::string has_key(const Values& row) const;
  std::string is_exactly(const Values& row, size_t index) const;
  std::string has_as_many(const Values& row) const;
  Strings finds_row(const RowEdit& edit) const;
  Strings lacks_dependents(const RowEdit& edit) const;
  std::string statement_for(const RowEdit& edit, bool once) const;

  Source& source_;
  const ScriptStyle& style_;
  const History& history_;
  TableName name_;
  TableShape shape_;
  std::string own_rows_;
  std::vector<std::optional<Column>> columns_;  // for each of the history's, if it is written
  Strings later_columns_;                       // that it has got since, without a default
  Strings stamps_;                              // that the engine sets to the time at each update
  ColumnList key_;                              // without one, all columns
  bool has_key_ = false;
  std::vector<std::pair<TableName, Reference>> dependents_;
};

}  // namespace synchpoint::apply
