#pragma once

#include "apply/model/value_rule.hpp"
#include "apply/ports/target_types.hpp"
#include "common/db/dialect.hpp"

namespace synchpoint::apply {

struct TableRename {
  TableName from;
  TableName to;
};

// A second, bare table that is filled in an empty one's stead, and then takes its place. Its key is
// built in one go, and any number of connections can fill it unseen.
class ShadowTable {
 public:
  virtual ~ShadowTable() = default;
  // Once its rows are committed.
  virtual void build_key() = 0;
  // In the caller's transaction, which then locks the table. Does nothing, and returns false, if
  // that would lose anything that the table has, or disturb a reader.
  virtual bool take_over() = 0;
};

// How a target's engine makes and alters tables.
class TargetDdl {
 public:
  virtual ~TargetDdl() = default;

  bool ddl_is_transactional() const { return target().dialect().ddl_is_transactional(); }
  virtual void create_schema(const std::string& /*name*/) {}
  // Creates those that are missing, and adds missing labels.
  virtual void provide_types(const std::vector<TypeDefinition>& /*types*/) {}
  // Throws Failure if a new table could not sort and compare as its source does.
  virtual void require_collations(const TableName& /*table*/,
                                  const std::vector<NewColumn>& /*columns*/) {}
  // Gives the column's type the name that its counterpart now has at the source, if it can.
  virtual void follow_type_rename(const Column& /*column*/, const ColumnType& /*renamed*/) {}
  virtual std::string_view table_options() const { return ""; }
  // Where the server insists on primary keys: the definition of one that nobody sees. Otherwise
  // empty.
  virtual std::string_view spare_key() const { return ""; }
  // These make a table that has no key of its own, from columns' definitions or from a query.
  void create_keyless(const TableName& table, const std::string& definitions);
  void create_keyless_as(const std::string& quoted_name, const std::string& query,
                         bool is_temporary = false);
  virtual void drop_table(const TableName& table);
  virtual void add_column(const TableName& table, const std::string& name,
                          const std::string& declaration);
  virtual void rename_column(const TableName& table, const std::string& from,
                             const std::string& to);
  virtual void drop_column(const TableName& table, const std::string& name);
  virtual void rename_table(const TableName& from, const TableName& to);
  // The tables that it inherits columns from, the farthest first.
  virtual std::vector<TableName> ancestors_of(const TableName& /*table*/) { return {}; }
  // Converts the values too. Throws DatabaseError if one does not convert.
  virtual void retype_column(const TableShape& table, const Column& column,
                             const std::string& declaration) = 0;
  // Where a key's strings had to be made shorter than the source's: lets them have any length. Not
  // within a transaction.
  virtual bool can_widen_keys() const { return false; }
  virtual void widen_key(const TableShape& /*table*/) {}
  virtual bool has_sequences() const { return false; }
  // Makes the column's sequence go on from `next`, and never leave the range. Does nothing, and
  // returns false, if it has that range.
  virtual bool confine_sequence(const Column& /*column*/, ValueRule::Range /*range*/,
                                int64_t /*next*/) {
    return false;
  }
  virtual void allow_null(const TableShape& table, const Column& column) = 0;
  // A unique index of ours, or without a name the primary key.
  virtual void drop_key(const TableShape& table, const std::optional<std::string>& index) = 0;
  // Only an engine whose DDL commits by itself needs these three. An empty table with the columns
  // and indexes of another; several renames, which readers see all at once and which commit the
  // open transaction; and a rebuild, after which a snapshot from before it cannot read the table.
  virtual void create_like(const TableName& table, const TableName& model);
  virtual void rename_together(const std::vector<TableRename>& renames);
  virtual void shut_out_older_snapshots(const TableName& /*table*/) {}
  // Gives a table of ours an index that is not unique, unless it has it. Not within a transaction.
  virtual void provide_index(const TableName& table, const Strings& columns);
  // Indexes a history's key; and its old key, if it has one, for the updates that change that.
  virtual void index_history(const TableShape& table, const Strings& key, const Strings& old_key);
  // Whether some index of the table begins with this column.
  virtual bool is_indexed_by(const TableName& /*table*/, const std::string& /*column*/) {
    return true;
  }
  // Adds a column in which the rows that are there have this constant, without writing them.
  virtual void add_filled_column(const TableName& table, const std::string& name,
                                 const std::string& declaration, const std::string& constant);
  // For such a column, if the engine can.
  virtual void drop_default(const TableName& table, const std::string& column);
  // Null if one could not take the table's place. Not within a transaction.
  virtual std::unique_ptr<ShadowTable> create_shadow(const TableShape& /*table*/,
                                                     const TableName& /*name*/) {
    return nullptr;
  }
  virtual void drop_temporary_table(const std::string& name);
  // A hint that most of the table's rows are new.
  virtual void analyze(const TableName& /*table*/) {}

 protected:
  virtual Connection& target() const = 0;
  static void warn_of_lost_default(const TableShape& table, const Column& column);
};

}  // namespace synchpoint::apply
