#include "apply/sqlite/target.hpp"

#include "apply/sqlite/table_rebuild.hpp"
#include "common/db/dialect.hpp"
#include "common/db/tagged_value.hpp"
#include "common/ranges.hpp"
#include "common/sqlite/catalog.hpp"

namespace synchpoint::apply {
namespace {

// Decimals are text: any other affinity would make floats of them.
std::string declaration_for(const ColumnType& type) {
  if (type.origin == Engine::Sqlite) return sqlite::declaration_of(type);
  switch (type.kind) {
    case TypeKind::Boolean:
    case TypeKind::Integer: return "INTEGER";
    case TypeKind::Float: return "REAL";
    case TypeKind::Binary: return "BLOB";
    default: return "TEXT";
  }
}

// A column with the affinity of its SQLite source's stores each value as that did.
std::optional<ValueRule> rule_for_twin(const ColumnType& source, const ColumnType& target) {
  if (source.origin != Engine::Sqlite ||
      sqlite::affinity_of(sqlite::declaration_of(source)) != target.base)
    return std::nullopt;
  using Form = ValueRule::Form;
  return ValueRule{.form = source.kind == TypeKind::Boolean  ? Form::Digit
                           : source.kind == TypeKind::Binary ? Form::TaggedBytes
                                                             : Form::AsIs,
                   .binding = Binding::Tagged,
                   .foreign = ValueRule::Foreign{
                       .source = source.kind, .target = target.kind, .keeps_tags = true}};
}

// A column takes any value, but its affinity may convert it.
std::optional<ValueRule> rule_by_affinity(const ColumnType& source, const ColumnType& target) {
  const bool numeric = target.kind != TypeKind::Text && target.kind != TypeKind::Binary;
  const std::string declared = to_upper(target.declaration);
  // DATETIME, JSON and other names that SQLite does not know are numeric as well.
  const bool meant_for_numbers =
      numeric && (target.kind != TypeKind::Decimal || declared.starts_with("NUM") ||
                  declared.starts_with("DEC"));
  constexpr int64_t kDoubleDigits = 15;
  ValueRule rule;
  switch (source.kind) {
    case TypeKind::Boolean:
      rule.form = ValueRule::Form::Digit;
      rule.binding = Binding::Integer;
      return rule;
    case TypeKind::Integer:
      rule.binding = Binding::Integer;
      if (target.kind == TypeKind::Float && source.size > 4) rule.range = integer_range(6);
      return rule;
    case TypeKind::Decimal:
      if (numeric && (!source.size || source.size > kDoubleDigits))
        rule.max_significant_digits = kDoubleDigits;
      return rule;
    case TypeKind::Float:
      if (target.kind != TypeKind::Text) rule.binding = Binding::Double;
      return rule;
    case TypeKind::Binary:
      rule.form = ValueRule::Form::Bytes;
      rule.binding = Binding::Bytes;
      break;
    case TypeKind::Instant: rule.form = ValueRule::Form::FullZone; break;
    default: rule.no_number = numeric;
  }
  return meant_for_numbers ? std::nullopt : std::optional(rule);
}

// The driver gives a float 15 digits, cuts text at a zero byte, and takes a column's declared type
// for that of its values. Text that has the source's spelling where ours is another is marked, or
// it would pass for right.
std::string as_exact_text(const WrittenColumn& written) {
  using Form = ValueRule::Form;
  const Form form = written.rule.form;
  const std::string name = quote(written.column.name);
  if (written.rule.binding == Binding::Tagged)
    return tagging_sql(name, written.rule.foreign.value().source);
  const std::string unconverted = form == Form::Bytes      ? "1"
                                  : form == Form::Digit    ? name + " IN ('t', 'f')"
                                  : form == Form::FullZone ? name + " LIKE '%+00'"
                                                           : "0";
  return fmt::format(
      "CASE typeof({0}) WHEN 'real' THEN printf('%!.20e', {0}) WHEN 'blob' THEN '\\x' || "
      "lower(hex({0})) "
      "WHEN 'text' THEN CASE WHEN {1} THEN 'text ' || {0} ELSE {2} END ELSE {0} END",
      name, unconverted, text_tagging_sql(name));
}

// The connection has foreign keys off: the source's log holds what its cascades did.
class SqliteTarget final : public TargetEngine {
 public:
  using TargetEngine::TargetEngine;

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

