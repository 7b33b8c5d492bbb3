// The part of Planner that looks at columns.
#include "apply/commands/finish/planner.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint::apply {
namespace {

using Kind = Addition::Kind;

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
    return report_.left_out(table, "generation of " + spell(*name),
                            "it is an ordinary column here, which only Apply fills");
  }
  if (!original.restriction.empty() && held.restriction.empty()) {
    report_.left_out(table, fmt::format("{} of {}", original.restriction, spell(*name)),
                     "the target's type does not limit the values to it");
  }

  ColumnSchema wanted = original;
  wanted.name = *name;
  if (wanted.not_null && !held.not_null) propose(copy, {Kind::NotNull, wanted});
  if (wanted.default_value && !held.default_value && !held.numbering) {
    DefaultValue& value = *wanted.default_value;
    value.native = value.native && why_not_portable(copy, value.sql).empty();
    propose(copy, {Kind::Default, wanted});
  }
  if (wanted.stamps_updates && !held.stamps_updates) propose(copy, {Kind::UpdateStamp, wanted});
  if (wanted.numbering) plan_numbering(copy, wanted);
}

void Planner::plan_numbering(const Copy& copy, ColumnSchema wanted) {
  Numbering& numbering = *wanted.numbering;
  if (numbering.step < 0) {
    return report_.left_out(copy.member.target, "numbering of " + spell(wanted.name),
                            "it counts downwards");
  }
  const TypeKind kind = copy.target.column(wanted.name).type.kind;
  if (kind == TypeKind::Integer || kind == TypeKind::Decimal) {
    const auto highest = target_.connection->query_value(
        fmt::format("SELECT max({}) FROM {}", quote(wanted.name), quote(copy.member.target)));
    numbering.next = std::max(numbering.next, number_after(highest.value_or("")));
  }
  const std::optional<Numbering>& held = copy.target.schema_of(wanted.name).numbering;
  const bool is_there = held && held->next >= numbering.next &&
                        (held->remembers || !numbering.remembers) &&
                        (held->step == numbering.step || !alike_);
  if (held) numbering.next = std::max(numbering.next, held->next);
  propose(copy, {Kind::Numbering, wanted}, is_there, numbering.loss);
}

// One line for a table, since on MariaDB nearly every string has one.
void Planner::note_collations(const Copy& copy) {
  std::map<std::string, Strings> columns_by_collation;
  for (const ColumnSchema& column : copy.source.columns) {
    const auto name = copy.target_name(column.name);
    if (name && !column.collation.empty() &&
        copy.target.schema_of(*name).collation != column.collation) {
      columns_by_collation[column.collation].push_back(spell(*name));
    }
  }
  for (const auto& [collation, columns] : columns_by_collation) {
    report_.left_out(
        copy.member.target, fmt::format("collation {} of {}", collation, join(columns, ", ")),
        "the target has another, so letter case may count there and the order may differ");
  }
}

}  // namespace synchpoint::apply
