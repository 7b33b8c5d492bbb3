#include "apply/engines/sqlite/engine.hpp"

#include <cmath>

#include "apply/engines/sqlite/column_types.hpp"
#include "apply/engines/sqlite/table_rebuild.hpp"
#include "common/base/ranges.hpp"
#include "common/db/dialect.hpp"
#include "common/db/tagged_value.hpp"

namespace synchpoint::apply {
namespace {

// The driver gives a float 15 digits, cuts text at a zero byte, and takes a column's declared type
// for that of its values. Text that has the source's spelling where ours is another is marked, or
// it would pass for right.
std::string as_exact_text(const WrittenColumn& written) {
  using Form = ValueRule::Form;
  const Form form = written.rule.form;
  const std::string name = quote(written.column.name);
  if (written.rule.binding == Binding::Tagged)
    return tagging_sql(name, written.rule.foreign.value().source);
  std::string unconverted = "0";
  if (form == Form::Bytes) unconverted = "1";
  if (form == Form::Digit) unconverted = name + " IN ('t', 'f')";
  if (form == Form::FullZone) unconverted = name + " LIKE '%+00'";
  if (form == Form::WithoutZone)
    unconverted = fmt::format("{0} LIKE '%+00' OR {0} LIKE '%+00:00'", name);
  return fmt::format(
      "CASE typeof({0}) WHEN 'real' THEN printf('%!.20e', {0}) WHEN 'blob' THEN '\\x' || "
      "lower(hex({0})) WHEN 'text' THEN CASE WHEN {1} THEN 'text ' || {0} ELSE {2} END ELSE {0} "
      "END",
      name, unconverted, text_tagging_sql(name));
}

bool has_collated_index(WrittenColumns columns) {
  return any_of(columns, [](auto& written) { return !written.column.compares_exactly; });
}

// That each column holds exactly its parameter. An index of another collation still finds the row.
std::string exact_matches(WrittenColumns columns, std::string_view equals) {
  return join(columns, " AND ", [equals](const WrittenColumn& written) {
    const std::string name = quote(written.column.name);
    if (written.column.compares_exactly) return fmt::format("{} {} ? COLLATE BINARY", name, equals);
    return fmt::format("({0}, {0} COLLATE BINARY) {1} (SELECT column1, column1 FROM (VALUES (?)))",
                       name, equals);
  });
}

// What follows a column's type in its definition, without the collation.
std::string constraints_of(const std::string& definition, const Column& column) {
  std::string constraints = definition.substr(column.type.declaration.size());
  const std::vector<Token> tokens = sqlite_tokens(constraints);
  for (size_t at = 0; at + 1 < tokens.size(); at = after_group(tokens, at)) {
    if (tokens[at].is("collate"))
      return constraints.erase(tokens[at].begin, tokens[at + 1].end - tokens[at].begin);
  }
  return constraints;
}

// The connection has foreign keys off: the source's log holds what its cascades did.
class SqliteTarget final : public TargetEngine {
 public:
  explicit SqliteTarget(Connection& connection) : TargetEngine(connection) {
    suspend_triggers(true);
  }

  std::string schema_for(const std::string& /*source_schema*/,
                         const std::optional<std::string>& requested) override {
    if (requested.value_or("main") == "main") return "";
    throw UsageError("SQLite has no schemas. To keep names apart, use --target-prefix.");
  }

  void require_valid_name(const std::string& /*any*/) const override {}
  std::string fold_table(const std::string& name) const override { return to_lower(name); }

  Strings declare(const std::vector<NewColumn>& columns) override {
    return sqlite_declarations(columns);
  }

  Strings familiar_types(const TableName& /*table*/, const NewColumn& /*column*/,
                         const Meaning& meaning) override {
    return meaning.kind == Meaning::Kind::CaselessText ? Strings{"TEXT COLLATE NOCASE"} : Strings();
  }

  bool is_outdated(const NewColumn& wanted, const Column& column) override {
    const std::string held = to_upper(full_declaration(column.type));
    return held == to_upper(plain_sqlite_declaration(wanted.type)) &&
           held != to_upper(sqlite_declaration(wanted));
  }

  std::optional<ValueRule> rule_for(const ColumnType& source, const Column& column) override {
    return sqlite_rule(source, column);
  }

  std::string_view exact_collation() const override { return "BINARY"; }

  bool compares_like(const ColumnType& source, const Column& column) override {
    return !column.type.collation.empty() && column.type.collation == sqlite_collation(source);
  }

