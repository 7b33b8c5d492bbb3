#include "apply/engines/sqlite/column_types.hpp"

#include <fmt/core.h>

#include "common/engines/sqlite/catalog.hpp"

namespace synchpoint::apply {
namespace {

// The decimal digits that a double and an integer always keep.
constexpr int64_t kDoubleDigits = 15;
constexpr int64_t kIntegerDigits = 18;

// Holds the double that is nearest to a decimal. The affinity of a plain DECIMAL would store 9.00
// as an integer, and 9 / 2 is 4.
constexpr std::string_view kRealDecimal = "DECIMAL REAL";
// Holds times in UTC without an offset, as SQLite's own functions write them.
constexpr std::string_view kUtcText = "UTC TEXT";

constexpr std::string_view kNumberAsText =
    "kept exactly as text, which does not sort or compare as a number. SQLite's numbers have 15 "
    "digits, or 18 if whole. Where that is enough, create the table with a REAL or BIGINT column, "
    "or map it: --column 'NAME=CAST(NAME AS DECIMAL(15,2))'";
constexpr std::string_view kTimeWithOffset =
    "kept as text that ends in +00:00, which a comparison must have too. A column that is "
    "declared UTC TEXT gets no offset";
constexpr std::string_view kOtherCollation =
    "compared exactly, without the collation that the source has";

// Empty for any other declaration.
std::optional<int64_t> scale_of_real_decimal(std::string_view declaration) {
  const size_t comma = declaration.find(',');
  if (!declaration.starts_with(kRealDecimal) || comma == std::string_view::npos)
    return std::nullopt;
  return parse_integer(declaration.substr(comma + 1, declaration.find(')') - comma - 1));
}

bool is_whole_decimal(const ColumnType& type) {
  return type.kind == TypeKind::Decimal && type.scale == 0;
}

bool has_digits_within(const ColumnType& type, int64_t most) {
  return type.size && *type.size <= most;
}

// An integer column keeps more digits than a double, so it need not round.
bool is_stored_as_integer(const ColumnType& source, const ColumnType& target) {
  return is_whole_decimal(source) &&
         (target.kind == TypeKind::Integer ||
          (target.kind == TypeKind::Decimal && has_digits_within(source, kIntegerDigits)));
}

bool converts_text(const ColumnType& column) {
  return column.kind != TypeKind::Text && column.kind != TypeKind::Binary;
}

std::string declaration_without_collation(const ColumnType& type) {
  if (type.origin == Engine::Sqlite) return plain_sqlite_declaration(type);
  if (type.kind == TypeKind::Instant) return std::string(kUtcText);
  if (is_whole_decimal(type) && has_digits_within(type, kIntegerDigits))
    return fmt::format("DECIMAL({},0)", type.size.value_or(0));
  if (type.kind == TypeKind::Decimal && type.scale && has_digits_within(type, kDoubleDigits))
    return fmt::format("{}({},{})", kRealDecimal, type.size.value_or(0), *type.scale);
  return plain_sqlite_declaration(type);
}

// A column with the affinity of its SQLite source's stores each value as that did.
std::optional<ValueRule> rule_for_shadow(const ColumnType& source, const ColumnType& target) {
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

ValueRule rule_for_decimal(const ColumnType& source, const ColumnType& target) {
  ValueRule rule;
  if (!converts_text(target)) {
    rule.caveat = kNumberAsText;
  } else if (is_stored_as_integer(source, target)) {
    if (!has_digits_within(source, kIntegerDigits)) rule.range = integer_range(sizeof(int64_t));
  } else if (!has_digits_within(source, kDoubleDigits)) {
    rule.max_significant_digits = kDoubleDigits;
  }
  if (const auto scale = scale_of_real_decimal(target.declaration)) {
    rule.binding = Binding::Double;  // SQLite's own reading of digits can be off in the last bit
    if (!source.scale || source.scale > scale) rule.max_fraction_digits = scale;
  }
  return rule;
}

// A column takes any value, but its affinity may convert it.
std::optional<ValueRule> rule_by_affinity(const ColumnType& source, const ColumnType& target) {
  const bool numeric = converts_text(target);
  const std::string declared = to_upper(target.declaration);
  // DATETIME, JSON and other names that SQLite does not know are numeric as well.
  const bool meant_for_numbers =
      numeric && (target.kind != TypeKind::Decimal || declared.starts_with("NUM") ||
                  declared.starts_with("DEC"));
  using Form = ValueRule::Form;
  ValueRule rule;
  switch (source.kind) {
    case TypeKind::Boolean: return ValueRule{.form = Form::Digit, .binding = Binding::Integer};
    case TypeKind::Integer:
      rule.binding = Binding::Integer;
      if (target.kind == TypeKind::Float && source.size > 4) rule.range = integer_range(6);
      return rule;
    case TypeKind::Decimal: return rule_for_decimal(source, target);
    case TypeKind::Float:
      if (target.kind != TypeKind::Text) rule.binding = Binding::Double;
      return rule;
    case TypeKind::Binary: rule = {.form = Form::Bytes, .binding = Binding::Bytes}; break;
    case TypeKind::Instant:
      rule.form = utc_suffix(target).empty() ? Form::WithoutZone : Form::FullZone;
      if (rule.form == Form::FullZone) rule.caveat = kTimeWithOffset;
      break;
    case TypeKind::Text:
      // As MariaDB holds the values of such a column.
      if (meant_for_numbers && source.origin == Engine::Mariadb &&
          source.native.starts_with("longtext"))
        return ValueRule{.syntax = {Syntax::Kind::Number}, .max_significant_digits = kDoubleDigits};
      [[fallthrough]];
    default:
      rule.no_number = numeric;
      if (source.base == "pg_catalog.money") rule.caveat = kNumberAsText;
  }
  return meant_for_numbers ? std::nullopt : std::optional(rule);
}

}  // namespace

std::string plain_sqlite_declaration(const ColumnType& source) {
  if (source.origin == Engine::Sqlite) return sqlite::declaration_of(source);
  switch (source.kind) {
    case TypeKind::Boolean:
    case TypeKind::Integer: return "INTEGER";
    case TypeKind::Float: return "REAL";
    case TypeKind::Binary: return "BLOB";
    default: return "TEXT";
  }
}

std::string sqlite_collation(const ColumnType& source) {
  if (source.origin != Engine::Sqlite) return source.blank_padded ? "RTRIM" : "";
  return sqlite::has_key_of_other_collation(source) ? "" : sqlite::collation_of(source);
}

std::string sqlite_declaration(const NewColumn& column) {
  // Values that are padded to one length differ in more than their blanks.
  const bool may_blur = !column.exact_key || column.type.blank_padded;
  return full_declaration({.declaration = declaration_without_collation(column.type),
                           .collation = may_blur ? sqlite_collation(column.type) : ""});
}

std::string_view utc_suffix(const ColumnType& column) {
  return to_upper(column.declaration) == kUtcText ? "" : "+00:00";
}

std::optional<ValueRule> sqlite_rule(const ColumnType& source, const Column& column) {
  auto rule = rule_for_shadow(source, column.type);
  if (!rule) rule = rule_by_affinity(source, column.type);
  if (!rule) return std::nullopt;
  // Any column holds text.
  if (!rule->foreign && source.origin != Engine::Postgresql && source.kind == TypeKind::Text)
    rule->foreign = {source.kind, TypeKind::Text};
  // An index serves only comparisons by its own collation.
  if (column.compares_exactly) rule->comparand = "? COLLATE BINARY";
  if (source.origin == Engine::Sqlite && !sqlite::collation_of(source).empty() &&
      column.type.collation.empty())
    rule->caveat = kOtherCollation;
  return rule;
}

// A number is stored as an integer or a float, whichever the affinity and the value make it.
Spelling sqlite_spelling(const ColumnType& source, const WrittenColumn& written) {
  if (written.rule.binding == Binding::Tagged) return Spelling::Exact;
  const ColumnType& target = written.column.type;
  if (target.kind != TypeKind::Text && source.kind == TypeKind::Float) return Spelling::Double;
  if (is_stored_as_integer(source, target)) return Spelling::Number;
  if (written.rule.syntax.kind == Syntax::Kind::Number) return Spelling::Rounded;
  if (converts_text(target) && source.kind == TypeKind::Decimal) return Spelling::Rounded;
  if (target.kind == TypeKind::Float && source.kind == TypeKind::Integer) return Spelling::Double;
  if (source.kind == TypeKind::Instant) return Spelling::Moment;
  return written.rule.form == ValueRule::Form::Digit ? Spelling::Truth : Spelling::Exact;
}

std::optional<std::string> respelt_for(const Column& column, const std::string& declaration) {
  const std::string name = quote(column.name);
  const auto old_scale = scale_of_real_decimal(column.type.declaration);
  if (old_scale && sqlite::affinity_of(declaration) == "TEXT")
    return sqlite::decimal_text_sql(name, *old_scale);
  if (column.type.kind != TypeKind::Text) return std::nullopt;
  if (declaration == kUtcText) return fmt::format("replace({}, '+00:00', '')", name);
  const auto scale = scale_of_real_decimal(declaration);
  if (!scale) return std::nullopt;
  // Both operands of the division are exact, so it gives the nearest double.
  return fmt::format(
      "CASE WHEN printf('%.{1}f', {0}) = {0} THEN round({0} * 1e{1}) / 1e{1} ELSE {0} END", name,
      *scale);
}

}  // namespace synchpoint::apply
