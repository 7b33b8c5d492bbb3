// What Apply asks of a target's engine to read and write rows, within the caller's transaction.
#pragma once

#include "apply/ports/target_types.hpp"
#include "common/base/stop.hpp"

namespace synchpoint::apply {

// "t.a = other.a AND t.b = other.b"
std::string same_key(const TableShape& table, const Strings& key, std::string_view other);
// A condition on the table's rows. `list` is a table with the key's columns.
std::string has_listed_key(const TableShape& table, const Strings& key, const std::string& list);

// A condition on an update in a history: it has changed the key.
std::string moves_key(const TableShape& table, const Strings& key, const Strings& old_key);

// The clause by which an INSERT updates the rows whose keys are there already.
std::string on_conflict_update(WrittenColumns columns, size_t key_width);

// `rows`, and a WHERE clause if there is a condition. That may be a user's, with OR or a comment.
std::string rows_where(const std::string& rows, const std::optional<std::string>& condition);

// What Apply's writes meet at the target: rights, triggers and constraints.
class TargetSession {
 public:
  virtual ~TargetSession() = default;

  // What this user lacks to write the table, or only to add rows, with the statement that grants
  // it.
  virtual std::optional<std::string> missing_rights(const TableShape& table, bool only_inserts);
  // The statements that grant what it lacks to make, fill and drop tables beside the control
  // tables, and to make tables in these schemas.
  virtual std::optional<std::string> missing_stage_rights(const Strings& /*schemas*/) {
    return std::nullopt;
  }
  // Whether the application's triggers are to fire for the writes that follow, as --fire-triggers
  // asks. At first they are not. Not within a transaction.
  void ask_for_triggers(bool are_wanted) {
    meets_triggers_ = false;
    if (std::exchange(wants_triggers_, are_wanted) != are_wanted) suspend_triggers(!are_wanted);
  }
  bool fires(const Trigger& trigger) const {
    return trigger.firing == Trigger::Firing::Always ||
           (trigger.firing == Trigger::Firing::Replica) == are_triggers_suspended();
  }
  bool fires_triggers(const TableShape& table) const {
    return any_of(table.triggers, [this](const Trigger& trigger) { return fires(trigger); });
  }
  // Before the table is written. If triggers will fire, they find names as in the user's sessions.
  void prepare_for(const TableShape& table) {
    if (!fires_triggers(table)) return;
    meets_triggers_ = true;
    if (target().in_transaction()) use_users_names();
  }
  // Whether it fires though nobody has asked for that, and does not test for Apply's session.
  bool fires_unasked(const Trigger& trigger) const {
    return !wants_triggers_ && trigger.firing == Trigger::Firing::Ordinary && fires(trigger) &&
           !tests_for_apply(trigger);
  }
  bool tests_for_apply(const Trigger& trigger) const {
    return !apply_mark().empty() &&
           to_lower(trigger.text.value_or("")).find(apply_mark()) != std::string::npos;
  }
  // A condition by which a trigger can tell that the write is not Apply's, and a word of it by
  // which such a trigger is known. Empty if there is none.
  virtual std::string_view unless_apply() const { return ""; }
  virtual std::string_view apply_mark() const { return ""; }

  // What the session could not turn off.
  virtual std::vector<ForeignKey> enforced_foreign_keys() { return {}; }
  // How the user can turn that off; empty if there is no way.
  virtual std::string how_to_suspend_constraints() { return ""; }
  // Turns on the constraints that an application's writes meet, as uploads to a master must. Not
  // within a transaction.
  virtual void write_as_application() = 0;
  // Where checks can be turned off for one session.
  virtual void suspend_checks(bool /*are_suspended*/) {}
  // Throws now what the commit would throw for deferred constraints.
  virtual void check_constraints() {}
  virtual bool has_one_writer() const { return false; }
  virtual void begin_writing() {}
  // Until the transaction ends, where an update of the application's would otherwise miss a row
  // that Apply takes out and puts back.
  virtual void keep_writers_out(const std::vector<TableName>& /*tables*/, Duration /*patience*/) {}