  std::string as_text(const WrittenColumn& written) const override {
    return as_exact_text(written);
  }
  std::string exactly(const WrittenColumn& written) const override {
    return quote(written.column.name) + " COLLATE BINARY";
  }

  std::string key_as_text(const Column& column) const override {
    return fmt::format(
        "CASE typeof({0}) WHEN 'blob' THEN '\\x' || lower(hex({0})) ELSE CAST({0} AS TEXT) END",
        quote(column.name));
  }

  std::string is_printable(const std::string& column) const override {
    return column + " NOT GLOB '*[^ -~]*'";
  }

  bool is_indexed_by(const TableName& table, const std::string& column) override {
    return target().query_flag(
        "SELECT 1 FROM pragma_index_list(?) i, pragma_index_info(i.name) part WHERE NOT partial "
        "AND seqno = 0 AND part.name = ? "
        "UNION SELECT 1 FROM pragma_table_info(?) WHERE pk = 1 AND name = ?",
        {table.table, column, table.table, column});
  }

  // The old rows go on reading the default, so it must stay.
  void drop_default(const TableName& /*table*/, const std::string& /*column*/) override {}

  void check_predicate(const TableShape& table, const std::string& predicate) override {
    TargetEngine::check_predicate(table, with_strict_names(predicate));
  }

  Spelling spelling(const ColumnType& source, const WrittenColumn& written) const override {
    return sqlite_spelling(source, written);
  }

  // SQLite may misread a double's shortest digits, but not this many.
  std::string value_sql(const WrittenColumn& written, Field value) const override {
    const auto real =
        value && written.rule.binding == Binding::Double ? parse_double(*value) : std::nullopt;
    if (real && std::isfinite(*real)) return fmt::format("{:.17e}", *real);
    return TargetEngine::value_sql(written, value);
  }

  void retype_column(const TableShape& table, const Column& column,
                     const std::string& declaration) override {
    if (to_upper(full_declaration(column.type)) == to_upper(declaration)) return;
    const auto redeclare = [&](const std::string& definition) {
      return declaration + " " + constraints_of(definition, column);
    };
    rebuild_with_column(target(), table, column, redeclare, respelt_for(column, declaration));
  }

  void allow_null(const TableShape& table, const Column& column) override {
    rebuild_with_column(target(), table, column, [](std::string definition) {
      constexpr std::string_view kNotNull = "NOT NULL";
      const size_t at = to_upper(definition).find(kNotNull);
      return at == std::string::npos ? definition : definition.erase(at, kNotNull.size());
    });
  }

  void drop_key(const TableShape& table, const std::optional<std::string>& index) override {
    if (index) {
      target().execute("DROP INDEX " + quote(*index));
      return;
    }
    rebuild_table(target(), table, [](Strings& definitions) {
      std::erase_if(definitions, [](const std::string& definition) {
        return definition.starts_with("PRIMARY KEY");
      });
    });
  }

  void suspend_checks(bool are_suspended) override {
    if (std::exchange(checks_suspended_, are_suspended) != are_suspended)
      target().execute(fmt::format("PRAGMA ignore_check_constraints = {}", are_suspended));
  }

  bool has_typed_columns() const override { return false; }
  bool has_one_writer() const override { return true; }

  void suspend_triggers(bool are_suspended) override {
    triggers_are_off_ = target().suspend_triggers(are_suspended) && are_suspended;
  }
  bool are_triggers_suspended() const override { return triggers_are_off_; }
  // In a file that is a source too.
  std::string_view unless_apply() const override {
    return "(SELECT applying FROM ibmsnap_unit) = 'N'";
  }
  std::string_view apply_mark() const override { return "ibmsnap_unit"; }

  void write_as_application() override {
    target().execute("PRAGMA foreign_keys = ON");
    if (target().query_flag(
            "SELECT 1 FROM sqlite_schema WHERE type = 'table' AND sql LIKE '%DEFERRED%'"))
      orphans_ = 0;
  }

  void begin_writing() override {
    if (orphans_) orphans_ = count_orphans();
  }

  // Nothing but a look at all rows tells what a deferred key will say.
  void check_constraints() override {
    if (!orphans_) return;
    const int64_t now = count_orphans();
    if (now > *orphans_)
      throw DatabaseError(Fault::ForeignKeyViolation, "23503", "FOREIGN KEY constraint failed");
  }

