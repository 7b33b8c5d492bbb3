#pragma once

#include <functional>
#include <span>

#include "apply/engine/source_engine.hpp"
#include "apply/engine/spelling.hpp"
#include "apply/engine/value_rule.hpp"
#include "common/db/dialect.hpp"

namespace synchpoint::apply {

// A target column to be made for a source column.
struct NewColumn {
  std::string name;
  ColumnType type;
  bool is_key = false;
  bool numbered = false;   // by a sequence at the source
  bool exact_key = false;  // keys that the source's collation calls equal may be here together
};

// A target column that gets values.
struct WrittenColumn {
  Column column;
  ValueRule rule;
};

using WrittenColumns = std::span<const WrittenColumn>;

struct TableRename {
  TableName from;
  TableName to;
};

// A second, bare table that is filled in an empty one's stead, and then takes its place. Its key is
// built in one go, and any number of connections can fill it unseen.
class Twin {
 public:
  virtual ~Twin() = default;
  // Once its rows are committed.
  virtual void build_key() = 0;
  // In the caller's transaction, which then locks the table. Does nothing, and returns false, if
  // that would lose anything that the table has, or disturb a reader.
  virtual bool take_over() = 0;
};

// Of a target's column, with its collation.
std::string full_declaration(const ColumnType& type);
// "t.a = other.a AND t.b = other.b"
std::string same_key(const Strings& key, std::string_view other);

// The clause by which an INSERT updates the rows whose keys are there already.
std::string on_conflict_update(WrittenColumns columns, size_t key_width);
// `rows`, and a WHERE clause if there is a condition. That may be a user's, with OR or a comment.
std::string rows_where(const std::string& rows, const std::optional<std::string>& condition);

// What plain standard SQL cannot do.
enum class Ability {
  DefineTables,   // create and alter the user's
  CloneTables,    // CREATE TABLE ... AS SELECT, for stages, logs and temporary tables
  KeepEveryKind,  // more than copies that have a table to themselves
  TellEqualRows,  // delete one of several, as a table without a key needs
};

// What Apply asks of a target's engine, on one connection that must outlive it. The defaults are
// what most engines take.
class TargetEngine {
 public:
  explicit TargetEngine(Connection& target) : target_(target) {}
  virtual ~TargetEngine() = default;

  virtual bool can(Ability /*ability*/) const { return true; }

  // Names. `schema_for` and `require_valid_name` throw UsageError.
  virtual std::string schema_for(const std::string& source_schema,
                                 const std::optional<std::string>& requested) = 0;
  virtual void require_valid_name(const std::string& name) const = 0;
  // The same for any two names of columns, or of tables, that the engine takes for one.
  virtual std::string fold_column(const std::string& name) const { return to_lower(name); }
  virtual std::string fold_table(const std::string& name) const { return name; }

  // Types. The nearest that lose nothing, for the columns of one table.
  virtual Strings declare(const std::vector<NewColumn>& columns) = 0;
  // Whether `column` is just what an earlier release declared for `wanted`, where `declare` now
  // gives something better. False for a column that the user has altered.
  virtual bool is_outdated(const NewColumn& /*wanted*/, const Column& /*column*/) { return false; }
  // Whether a foreign key or an index needs it to keep the type that other columns have.
  virtual bool is_tied_to_others(const TableShape& /*table*/, const Column& /*column*/) {
    return false;
  }
  // Empty if the column is of another kind.
  virtual std::optional<ValueRule> rule_for(const ColumnType& source, const Column& target) = 0;
  // The name of a collation that calls no two different strings equal.
  virtual std::string_view exact_collation() const = 0;
  // Whether the column calls equal just the strings that the source's does. It can then be a key,
  // though it does not compare exactly.
  virtual bool compares_like(const ColumnType& /*source*/, const Column& /*column*/) {
    return false;
  }
  // The size of the largest row that can be sent, and what sets it.
  virtual std::pair<size_t, std::string_view> row_limit() {
    return {kMaxRowBytes, "Synchpoint's limit"};
  }

  // Whether two servers of this engine give a packed value of the type the same meaning.
  virtual bool packs_portably(const ColumnType& /*type*/) const { return false; }

  // Reading back, within a transaction. The `columns` of the rows that meet the condition, or of
  // all, with every digit and with binary strings in hex. The first `key_width` are a unique key.
  virtual std::unique_ptr<RowStream> read_rows(const TableShape& table, WrittenColumns columns,
                                               size_t key_width,
                                               const std::optional<std::string>& condition);
  // Throws DatabaseError if the table's rows cannot be chosen by it.
  virtual void check_predicate(const TableShape& table, const std::string& predicate);
  virtual Spelling spelling(const ColumnType& source, const WrittenColumn& written) const {
    return spelling_by_kind(source, written.column.type, written.rule);
  }

