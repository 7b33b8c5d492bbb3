#include "apply/engine/common_types.hpp"

#include "apply/engine/value_rule.hpp"
#include "common/ranges.hpp"

namespace synchpoint::apply {
namespace {

constexpr int64_t kMicroseconds = 6;

bool is_exact_number(const ColumnType& type) {
  return type.kind == TypeKind::Integer || type.kind == TypeKind::Decimal;
}

bool has_fraction(TypeKind kind) {
  return kind == TypeKind::Time || kind == TypeKind::DateTime || kind == TypeKind::Instant;
}

ColumnType without_limits(ColumnType type) {
  type.declaration = type.base;
  if (type.kind != TypeKind::Integer && type.kind != TypeKind::Float) type.size.reset();
  type.scale = has_fraction(type.kind) ? std::optional(kMicroseconds) : std::nullopt;
  return type;
}

}  // namespace

ColumnType common_type(TypeKind kind) {
  const auto named = [kind](const char* declaration, const char* base) {
    return ColumnType{.kind = kind,
                      .size = kind == TypeKind::Integer || kind == TypeKind::Float
                                  ? std::optional<int64_t>(8)
                                  : std::nullopt,
                      .scale = has_fraction(kind) ? std::optional(kMicroseconds) : std::nullopt,
                      .declaration = declaration,
                      .base = std::string("pg_catalog.") + base};
  };
  switch (kind) {
    case TypeKind::Boolean: return named("boolean", "bool");
    case TypeKind::Integer: return named("bigint", "int8");
    case TypeKind::Decimal: return named("numeric", "\"numeric\"");
    case TypeKind::Float: return named("double precision", "float8");
    case TypeKind::Text: return named("text", "text");
    case TypeKind::Binary: return named("bytea", "bytea");
    case TypeKind::Date: return named("date", "date");
    case TypeKind::Time: return named("time without time zone", "\"time\"");
    case TypeKind::DateTime: return named("timestamp without time zone", "\"timestamp\"");
    case TypeKind::Instant: return named("timestamp with time zone", "timestamptz");
    case TypeKind::Uuid: return named("uuid", "uuid");
    case TypeKind::Other: break;
  }
  return common_type(TypeKind::Text);
}

ColumnType without_domain(ColumnType type) {
  if (contains(type.declaration, '.')) type.declaration = type.base;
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

std::optional<ColumnType> type_for_both(const ColumnType& one, const ColumnType& other) {
  if (holds_all_of(one, other)) return one;
  if (holds_all_of(other, one)) return other;
  return one.base == other.base ? std::optional(without_limits(other)) : std::nullopt;
}

}  // namespace synchpoint::apply
