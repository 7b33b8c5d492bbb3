// The part of Planner that looks at columns.
#include "apply/model/common_types.hpp"
#include "apply/schema/origin.hpp"
#include "apply/schema/planner.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint::apply {
namespace {

using Kind = Addition::Kind;

bool is_caseless(const std::string& collation) {
  return collation == "citext" || collation == "NOCASE" || collation.ends_with("_ci");
}

bool has_rules(const ColumnSchema& column) {
  return column.not_null || column.default_value || column.numbering || column.stamps_updates;
}

}  // namespace

void Planner::plan_column(const Copy& copy, const ColumnSchema& original) {
  const TableName& table = copy.member.target;
  const auto name = copy.target_name(original.name);
  if (!name) {
    if (has_rules(original) && contains(copy.computed, original.name)) {
      report_.left_out(table, "NOT NULL, default or numbering of " + spell(original.name),
                       copy.why_not_copied({original.name}));
    }
    return;
  }
  const ColumnSchema& held = copy.target.schema_of(*name);
  if (held.generated) return;
  // NOT NULL would refuse every insert of an application that leaves the value to the server.
  if (original.generated) {
    return report_.note(SchemaReport::Weight::Missing,
                        fmt::format("{}: generation of {}", to_string(table), spell(*name)),
                        alike_ ? "it is an ordinary column here, which only Apply fills. "
                                 "--whole-schema makes it generated"
                               : "it is an ordinary column here, which only Apply fills. Drop it "
                                 "and add it as a generated one",
                        table.table + "." + *name);
  }

  ColumnSchema wanted = original;
  wanted.name = *name;
  if (wanted.not_null) plan_rule(copy, Kind::NotNull, original, wanted, held.not_null);
  if (wanted.default_value && !held.numbering) {
    DefaultValue& value = *wanted.default_value;
    value.native = value.native && why_not_portable(copy, value.sql).empty();
    const ColumnType& type = copy.target.column(*name).type;
    if (copy.member.coerces_values && !value.native && is_zero_date(value, type) &&
        target_.types.has_user_types())
      value = {.kind = DefaultValue::Kind::Text,
               .value = "-infinity",
               .sql = value.sql,
               .native = false};
    // A run that was killed may have left the constant with which it filled the column.
    const bool is_frozen = (copy.target.created || copy.member.is_way_back) &&
                           value.reads_clock() && held.default_value &&
                           !held.default_value->value.empty();
    plan_rule(copy, Kind::Default, original, wanted, held.default_value && !is_frozen);
  }
  if (wanted.stamps_updates)
    plan_rule(copy, Kind::UpdateStamp, original, wanted, held.stamps_updates);
  if (wanted.numbering) plan_numbering(copy, original, wanted);
  plan_limits(copy, original, *name);
}

void Planner::plan_rule(const Copy& copy, Kind kind, const ColumnSchema& original,
                        const ColumnSchema& wanted, bool is_there) {
  Addition addition{.kind = kind, .column = wanted, .origin = origin_of(original, kind)};
  is_there ? found_.push_back(std::move(addition)) : propose(copy, std::move(addition));
}

// A check stands in for what the source's type does not allow, and the target's does. The old
// database of a way back has had all the checks that it needs.
void Planner::plan_limits(const Copy& copy, const ColumnSchema& original, const std::string& name) {
  if (copy.member.is_way_back) return;
  const ColumnSchema& held = copy.target.schema_of(name);
  const ColumnType& type = copy.target.column(name).type;
  const auto limit = [&](const char* suffix, const std::string& condition) {
    const Addition addition{
        .kind = Kind::Check,
        .check = {fmt::format("{}_{}_{}", copy.member.target.table, name, suffix), condition},
        .origin = origin_of(original, Kind::Check)};
    const Strings names = names_for(copy, addition);
    const Check* present = find_by(
        planned_.schema.checks,
        [&names](const Check& check) { return contains(names, check.name); }, true);
    if (present != nullptr)
      return found_.push_back({.kind = Kind::Check, .check = *present, .origin = addition.origin});
    // The user's own table is as the user wants it.
    if (copy.target.created) propose(copy, addition);
  };
  const bool is_number = type.kind == TypeKind::Integer || type.kind == TypeKind::Decimal ||
                         type.kind == TypeKind::Float;
  if (original.is_unsigned && !held.is_unsigned && is_number)
    limit("unsigned", quote(name) + " >= 0");
  if (original.max_characters && ignores_case(type))
    limit("length", fmt::format("char_length({}) <= {}", quote(name), *original.max_characters));
  if (original.restriction.empty() || !held.restriction.empty()) return;
  if (original.labels && type.kind == TypeKind::Text && copy.target.created &&
      !contains(copy.member.outgrown_columns, original.name)) {
    return limit("labels", fmt::format("{} IN ({})", quote(name),
                                       join(*original.labels, ", ",
                                            [](auto& label) { return enquote(label, '\''); })));
  }
  report_.left_out(copy.member.target, fmt::format("{} of {}", original.restriction, spell(name)),
                   "the target's type does not limit the values to it");
}

void Planner::plan_numbering(const Copy& copy, const ColumnSchema& original, ColumnSchema wanted) {
  Numbering& numbering = *wanted.numbering;
  const std::optional<Numbering>& held = copy.target.schema_of(wanted.name).numbering;
  const std::string origin = origin_of(original, Kind::Numbering);
  if (held && (!report_.moves_numbers() || numbering.step < 0))
    return plan_rule(copy, Kind::Numbering, original, wanted, true);
  if (numbering.step < 0) return leave_out(copy, {Kind::Numbering, wanted}, "it counts downwards");
  const TypeKind kind = copy.target.column(wanted.name).type.kind;
  if (kind == TypeKind::Integer || kind == TypeKind::Decimal) {
    const auto highest = target_.connection->query_value(
        fmt::format("SELECT max({}) FROM {}", quote(wanted.name), quote(copy.member.target)));
    numbering.next = std::max(numbering.next, number_after(highest.value_or("")));
  }
  // The old database of a way back numbers as it always has.
  const bool is_there =
      held && ((copy.member.is_way_back && !held->remembers) ||
               (held->next >= numbering.next && (held->remembers || !numbering.remembers) &&
                (held->step == numbering.step || !alike_)));
  if (held && held->loss == numbering.loss) numbering.loss.clear();
  if (held) numbering.next = std::max(numbering.next, held->next);
  propose(copy, {.kind = Kind::Numbering, .column = wanted, .origin = origin},
          is_there ? &wanted.name : nullptr, numbering.loss);
}

// One line for a table, since on MariaDB nearly every string has one.
void Planner::note_collations(const Copy& copy) {
  std::map<std::string, Strings> columns_by_collation;
  for (const ColumnSchema& column : copy.source.columns) {
    const auto name = copy.target_name(column.name);
    if (!name || column.collation.empty() || column.labels || column.is_json) continue;
    const ColumnType& type = copy.target.column(*name).type;
    if (type.kind != TypeKind::Text && !ignores_case(type)) continue;
    const std::string& held = copy.target.schema_of(*name).collation;
    if (held != column.collation && !(is_caseless(held) && is_caseless(column.collation)))
      columns_by_collation[column.collation].push_back(spell(*name));
  }
  for (const auto& [collation, columns] : columns_by_collation) {
    report_.left_out(
        copy.member.target, fmt::format("collation {} of {}", collation, join(columns, ", ")),
        "the target has another, so letter case may count there and the order may differ");
  }
}

}  // namespace synchpoint::apply