  // The driver parses a statement anew each time that it runs.
  int64_t update_rows(const TableShape& table, WrittenColumns values, WrittenColumns key,
                      const RowBatch& rows) override {
    if (rows.size() == 1 && !has_collated_index(key))
      return TargetEngine::update_rows(table, values, key, rows);
    size_t column = 0;
    const std::string assignments = join(values, ", ", [&column](const WrittenColumn& written) {
      return fmt::format("{} = v.column{}", quote(written.column.name), ++column);
    });
    const std::string matches = join(key, " AND ", [&column](const WrittenColumn& written) {
      const std::string match =
          fmt::format("t.{} = v.column{}", quote(written.column.name), ++column);
      return (written.column.compares_exactly ? "" : match + " AND ") + match + " COLLATE BINARY";
    });
    const std::string row = "(" + join(Strings(column, "?"), ",") + ")";
    const auto statement_for = [&](size_t count) {
      return fmt::format("UPDATE {} AS t SET {} FROM (VALUES {}) AS v WHERE {}", own_rows(table),
                         assignments, join(Strings(count, row), ","), matches);
    };
    return execute_in_groups(statement_for, bindings_of(values, key), rows);
  }

  int64_t delete_rows(const TableShape& table, WrittenColumns key, const RowBatch& rows,
                      const std::optional<std::string>& condition) override {
    if (!has_collated_index(key)) return TargetEngine::delete_rows(table, key, rows, condition);
    const std::string statement =
        fmt::format("DELETE FROM {} AND {}", rows_where(own_rows(table), condition.value_or("1")),
                    exact_matches(key, "="));
    return target().execute_each(statement, bindings_of(key), rows);
  }

  int64_t delete_matching(const TableShape& table, WrittenColumns columns, size_t indexed,
                          const RowBatch& rows) override {
    const std::string matches = exact_matches(columns, "IS");
    if (indexed > 0) {  // no two rows match, and the table may have no rowid
      return target().execute_each(fmt::format("DELETE FROM {} WHERE {}", own_rows(table), matches),
                                   bindings_of(columns), rows);
    }
    if (rows.size() >= kFewRows) return delete_in_one_pass(table, columns, rows);
    return target().execute_each(
        fmt::format("DELETE FROM {0} WHERE _rowid_ = (SELECT _rowid_ FROM {0} WHERE {1} LIMIT 1)",
                    own_rows(table), matches),
        bindings_of(columns), rows);
  }

 private:
  static constexpr size_t kFewRows = 8;

  // The temporary table has the columns' affinities, and so the values as the table has them.
  int64_t delete_in_one_pass(const TableShape& table, WrittenColumns columns,
                             const RowBatch& rows) {
    BulkInsert into = bulk_insert(table, columns);
    into.table = "temp.ibmsnap_gone";
    const std::string names = join(into.columns, ", ");
    const std::string same = join(into.columns, " AND ", [](auto& name) {
      return fmt::format("gone.{0} IS t.{0} COLLATE BINARY", name);
    });
    create_keyless_as(into.table, fmt::format("SELECT {} FROM {} WHERE 0", names, own_rows(table)));
    target().insert(into, rows);
    create_keyless_as("temp.ibmsnap_counted",
                      fmt::format("SELECT {0}, count(*) AS ibmsnap_copies FROM {1} GROUP BY {0}",
                                  names, into.table));
    target().execute(
        fmt::format("CREATE INDEX temp.ibmsnap_counted_rows ON ibmsnap_counted ({})", names));
    const int64_t deleted = target().execute(
        fmt::format("DELETE FROM {0} WHERE _rowid_ IN (SELECT id FROM (SELECT t._rowid_ AS id, "
                    "ibmsnap_copies, row_number() OVER (PARTITION BY gone._rowid_) AS nth "
                    "FROM {0} AS t CROSS JOIN temp.ibmsnap_counted AS gone ON {1}) WHERE nth <= "
                    "ibmsnap_copies)",
                    own_rows(table), same));
    target().execute("DROP TABLE temp.ibmsnap_gone; DROP TABLE temp.ibmsnap_counted");
    return deleted;
  }

  int64_t count_orphans() const {
    return Fields(target().query("SELECT count(*) FROM pragma_foreign_key_check")[0]).integer();
  }

  bool triggers_are_off_ = false;
  std::optional<int64_t> orphans_;  // when the transaction began, if deferred keys are enforced
  bool checks_suspended_ = false;
};

}  // namespace

Strings sqlite_declarations(const std::vector<NewColumn>& columns) {
  return map_to(columns, sqlite_declaration);
}

std::unique_ptr<TargetEngine> sqlite_target(Connection& target) {
  return std::make_unique<SqliteTarget>(target);
}

}  // namespace synchpoint::apply
