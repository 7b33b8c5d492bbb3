#include "apply/model/common_types.hpp"

#include "apply/model/value_rule.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint::apply {
namespace {

bool is_exact_number(const ColumnType& type) {
  return type.kind == TypeKind::Integer || type.kind == TypeKind::Decimal;
}

ColumnType without_limits(ColumnType type) {
  type.declaration = type.base;
  type.native.clear();
  if (type.kind != TypeKind::Integer && type.kind != TypeKind::Float) type.size.reset();
  type.scale = has_fraction(type.kind) ? std::optional(kMicroseconds) : std::nullopt;
  return type;
}

}  // namespace

ColumnType without_domain(ColumnType type) {
  if (contains(type.declaration, '.')) type.declaration = type.base;
  // A list of labels is such a check too. Only bits are read in a way of their own.
  if (type.system().lists_labels && !type.native.starts_with("bit(")) type.native.clear();
  return type;
}

bool holds_all_of(const ColumnType& wide, const ColumnType& narrow) {
  if (wide.declaration == narrow.declaration || wide.declaration == narrow.base) return true;
  const bool alike = (is_exact_number(wide) && is_exact_number(narrow)) ||
                     (wide.kind == TypeKind::Text && narrow.kind == TypeKind::Text &&
                      !wide.blank_padded && !narrow.blank_padded);
  const auto rule = alike ? rule_by_kind(narrow, wide) : std::nullopt;
  return rule && !rule->narrows();
}

bool ignores_case(const ColumnType& type) {
  return type.base.ends_with(".citext") || type.native.ends_with("_ci") ||
         type.native.ends_with(" NOCASE");
}

bool is_superseded(const ColumnType& type) {
  return (type.declaration + type.collation).find(kSupersededPrefix) != std::string::npos;
}

bool was_renamed(const ColumnType& before, const ColumnType& after) {
  const auto is_named = [](const ColumnType& type) {
    return type.system().is_common && contains(type.declaration, '.');
  };
  const auto name = [](const ColumnType& type) {
    return type.declaration.substr(0, type.declaration.find('('));
  };
  return is_named(before) && is_named(after) && before.log_id != 0 &&
         before.log_id == after.log_id &&
         (name(before) != name(after) || before.base != after.base);
}

std::optional<ColumnType> type_for_both(const ColumnType& one, const ColumnType& other) {
  if (was_renamed(one, other)) return other;
  if (holds_all_of(one, other)) return one;
  if (holds_all_of(other, one)) return other;
  return one.base == other.base ? std::optional(without_limits(other)) : std::nullopt;
}

}  // namespace synchpoint::apply
