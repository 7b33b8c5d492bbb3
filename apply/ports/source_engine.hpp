#pragma once

#include <map>

#include "apply/ports/meaning.hpp"
#include "apply/ports/right_probe.hpp"
#include "common/control/cascade.hpp"
#include "common/control/registration.hpp"
#include "common/db/connection.hpp"
#include "common/db/dialect.hpp"

namespace synchpoint::apply {

// A type or collation of the source's own making, as an engine of the same kind can create it.
struct TypeDefinition {
  TableName name;
  std::string head;     // the statement that creates it, up to the next two
  Strings checks;       // a domain's
  Strings enum_labels;  // in their order
  bool is_collation = false;

  bool is_enum() const { return head.ends_with(" AS ENUM"); }
  // Empty for a type that only its own code can create.
  std::string create_statement() const {
    if (!is_enum()) return head + join(checks, "", [](auto& check) { return " " + check; });
    return head + " (" + join(enum_labels, ", ", [](auto& label) { return enquote(label, '\''); }) +
           ")";
  }
};

struct Collation {
  std::string name;
  std::string options;  // as CREATE COLLATION takes them; the same for two that sort alike
};

// Where the rows of a registered table can be read as they are now.
struct LiveTable {
  std::string table;                   // to follow FROM
  std::map<int, std::string> columns;  // their names there now, by id
  TableShape shape;

  const std::string& equality(const std::string& column) const {
    return shape.column(column)->equality;
  }
};

// Which different strings a collation calls equal.
struct TextEquality {
  bool is_known = false;  // for printable ASCII, at least
  bool ignores_case = false;
  bool ignores_trailing_blanks = false;
};

struct ExpressionFacts {
  ColumnType type;
  bool varies = false;              // with the time, or at random
  bool reads_more = false;          // than its row, as a subquery does
  bool uses_users_objects = false;  // a function, an operator, a type or a collation
};

// What Apply asks of a source's engine, on one connection that must outlive it.
class SourceEngine {
 public:
  virtual ~SourceEngine() = default;

  virtual Strings search_path() = 0;
  // The statements that give this role all that Apply needs of the control tables.
  virtual std::string how_to_grant_rights() = 0;
  // For those that a set needs beyond the control tables.
  virtual std::vector<RightProbe> right_probes() { return {}; }
  // The tables and views that a refresh-only member can read, and the shape of one.
  virtual std::vector<TableName> readable_tables() = 0;
  virtual std::vector<TableName> views() = 0;
  // The query of one of those, as the server spells it. Empty if there is no such view.
  virtual std::optional<std::string> view_definition(const TableName& view) = 0;
  // The table that such a query means by a name; empty unless it gives just that table's own rows.
  virtual std::optional<TableName> resolve_table(const std::string& spelt, bool only) = 0;
  virtual std::optional<TableShape> describe(const TableName& table) = 0;
  // If not, only its name tells which registered column a described one is.
  virtual bool numbers_columns() const = 0;
  virtual std::vector<ForeignKey> foreign_keys() = 0;
  // The foreign keys that change the table's rows, directly or by way of others, without a trace in
  // the log; and how such a key compares text.
  virtual std::vector<CascadingKey> cascading_keys(const Registration& /*table*/) { return {}; }
  virtual TextEquality equality_of(const ColumnType& /*type*/) const { return {}; }
  virtual Meaning meaning_of(const TableName& table, const Column& column) = 0;
  // Where a column's type does not say so.
  virtual bool holds_text(const TableName& /*table*/, const std::string& /*column*/) {
    return true;
  }
  // The planner's guess.
  virtual int64_t estimate_rows(const Select& select) = 0;

  // Whether some partition is a table of its own, which a twin needs too.
  virtual bool has_partition_tables() { return false; }
  // How to name the table after FROM so as to get exactly the rows that Capture follows.
  virtual std::string own_rows(const TableShape& table) const = 0;
  // Those that these columns need, the ones that others build on first.
  virtual std::vector<TypeDefinition> type_definitions(const TableName& table,
                                                       const std::vector<int>& column_ids) = 0;
  // What text sorts by where its type names no collation, if that is up to the database.
  virtual std::optional<Collation> default_collation() { return std::nullopt; }
  // Empty if it is gone.
  virtual std::optional<LiveTable> live_table(const Registration& /*table*/) const {
    return std::nullopt;
  }
  // Whether computing the column again may give another value than the row holds.
  virtual bool may_be_stored_otherwise(const Registration& /*table*/,
                                       const RegisteredColumn& /*generated*/) const {
    return false;
  }

