// What Apply asks of a target that has no transactions, and never changes a row.
//
// Each write there adds a version of a row, and readers see the highest. A version is made of the
// change's position, so writing a change again does nothing. The control tables are in another
// database, whose transaction commits only once the rows are durable. After a crash the target may
// thus be ahead of its set's position, but never behind it.
//
// Every step here is durable when it returns, and can be repeated.
#pragma once

#include "apply/model/table_layout.hpp"
#include "apply/ports/target_types.hpp"

namespace synchpoint::apply {

struct RowVersion {
  Position position;
  int64_t step = 0;  // within that transaction

  bool operator==(const RowVersion&) const = default;
};

// Takes one table's changes, as converted rows and in their order.
class VersionSink {
 public:
  virtual ~VersionSink() = default;

  virtual void put(Row row, RowVersion version) = 0;
  // The row has its key, and the values that place it. Without a key it has all its values, and
  // one such row goes.
  virtual void remove(Row row, RowVersion version) = 0;
  virtual void truncate() = 0;
  virtual void finish() = 0;
};

struct TableDesign {
  Strings columns;
  Strings declarations;
  Strings key;  // none if equal rows may be there together
  TableLayout layout;
};

// Which control tables are a target's.
struct ControlPlace {
  std::optional<std::string> database;  // its label; empty until that is noted
  int store_number = 0;
};

class VersionedRows {
 public:
  virtual ~VersionedRows() = default;

  virtual ControlPlace control_place() = 0;
  virtual void note_control_place(const ControlPlace& place) = 0;
  // Drops that note, and the positions.
  virtual void uninstall() = 0;

  // Tells readers that all of a set's changes up to here are there.
  virtual void publish(const std::string& set_name, Position position,
                       std::optional<Timestamp> time) = 0;
  // The least that any of its servers has been told; empty if one has not.
  virtual std::optional<Position> published(const std::string& set_name) = 0;
  virtual void withdraw(const std::string& set_name) = 0;
  virtual Position newest_change(const TableName& table) = 0;

  virtual void create_table(const TableName& name, const TableDesign& design) = 0;
  // What a table of that design would be described as.
  virtual TableShape foresee(const TableName& name, const TableDesign& design) = 0;
  // Makes what lets readers see the table's present columns under its own name.
  virtual void expose(const TableName& name) = 0;

  // `lineage` is the same for as long as no position is given out twice.
  virtual std::unique_ptr<VersionSink> open(const TableShape& table, WrittenColumns columns,
                                            uint64_t lineage) = 0;

  // A stage that can take the table's place, and the step by which it does. The stage stays.
  virtual void create_successor(const TableName& stage, const TableName& table,
                                const TableDesign& design) = 0;
  virtual void take_over(const TableName& stage, const TableName& table) = 0;
  // These take plain stages. The table's rows become the stage's, as of the position.
  virtual void replace_rows(const TableName& table, const Strings& columns, const TableName& stage,
                            Position position) = 0;
  // The same for just the keys that the stage has, or `gone` has.
  virtual void mend_rows(const TableName& table, const Strings& columns, const Strings& key,
                         const TableName& stage, const TableName& gone, Position position) = 0;
  // Of the rows whose keys the stage has.
  virtual int64_t count_listed(const TableName& table, const Strings& key,
                               const TableName& stage) = 0;
  // Adds the `values` of the stage's rows, in the place of any that were added under that `mark`.
  virtual void append_rows(const TableName& table, const Strings& columns, const Strings& values,
                           const TableName& stage, uint64_t mark) = 0;
};

}  // namespace synchpoint::apply
