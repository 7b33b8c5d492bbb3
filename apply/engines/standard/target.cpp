#include "apply/engines/standard/engine.hpp"

#include "common/base/ranges.hpp"
#include "common/control/control_tables.hpp"
#include "common/engines/standard/catalog.hpp"

namespace synchpoint::apply {
namespace {

Binding binding_for(const ColumnType& type) {
  switch (type.kind) {
    case TypeKind::Boolean: return Binding::Boolean;
    case TypeKind::Integer: return Binding::Integer;
    case TypeKind::Decimal: return Binding::Decimal;
    case TypeKind::Float: return type.size == 4 ? Binding::Single : Binding::Double;
    case TypeKind::Binary: return Binding::Bytes;
    case TypeKind::Date: return Binding::Date;
    case TypeKind::Time: return Binding::Time;
    case TypeKind::DateTime: return Binding::DateTime;
    default: return Binding::Text;
  }
}

// A row of `rows` has the key of the statement's own row. Not all take an alias for that one, so
// ours is a name that no table of the user's can have.
std::string with_same_key(const TableShape& table, const std::string& rows, const Strings& key) {
  return rows + " ibmsnap_row WHERE " + join(key, " AND ", [&table](const std::string& name) {
           return fmt::format("ibmsnap_row.{0} = {1}.{0}", quote(name), quote(table.name));
         });
}

// Not EXISTS, with which Virtuoso misses rows of a table that the statement is changing.
std::string has_any(const std::string& rows) { return "0 < (SELECT count(*) FROM " + rows + ")"; }

class StandardTarget final : public TargetEngine {
 public:
  explicit StandardTarget(Connection& target)
      : TargetEngine(target), session_(standard::Session::of(target)) {}

  bool can(Ability /*ability*/) const override { return false; }

  std::string schema_for(const std::string& /*source_schema*/,
                         const std::optional<std::string>& requested) override {
    return requested.value_or("");
  }

  // The table is the user's, so its names are valid or it is not found.
  void require_valid_name(const std::string& /*any*/) const override {}

  Strings declare(const std::vector<NewColumn>& columns) override {
    return map_to(columns, [this](const NewColumn& column) {
      return session_.product().declaration_for(column.type, column.is_key);
    });
  }

  std::optional<ValueRule> rule_for(const ColumnType& source, const Column& column) override {
    using Form = ValueRule::Form;
    const TypeKind kind = column.type.kind;
    auto rule = rule_by_kind(source, column.type);
    if (!rule) return std::nullopt;
    rule->binding = binding_for(column.type);
    if (kind == TypeKind::Boolean) rule->form = Form::Digit;
    if (kind == TypeKind::Binary) rule->form = Form::Bytes;
    if (kind == TypeKind::DateTime) rule->form = Form::WithoutZone;
    rule->common_years = kind == TypeKind::Date || kind == TypeKind::DateTime;
    rule->finite = rule->common_years || kind == TypeKind::Decimal || kind == TypeKind::Float;
    if (source.origin != Engine::Postgresql) {
      rule->foreign = {.source = source.kind,
                       .target = kind,
                       .no_zero_byte = kind == TypeKind::Text,
                       .real_dates = rule->common_years};
    }
    return rule;
  }

  std::string_view exact_collation() const override { return "whatever it is called there"; }

  void check_predicate(const TableShape& /*table*/, const std::string& /*predicate*/) override {
    throw UsageError(
        "{} gets only standard SQL, and so takes no --target-where. Give each member a table of "
        "its own, and refresh all of it.",
        target().address().label());
  }

  void rename_table(const TableName& from, const TableName& to) override {
    throw Failure("{} must be renamed to {}", to_string(from), to_string(to));
  }
  void retype_column(const TableShape& /*table*/, const Column& column,
                     const std::string& declaration) override {
    throw Failure("its column {} must become {}", spell(column.name), declaration);
  }
  void allow_null(const TableShape& /*table*/, const Column& column) override {
    throw Failure("its column {} must allow NULL, or be dropped", spell(column.name));
  }
  void drop_key(const TableShape& /*table*/, const std::optional<std::string>& /*index*/) override {
    throw Failure("its key must be dropped");
  }

  // No SQLSTATE that all databases share tells a missing right from any other error.
  std::optional<std::string> missing_rights(const TableShape& /*table*/,
                                            bool /*only_inserts*/) override {
    return std::nullopt;
  }

  // The catalogue answers for one table at a time, which is too slow to do in every cycle.
  std::vector<ForeignKey> enforced_foreign_keys() override {
    const ControlTables control(target());
    if (tables_.empty() && !control.exists("subs_membr")) return {};
    auto tables = map_to(control.select("subs_membr", "target_owner, target_table", {},
                                        "ORDER BY target_owner, target_table"),
                         [](Row row) { return Fields(row).table_name(); });
    if (keys_expiry_.passed() || tables != tables_) {
      keys_ = standard::foreign_keys_to(session_, tables);
      tables_ = std::move(tables);
      keys_expiry_ = Deadline(std::chrono::seconds(2));
    }
    return keys_;
  }

  std::string how_to_suspend_constraints() override {
    return "drop or disable the foreign key at the target.";
  }
  void write_as_application() override {}
  bool has_one_writer() const override { return true; }  // for all that we know

  int64_t delete_rows(const TableShape& table, WrittenColumns key, const RowBatch& rows,
                      const std::optional<std::string>& condition) override {
    return target().execute_each(
        fmt::format("DELETE FROM {} {} {}", rows_where(own_rows(table), condition),
                    condition ? "AND" : "WHERE", comparisons(key, "=")),
        bindings_of(key), rows);
  }

  // Each table has a key, and so one row at most that could match.
  int64_t delete_matching(const TableShape& table, WrittenColumns columns, size_t indexed,
                          const RowBatch& rows) override {
    return delete_rows(table, columns.first(indexed), rows, std::nullopt);
  }

  int64_t update_from(const TableShape& table, const std::string& from, const Strings& key,
                      const Strings& columns) override {
    const std::string match = with_same_key(table, from, key);
    const std::string assignments = join(columns, ", ", [&match](const std::string& name) {
      return fmt::format("{0} = (SELECT ibmsnap_row.{0} FROM {1})", quote(name), match);
    });
    return target().execute(
        fmt::format("UPDATE {} SET {} WHERE {}", own_rows(table), assignments, has_any(match)));
  }

  std::string delete_listed(const TableShape& table, const std::string& list,
                            const Strings& key) const override {
    return fmt::format("DELETE FROM {} WHERE {}", own_rows(table),
                       has_any(with_same_key(table, list, key)));
  }

 private:
  standard::Session& session_;
  std::vector<TableName> tables_;  // of which the foreign keys are known
  std::vector<ForeignKey> keys_;
  Deadline keys_expiry_;
};

}  // namespace

std::unique_ptr<TargetEngine> standard_target(Connection& target) {
  return std::make_unique<StandardTarget>(target);
}

}  // namespace synchpoint::apply