  // DDL.
  bool ddl_is_transactional() const { return target_.dialect().ddl_is_transactional(); }
  virtual void create_schema(const std::string& /*name*/) {}
  virtual bool has_user_types() const { return false; }
  // Whether a column may round or cut a value to fit its declaration.
  virtual bool has_typed_columns() const { return true; }
  // Creates those that are missing, and adds missing labels.
  virtual void provide_types(const std::vector<TypeDefinition>& /*types*/) {}
  // Tells it of a source of its own engine, whose tables are about to be declared.
  virtual void meet_source(SourceEngine& /*source*/) {}
  // Throws Failure if a new table could not sort and compare as its source does.
  virtual void require_collations(const TableName& /*table*/,
                                  const std::vector<NewColumn>& /*columns*/) {}
  // Gives the column's type the name that its counterpart now has at the source, if it can.
  virtual void follow_type_rename(const Column& /*column*/, const ColumnType& /*renamed*/) {}
  virtual std::string_view table_options() const { return ""; }
  virtual void rename_table(const TableName& from, const TableName& to);
  // Converts the values too. Throws DatabaseError if one does not convert.
  virtual void retype_column(const TableShape& table, const Column& column,
                             const std::string& declaration) = 0;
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
  // Null if one could not take the table's place. Not within a transaction.
  virtual std::unique_ptr<Twin> create_twin(const TableShape& /*table*/,
                                            const TableName& /*name*/) {
    return nullptr;
  }

  // What this user lacks to write the table, or only to add rows, with the statement that grants
  // it.
  virtual std::optional<std::string> missing_rights(const TableShape& table, bool only_inserts);

  // What the session could not turn off.
  virtual bool fires_triggers() const { return true; }
  virtual std::vector<ForeignKey> enforced_foreign_keys() { return {}; }
  // How the user can turn that off; empty if there is no way.
  virtual std::string how_to_suspend_constraints() { return ""; }

  // Turns on all that an application's writes meet, as uploads to a master must. Not within a
  // transaction.
  virtual void write_as_application() = 0;
  // Throws now what the commit would throw for deferred constraints.
  virtual void check_constraints() {}

  // A value, in its converted form, as an expression.
  virtual std::string value_sql(const WrittenColumn& written, Field value) const;
  // Selects by which to find the rows that have these keys, and perhaps others that the engine
  // calls equal. They lack their columns.
  virtual std::vector<Select> select_by_keys(const TableShape& table, WrittenColumns key,
                                             const RowBatch& keys, bool locks) const;

  // Rows, in their converted form. Each returns the number of rows matched.
  virtual bool has_one_writer() const { return false; }
  virtual void begin_writing() {}
  virtual std::string own_rows(const TableShape& table) const;
  // `rows` hold the values, then the key. No key comes twice.
  virtual int64_t update_rows(const TableShape& table, WrittenColumns values, WrittenColumns key,
                              const RowBatch& rows);
  // `rows` begin with the key. One whose key is there already sets these columns of that row.
  virtual void upsert_rows(const TableShape& table, WrittenColumns columns, size_t key_width,
                           const RowBatch& rows);
  // Of the rows with these keys, those that meet the condition.
  virtual int64_t delete_rows(const TableShape& table, WrittenColumns key, const RowBatch& rows,
                              const std::optional<std::string>& condition);
  // Gives the rows that meet the condition the values of the one row in `values`.
  int64_t update_where(const TableShape& table, WrittenColumns columns, const RowBatch& values,
                       const std::string& condition);
  // For each of `rows`, deletes one row that has the same values, NULLs included. The first
  // `indexed` columns are a key.
  virtual int64_t delete_matching(const TableShape& table, WrittenColumns columns, size_t indexed,
                                  const RowBatch& rows) = 0;
  // Inserts the `columns` of the rows with these keys into another table.
  int64_t copy_rows(const TableShape& table, WrittenColumns key, const RowBatch& rows,
                    const std::string& into, const Strings& columns);
  // Sets the `columns` of `table` to those of the row of `from` that has the same key.
  virtual int64_t update_from(const TableShape& table, const std::string& from, const Strings& key,
                              const Strings& columns);
  // The statement that deletes the rows whose keys `list` holds.
  virtual std::string delete_listed(const TableShape& table, const std::string& list,
                                    const Strings& key) const;
  // Runs statements that change rows so that foreign keys are checked only after the last.
  virtual int64_t execute_together(const Strings& statements);
  virtual void drop_temporary_table(const std::string& name);
  // Moves the column's sequence past the values that were written.
  virtual void advance_sequence(const Column& /*column*/, ValueRule::Range /*written*/) {}
  // A hint that most of the table's rows are new.
  virtual void analyze(const TableName& /*table*/) {}

 protected:
  Connection& target() const { return target_; }
  // "a = ? AND b = ?"
  static std::string comparisons(WrittenColumns columns, std::string_view equals);
  static std::vector<Binding> bindings_of(WrittenColumns first, WrittenColumns second = {});

  // Runs a statement for many rows at once. `statement_for` gives it for a number of rows, each
  // with a parameter for every binding, taken from `first_column` on.
  int64_t execute_in_groups(const std::function<std::string(size_t)>& statement_for,
                            const std::vector<Binding>& bindings, const RowBatch& rows,
                            size_t first_column = 0);
  // The same for a statement that ends with WHERE or AND.
  int64_t execute_for_keys(const std::string& statement, WrittenColumns key, const RowBatch& rows,
                           size_t first_column = 0);
  BulkInsert bulk_insert(const TableShape& table, WrittenColumns columns) const;

 private:
  Connection& target_;
};

}  // namespace synchpoint::apply