 protected:
  virtual Connection& target() const = 0;
  // As far as the engine and the user's rights allow.
  virtual void suspend_triggers(bool /*are_suspended*/) {}
  virtual bool are_triggers_suspended() const { return false; }
  bool meets_triggers() const { return meets_triggers_; }
  // Until the transaction ends.
  virtual void use_users_names() {}

 private:
  bool wants_triggers_ = false;
  bool meets_triggers_ = false;
};

// Finding rows, and reading them back.
class TargetQueries {
 public:
  virtual ~TargetQueries() = default;

  virtual std::string own_rows(const TableShape& table) const;
  virtual bool holds_rows(const TableShape& table, const std::optional<std::string>& condition) {
    return target().query_flag("SELECT 1 FROM " + rows_where(own_rows(table), condition) +
                               " LIMIT 1");
  }
  // The column's value with every digit, and a binary string in hex.
  virtual std::string as_text(const WrittenColumn& written) const {
    return quote(written.column.name);
  }
  // An expression that is equal for just those of its values that are the same.
  virtual std::string exactly(const WrittenColumn& written) const;
  // A statement of ours, for a session that has none of our settings.
  virtual std::string for_any_session(const std::string& sql) const { return sql; }
  // The `columns` of the rows that meet the condition, or of all rows, as that text. The first
  // `key_width` are a unique key.
  virtual std::unique_ptr<RowStream> read_rows(const TableShape& table, WrittenColumns columns,
                                               size_t key_width,
                                               const std::optional<std::string>& condition);
  // A column of a type that keys have, as text in the common form.
  virtual std::string key_as_text(const Column& column) const;
  // Of a text column: a condition that it has only printable ASCII, and such a value in lower case.
  // The first is empty if the engine cannot tell.
  virtual std::string is_printable(const std::string& /*column*/) const { return ""; }
  virtual std::string lowered(const std::string& text) const { return "lower(" + text + ")"; }
  // Throws DatabaseError if the table's rows cannot be chosen by it.
  virtual void check_predicate(const TableShape& table, const std::string& predicate);
  // A value, in its converted form, as an expression.
  virtual std::string value_sql(const WrittenColumn& written, Field value) const;
  // Selects by which to find the rows that have these keys, and perhaps others that the engine
  // calls equal. They lack their columns.
  virtual std::vector<Select> select_by_keys(const TableShape& table, WrittenColumns key,
                                             const RowBatch& keys, bool locks) const;

 protected:
  virtual Connection& target() const = 0;
};

// Writing rows, which are in their converted form. A number that is returned is that of the rows
// matched.
class TargetWrites : public TargetQueries {
 public:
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
  // The statement that deletes the rows that meet the condition, or all rows.
  virtual std::string delete_where(const TableShape& table,
                                   const std::optional<std::string>& condition) const {
    return "DELETE FROM " + rows_where(own_rows(table), condition);
  }
  // The statement that deletes the rows whose keys `list` holds.
  virtual std::string delete_listed(const TableShape& table, const std::string& list,
                                    const Strings& key) const;
  // Runs statements that change rows so that foreign keys are checked only after the last.
  virtual int64_t execute_together(const Strings& statements);
  // To follow the assignments of an update that sets only some of these columns: those that keep
  // the server from giving the others the time.
  virtual std::string sparing_stamps(const std::vector<Column>& /*others*/) const { return ""; }
  // Runs a write whose values in these columns are all empty, and need laxity as ValueRule tells.
  virtual int64_t write_laxly(const Strings& /*columns*/, const std::function<int64_t()>& write) {
    return write();
  }
  // Moves the column's sequence past the values that were written.
  virtual void advance_sequence(const Column& /*column*/, ValueRule::Range /*written*/) {}
  // Past the values in the column that it would soon give, while others go on using it.
  virtual void pass_taken_numbers(const TableShape& /*table*/, const Column& /*column*/) {}

 protected:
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
};

}  // namespace synchpoint::apply