  std::optional<ValueRule> rule_for(const ColumnType& source, const Column& column) override {
    auto rule = rule_for_twin(source, column.type);
    if (!rule) rule = rule_by_affinity(source, column.type);
    // Any column holds text.
    if (rule && !rule->foreign && source.origin != Engine::Postgresql &&
        source.kind == TypeKind::Text)
      rule->foreign = {source.kind, TypeKind::Text};
    if (rule) rule->comparand = "? COLLATE BINARY";
    return rule;
  }

  std::string_view exact_collation() const override { return "BINARY"; }

  std::unique_ptr<RowStream> read_rows(const TableShape& table, WrittenColumns columns,
                                       size_t /*key_width*/,
                                       const std::optional<std::string>& condition) override {
    return target().stream(
        {map_to(columns, as_exact_text), rows_where(own_rows(table), condition)});
  }

  void check_predicate(const TableShape& table, const std::string& predicate) override {
    TargetEngine::check_predicate(table, with_strict_names(predicate));
  }

  // A number is stored as an integer or a float, whichever the affinity and the value make it.
  Spelling spelling(const ColumnType& source, const WrittenColumn& written) const override {
    if (written.rule.binding == Binding::Tagged) return Spelling::Exact;
    const TypeKind affinity = written.column.type.kind;
    if (affinity != TypeKind::Text && source.kind == TypeKind::Float) return Spelling::Double;
    if (affinity != TypeKind::Text && affinity != TypeKind::Binary &&
        source.kind == TypeKind::Decimal) {
      return Spelling::Rounded;
    }
    if (affinity == TypeKind::Float && source.kind == TypeKind::Integer) return Spelling::Double;
    if (written.rule.form == ValueRule::Form::FullZone) return Spelling::Moment;
    return written.rule.form == ValueRule::Form::Digit ? Spelling::Truth : Spelling::Exact;
  }

  void retype_column(const TableShape& table, const Column& column,
                     const std::string& declaration) override {
    if (to_upper(column.type.declaration) == to_upper(declaration)) return;
    rebuild_with_column(target(), table, column, [&](const std::string& definition) {
      return declaration + " " + definition.substr(column.type.declaration.size());
    });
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

  bool has_typed_columns() const override { return false; }
  bool has_one_writer() const override { return true; }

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
    if (rows.size() == 1) return TargetEngine::update_rows(table, values, key, rows);
    size_t column = 0;
    const std::string assignments = join(values, ", ", [&column](const WrittenColumn& written) {
      return fmt::format("{} = v.column{}", quote(written.column.name), ++column);
    });
    const std::string matches = join(key, " AND ", [&column](const WrittenColumn& written) {
      return fmt::format("t.{} = v.column{} COLLATE BINARY", quote(written.column.name), ++column);
    });
    const std::string row = "(" + join(Strings(column, "?"), ",") + ")";
    const auto statement_for = [&](size_t count) {
      return fmt::format("UPDATE {} AS t SET {} FROM (VALUES {}) AS v WHERE {}", own_rows(table),
                         assignments, join(Strings(count, row), ","), matches);
    };
    return execute_in_groups(statement_for, bindings_of(values, key), rows);
  }

  int64_t delete_matching(const TableShape& table, WrittenColumns columns, size_t indexed,
                          const RowBatch& rows) override {
    const std::string matches = comparisons(columns, "IS");
    if (indexed > 0) {  // no two rows match, and the table may have no rowid
      return target().execute_each(fmt::format("DELETE FROM {} WHERE {}", own_rows(table), matches),
                                   bindings_of(columns), rows);
    }
    return target().execute_each(
        fmt::format("DELETE FROM {0} WHERE _rowid_ = (SELECT _rowid_ FROM {0} WHERE {1} LIMIT 1)",
                    own_rows(table), matches),
        bindings_of(columns), rows);
  }

 private:
  int64_t count_orphans() const {
    return Fields(target().query("SELECT count(*) FROM pragma_foreign_key_check")[0]).integer();
  }

  std::optional<int64_t> orphans_;  // when the transaction began, if deferred keys are enforced
};

}  // namespace

Strings sqlite_declarations(const std::vector<NewColumn>& columns) {
  return map_to(columns, [](const NewColumn& column) { return declaration_for(column.type); });
}

std::unique_ptr<TargetEngine> sqlite_target(Connection& target) {
  return std::make_unique<SqliteTarget>(target);
}

}  // namespace synchpoint::apply