  // For a log that carries more than RowDetail::Key only when it is asked to.
  // The ids of the columns whose values may be so large that it leaves them out.
  virtual std::vector<int> omissible_columns(const Registration& /*table*/) { return {}; }
  // A condition on a CD row, called cd: it lacks the value of one of these columns.
  virtual std::string omits(const std::vector<int>& /*column_ids*/) const { return "1 = 0"; }
  // Why the table's row_detail cannot be had without making the application's writes fail.
  virtual std::optional<std::string> harm_of_detail(const Registration& /*table*/) {
    return std::nullopt;
  }
  // Has the log carry that from now on, if this role may. Returns whether it does.
  virtual bool provide_detail(const Registration& /*table*/) { return true; }

  // Throws DatabaseError with the server's reason unless this is an expression over one of the
  // `rows`, which follow FROM; or, with `groups`, over a group of them.
  virtual ExpressionFacts examine_expression(const std::string& rows, const std::string& expression,
                                             const std::optional<Strings>& groups) = 0;

  // Whether a query of changes can read the source's tables too, and use its types.
  virtual bool has_changes_beside_tables() const { return true; }
  virtual std::string uow_table() const { return "ibmsnap_uow"; }
  // The type that such a query gives to a column's values.
  ColumnType type_in_changes(const ColumnType& type) const {
    return has_changes_beside_tables() ? type : plain_type(type);
  }
  // The nearest to it that every database of the engine has.
  virtual ColumnType plain_type(const ColumnType& type) const { return type; }
  // Gives a stored value that type. The query fails at a label that the source's type lacks.
  virtual std::string checked(const std::string& value, const ColumnType& type) const {
    return typed(value, type);
  }
  // A value of the column, for a query that reads no row of its CD table.
  virtual std::string stand_in(const RegisteredColumn& column) const {
    return quote(column.cd_column.value());
  }

  // Whether a subquery after FROM can refer to the row of an outer query.
  virtual bool has_lateral_rows() const = 0;
  // The expression as a value of that type; and one of that type as text in the common form.
  virtual std::string typed(const std::string& expression, const ColumnType& type) const = 0;
  virtual std::string as_text(const std::string& expression, const ColumnType& type) const = 0;
  // The one of these, each of some version of a column, that is not NULL.
  virtual std::string either(const Strings& values, const ColumnType& type) const = 0;
  // The value in a form that equals only what is spelt the same.
  virtual std::string exact(const std::string& value) const = 0;

  // For the rest of the transaction, CD tables are read along their keys.
  virtual void prepare_to_read_changes() = 0;

  // Whether a transaction from before the registration's writer horizon still writes to it.
  virtual bool has_old_writers(const Registration& registration) = 0;
  // Whether any transaction that has written one of them is still open. Not within a transaction.
  virtual bool has_open_writers(const std::vector<TableName>& tables) = 0;
  // Those of the tables that take_snapshot() can and must protect. Ask before the transaction.
  virtual std::vector<TableName> lockable(const std::vector<TableName>& tables) = 0;
  // The first thing in a refresh's transaction. Keeps the tables from being rewritten under its
  // snapshot, and returns that; but it may return nothing unless the snapshot `meets_capture`.
  virtual std::string take_snapshot(const std::vector<TableName>& tables, bool meets_capture) = 0;
  // Whether one that meets Capture fails if a name is no longer the registered table's.
  virtual bool snapshot_checks_names() const { return false; }
  // A name by which the first statement of another connection's transaction can take it over.
  // Empty if the engine has no such means.
  virtual std::string share_snapshot() = 0;
  // Throws Fault::Contention if reading one of the tables would have to wait.
  virtual void join_snapshot(const std::string& name, const std::vector<TableName>& tables) = 0;
  // For giving way; see apply/read/give_way.hpp. Empty if readers hold up nobody.
  virtual std::optional<std::string> session_id() { return std::nullopt; }
  // Whether a statement of the application waits for one of these sessions, which read these
  // tables.
  virtual bool is_in_the_way(const Strings& /*sessions*/,
                             const std::vector<TableName>& /*tables*/) {
    return false;
  }
  virtual void end_session(const std::string& /*id*/) {}
  // Conditions of which each row meets one, and which can be read apart at no extra cost. None if
  // the table is small.
  virtual Strings divide(const TableName& table, int64_t most_parts) = 0;
  // The same for as long as a row that is not changed keeps meeting the same condition.
  virtual std::string storage_signature(const TableName& table) = 0;
  // Whether `snapshot` was taken no sooner than `earlier`. Throws UsageError if it is none.
  virtual bool follows(const std::string& snapshot, const std::string& earlier) = 0;
  // True only if it is sure that Capture has stored every committed change to these tables. It
  // stands in for a tracer while Capture is not running. Not within a transaction.
  virtual bool is_captured_to_the_end(const std::vector<TableName>& tables) = 0;
  // A condition on a UOW row, called uow: the snapshot did not see its transaction.
  virtual std::string unseen_by(const std::string& snapshot) const = 0;
};

}  // namespace synchpoint::apply
