#include "apply/engines/clickhouse/types.hpp"

#include <bit>
#include <map>
#include "apply/engines/clickhouse/row_binary.hpp"
#include "apply/model/array_text.hpp"
#include "common/db/common_types.hpp"

namespace synchpoint::apply::clickhouse {
namespace {

using Kind = Type::Kind;

constexpr int64_t kMostDigits = 76;

// Takes "NAME(" and ")" off the text, if it has them.
bool unwrap(std::string_view& text, std::string_view name) {
  if (!text.starts_with(std::string(name) + "(") || !text.ends_with(')')) return false;
  text = text.substr(name.size() + 1, text.size() - name.size() - 2);
  return true;
}

int64_t argument(std::string_view list, size_t index) {
  const Strings arguments = split(list, ',');
  return index < arguments.size() ? parse_integer(trim(arguments[index])).value_or(0) : 0;
}

// Empty unless it is an array whose elements have a counterpart.
std::optional<ColumnType> element_of(const ColumnType& array) {
  constexpr std::string_view kPrefix = "pg_catalog._";
  if (!array.base.starts_with(kPrefix)) return std::nullopt;
  const std::string name = array.base.substr(kPrefix.size());
  if (name == "int2" || name == "int4" || name == "int8") return integer_type(name.back() - '0');
  if (name == "float4") return single_precision_type();
  if (std::string_view limits =
          std::string_view(array.declaration).substr(0, array.declaration.find('['));
      unwrap(limits, "numeric"))
    return decimal_type(argument(limits, 0), argument(limits, 1));
  static const std::map<std::string, TypeKind> kKinds{
      {"bool", TypeKind::Boolean},       {"float8", TypeKind::Float},
      {"numeric", TypeKind::Decimal},    {"text", TypeKind::Text},
      {"varchar", TypeKind::Text},       {"bpchar", TypeKind::Text},
      {"uuid", TypeKind::Uuid},          {"date", TypeKind::Date},
      {"timestamp", TypeKind::DateTime}, {"timestamptz", TypeKind::Instant}};
  const auto found = kKinds.find(name);
  return found == kKinds.end() ? std::nullopt : std::optional(common_type(found->second));
}

std::string decimal_for(const ColumnType& source) {
  if (!source.size) return fmt::format("Decimal({}, {})", kMostDigits, kMostDigits / 2);
  // PostgreSQL's scale may be negative, or exceed the precision.
  const int64_t scale = source.scale.value_or(0);
  const int64_t digits = std::max(*source.size - std::min<int64_t>(scale, 0), scale);
  if (digits > kMostDigits) return "String";
  return fmt::format("Decimal({}, {})", digits, std::max<int64_t>(scale, 0));
}

std::string scalar_for(const ColumnType& source) {
  switch (source.kind) {
    case TypeKind::Boolean: return "Bool";
    case TypeKind::Integer:
      return fmt::format("Int{}", 8 * std::bit_ceil(static_cast<size_t>(source.size.value_or(8))));
    case TypeKind::Decimal: return decimal_for(source);
    case TypeKind::Float: return source.size == 4 ? "Float32" : "Float64";
    case TypeKind::Date: return "Date32";
    case TypeKind::DateTime:
    case TypeKind::Instant: return "DateTime64(6, 'UTC')";
    case TypeKind::Uuid: return "UUID";
    default: return "String";
  }
}

// Beyond them the server would keep or show another day.
std::optional<ValueRule::Days> days_of(const Type& type) {
  constexpr int64_t kFinestWideScale = 7;
  if (type.bytes == 2) return ValueRule::Days{"1970-01-01", "2149-06-06"};
  if (type.kind == Kind::Date) return ValueRule::Days{"1900-01-01", "2299-12-31"};
  if (type.bytes == 4) return ValueRule::Days{"1970-01-01", "2106-02-06"};
  if (type.scale > kFinestWideScale) return ValueRule::Days{"1900-01-01", "2262-04-10"};
  return std::nullopt;
}

std::string from_bytes(std::string_view bytes) {
  std::string digits;
  append_hex(bytes, digits);
  return "unhex('" + digits + "')";
}

}  // namespace

Type::Type(std::string_view declaration) {
  std::string_view text = declaration;
  unwrap(text, "LowCardinality");
  is_nullable = unwrap(text, "Nullable") || (text.starts_with("Variant(Array(") &&
                                             text.ends_with("))") && unwrap(text, "Variant"));
  bare = text;
  const auto is = [this](Kind its_kind, size_t its_bytes) {
    kind = its_kind;
    bytes = its_bytes;
  };
  is_unsigned = text.starts_with("UInt");
  const std::string_view name = text.substr(is_unsigned ? 1 : 0);
  if (name == "Int8" || name == "Int16" || name == "Int32" || name == "Int64")
    is(Kind::Integer, argument(name.substr(3), 0) / 8);
  if (name == "Float32" || name == "Float64") is(Kind::Float, argument(name.substr(5), 0) / 8);
  if (name == "Bool") is(Kind::Bool, 1);
  if (name == "String") is(Kind::String, 1);  // that an empty one takes
  if (name == "UUID") is(Kind::Uuid, 16);
  if (name == "Date" || name == "Date32") is(Kind::Date, name == "Date" ? 2 : 4);
  if (name == "DateTime" || name.starts_with("DateTime(")) is(Kind::Moment, 4);
  if (unwrap(text, "DateTime64")) {
    is(Kind::Moment, 8);
    scale = argument(text, 0);
  } else if (unwrap(text, "Decimal")) {
    digits = argument(text, 0);
    scale = argument(text, 1);
    is(Kind::Decimal, digits <= 9 ? 4 : digits <= 18 ? 8 : digits <= 38 ? 16 : 32);
  } else if (unwrap(text, "Array")) {
    element = std::make_shared<const Type>(text);
    if (element->kind != Kind::Unknown && element->kind != Kind::Array) is(Kind::Array, 1);
  }
}

ColumnType column_type(const std::string& declaration) {
  const Type type(declaration);
  ColumnType described{.declaration = declaration, .base = type.bare};
  switch (type.kind) {
    case Kind::Bool: described.kind = TypeKind::Boolean; break;
    case Kind::Integer: described.kind = TypeKind::Integer; break;
    case Kind::Float: described.kind = TypeKind::Float; break;
    case Kind::Decimal: described.kind = TypeKind::Decimal; break;
    case Kind::String: described.kind = TypeKind::Text; break;
    case Kind::Uuid: described.kind = TypeKind::Uuid; break;
    case Kind::Date: described.kind = TypeKind::Date; break;
    case Kind::Moment: described.kind = TypeKind::Instant; break;
    case Kind::Array:
    case Kind::Unknown: break;
  }
  if (type.kind == Kind::Integer || type.kind == Kind::Float) described.size = type.bytes;
  if (type.kind == Kind::Decimal) described.size = type.digits;
  if (type.kind == Kind::Decimal || type.kind == Kind::Moment) described.scale = type.scale;
  return described;
}

std::optional<std::string> plain_array_for(const ColumnType& source) {
  const auto element = element_of(source);
  return element ? std::optional("Array(Nullable(" + scalar_for(*element) + "))") : std::nullopt;
}

std::string declaration_for(const NewColumn& column) {
  const auto array = plain_array_for(column.type);
  const std::string type = array.value_or(scalar_for(column.type));
  return column.is_key ? type : (array ? "Variant(" : "Nullable(") + type + ")";
}

std::optional<ValueRule> rule_between(const ColumnType& source, const Type& target) {
  if (target.kind == Kind::Array) {
    const auto element = element_of(source);
    auto each = element ? rule_between(*element, *target.element) : std::nullopt;
    if (!each) return std::nullopt;
    each->not_null = !target.element->is_nullable;
    return ValueRule{.element = std::make_shared<const ValueRule>(std::move(*each))};
  }
  ColumnType column = column_type(target.bare);
  if (target.kind == Kind::String && source.kind == TypeKind::Binary)
    column.kind = TypeKind::Binary;
  auto rule = rule_by_kind(source, column);
  if (!rule && target.kind == Kind::Bool) rule = rule_by_syntax(source, column);
  if (!rule) return std::nullopt;
  if (column.kind == TypeKind::Binary) rule->form = ValueRule::Form::Bytes;
  if (target.is_unsigned && source.kind != TypeKind::Boolean)
    rule->range = integer_range(static_cast<int64_t>(target.bytes), true);
  rule->common_years = target.kind == Kind::Date || target.kind == Kind::Moment;
  if (rule->common_years) rule->days = days_of(target);
  rule->finite = rule->common_years || target.kind == Kind::Decimal;
  if (!source.system().is_common)
    rule->foreign = {.source = source.kind,
                     .target = column.kind,
                     .real_dates = rule->common_years,
                     .has_infinity = false};
  return rule;
}

Spelling spelling_between(const ColumnType& source, const Type& target, const ValueRule& rule) {
  if (rule.element)
    return spelling_between(element_of(source).value(), *target.element, *rule.element);
  return spelling_by_kind(source, column_type(target.bare), rule);
}

std::string as_text(const std::string& value, const Type& type, bool is_binary) {
  if (is_binary) return fmt::format("concat('\\x', lower(hex({})))", value);
  switch (type.kind) {
    case Kind::Bool: return fmt::format("substring('ft', 1 + toUInt8({}), 1)", value);
    case Kind::Moment: return fmt::format("toString({}, 'UTC')", value);
    case Kind::Array:
      return fmt::format(
          R"(if(isNull({0}), NULL, concat('{{', arrayStringConcat(arrayMap(ibmsnap_each -> ifNull()"
          R"(concat('"', replaceRegexpAll(toString({1}), '["\\]', '\\\0'), '"'), 'NULL'), {2}), ','), '}}')))",
          value, as_text("ibmsnap_each", *type.element, false),
          type.is_nullable ? fmt::format("variantElement({}, {})", value, enquote(type.bare, '\''))
                           : value);
    default: return value;
  }
}

std::string constant(Field value, const Type& type) {
  if (!value) return "NULL";
  std::string bytes;
  switch (type.kind) {
    case Kind::String: return from_bytes(*value);
    case Kind::Array:
      return fmt::format("CAST([{}] AS {})",
                         join(array_elements(*value).value(), ", ",
                              [&type](auto& each) { return constant(each, *type.element); }),
                         type.bare);
    case Kind::Bool: return value == "t" || value == "1" ? "true" : "false";
    case Kind::Uuid: return fmt::format("toUUID({})", enquote(*value, '\''));
    default:
      // The server's own reading of a number or a time may differ in the last digit.
      append_value(*value, type, bytes);
      return fmt::format("reinterpret({}, {})", from_bytes(bytes), enquote(type.bare, '\''));
  }
}

}  // namespace synchpoint::apply::clickhouse
