#include "apply/model/value_rule.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>
#include "apply/model/array_text.hpp"
#include "apply/model/common_types.hpp"
#include "apply/model/spelling.hpp"
#include "common/db/tagged_value.hpp"

namespace synchpoint::apply {
namespace {

constexpr auto kNone = std::string_view::npos;

bool is_special(std::string_view text) {
  return text == "NaN" || text.ends_with("Infinity") || text.ends_with("infinity");
}

// The digits before and after the point of a number or a time, without the zeros that mean nothing.
struct Digits {
  explicit Digits(std::string_view text) {
    const size_t point = text.find('.');
    whole = text.substr(0, point);
    whole.remove_prefix(std::min(whole.find_first_not_of("-0"), whole.size()));
    if (point == kNone) return;
    fraction = text.substr(point + 1);
    fraction = fraction.substr(0, fraction.find_first_not_of("0123456789"));
    fraction = fraction.substr(0, fraction.find_last_not_of('0') + 1);
  }

  int64_t significant() const {
    const std::string all = std::string(whole) + std::string(fraction);
    const size_t first = all.find_first_not_of('0');
    if (first == kNone) return 0;
    // Beyond a double's exponent no digit is kept.
    if (all.size() > 300) return static_cast<int64_t>(all.size());
    return static_cast<int64_t>(all.find_last_not_of('0') - first + 1);
  }

  std::string_view whole;
  std::string_view fraction;
};

// Exactly so, or as a number that is spelt the same.
bool fits_single_precision(std::string_view text) {
  const auto single = parse_float(text);
  const auto wide = parse_double(text);
  if (!single || !wide) return false;
  std::array<char, 32> shortest{};
  std::to_chars(shortest.begin(), shortest.end() - 1, *single);
  return static_cast<double>(*single) == *wide || parse_double(shortest.data()) == wide;
}

bool reads_as_number(std::string_view text) {
  text = trim(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const char* end = text.data() + text.size();
  return text.find_first_of("0123456789") != kNone &&
         std::from_chars(text.data(), end, value).ptr == end;
}

bool exceeds(size_t size, const std::optional<int64_t>& limit) {
  return limit && static_cast<int64_t>(size) > *limit;
}

std::optional<std::string> number_objection(const ValueRule& rule, std::string_view text) {
  if (is_special(text)) {
    if (!rule.finite && !rule.range) return std::nullopt;
    return "it holds only finite values";
  }
  if (rule.range) {
    const auto value = parse_integer(text);
    if (!value || *value < rule.range->least || *value > rule.range->most) {
      return fmt::format("it holds whole numbers from {} to {}", rule.range->least,
                         rule.range->most);
    }
  }
  if (rule.common_years && (text.ends_with("BC") || text.find('-') != 4)) {
    return "it holds the years 1 to 9999";
  }
  if (const auto& days = rule.days;
      days && (text < days->first || text.substr(0, days->last.size()) > days->last))
    return fmt::format("it holds the days from {} to {}", days->first, days->last);
  if (rule.single_precision && !fits_single_precision(text)) return "it has single precision";
  if (!rule.max_whole_digits && !rule.max_fraction_digits && !rule.max_significant_digits) {
    return std::nullopt;
  }
  const Digits digits(text);
  if (exceeds(digits.whole.size(), rule.max_whole_digits)) {
    return fmt::format("it holds {} digits before the point", *rule.max_whole_digits);
  }
  if (exceeds(digits.fraction.size(), rule.max_fraction_digits)) {
    return fmt::format("it holds {} digits after the point", *rule.max_fraction_digits);
  }
  if (rule.max_significant_digits && digits.significant() > *rule.max_significant_digits) {
    return fmt::format("it keeps {} digits", *rule.max_significant_digits);
  }
  return std::nullopt;
}

std::optional<std::string> array_objection(const ValueRule& element, std::string_view text) {
  const auto elements = array_elements(text);
  if (!elements) return "it holds arrays of one dimension that begin at 1";
  for (const auto& each : *elements) {
    if (const auto found = element.objection(each)) return "of its elements, " + *found;
  }
  return std::nullopt;
}

void append_bits(std::string_view bits, std::string& out) {
  unsigned byte = 0;
  for (size_t left = bits.size(); const char bit : bits) {
    byte = byte << 1 | (bit == '1' || bit == 't' ? 1 : 0);
    if (--left % 8 == 0) out += static_cast<char>(std::exchange(byte, 0));
  }
}

// The target's limit, if the source can exceed it.
std::optional<int64_t> tighter(std::optional<int64_t> source, std::optional<int64_t> target) {
  return target && (!source || *source > *target) ? target : std::nullopt;
}

std::optional<int64_t> whole_digits(const ColumnType& type) {
  if (!type.size) return std::nullopt;
  if (type.kind != TypeKind::Integer) return *type.size - type.scale.value_or(0);
  return static_cast<int64_t>(std::to_string(integer_range(*type.size).most).size());
}

std::optional<ValueRule> rule_for_number(const ColumnType& source, const ColumnType& target) {
  ValueRule rule;
  const bool exact = source.kind == TypeKind::Integer || source.kind == TypeKind::Decimal;
  if (source.kind == TypeKind::Boolean) {
    rule.form = ValueRule::Form::Digit;
  } else if (exact && target.kind == TypeKind::Integer) {
    if (source.kind == TypeKind::Decimal || source.size > target.size) {
      rule.range = integer_range(target.size.value_or(8));
    }
  } else if (exact && target.kind == TypeKind::Decimal) {
    rule.max_whole_digits = tighter(whole_digits(source), whole_digits(target));
    rule.max_fraction_digits =
        tighter(source.kind == TypeKind::Integer ? 0 : source.scale, target.scale);
  } else if (target.kind == TypeKind::Float && !target.scale && exact) {
    rule.max_significant_digits = target.size == 4 ? 6 : 15;
  } else if (target.kind == TypeKind::Float && !target.scale && source.kind == TypeKind::Float) {
    rule.single_precision = source.size > target.size;
  } else {
    return std::nullopt;
  }
  return rule;
}

}  // namespace

bool ValueRule::narrows() const {
  return single_precision || max_characters || max_bytes || range || max_whole_digits ||
         max_fraction_digits || max_significant_digits;
}

bool ValueRule::takes_all_as_is() const {
  return form == Form::AsIs && !foreign && !element && !narrows() && !not_null && !finite &&
         !common_years && !no_trailing_blank && !no_number && syntax.kind == Syntax::Kind::Any &&
         !expands_exponent;
}

Field ValueRule::settled(Field value, std::string& buffer) const {
  if (foreign && value) value = settle_foreign(*this, *value, buffer);
  return expands_exponent && value ? buffer = without_exponent(*value) : value;
}

std::optional<std::string> ValueRule::objection(Field value) const {
  if (!value) return not_null ? std::optional("it is NOT NULL") : std::nullopt;
  const std::string_view text = *value;
  if (element) return array_objection(*element, text);
  if (auto found = foreign ? foreign_objection(*this, text) : std::nullopt) return found;
  if (auto found = syntax.objection(text)) return found;
  if (exceeds(text.size(), max_characters) && exceeds(character_count(text), max_characters)) {
    return fmt::format("it holds {} characters", *max_characters);
  }
  const bool is_hex = form == Form::Bytes || (form == Form::TaggedBytes && !TaggedValue::of(text));
  if (is_hex && !text.starts_with("\\x")) return "it takes only binary strings";
  if (exceeds(form == Form::Bytes ? text.size() / 2 - 1 : text.size(), max_bytes)) {
    return fmt::format("it holds {} bytes", *max_bytes);
  }
  if (no_trailing_blank && text.ends_with(' ')) return "it drops trailing blanks";
  if (no_number && reads_as_number(text)) return "it would turn this text into a number";
  return number_objection(*this, text);
}

void ValueRule::convert(Field value, RowBatch& batch) const {
  if (!value || form == Form::AsIs || (binding == Binding::Tagged && TaggedValue::of(*value)))
    return batch.add(value);
  if (form == Form::Digit) return batch.add(value == "t" ? "1" : "0");

  if (form == Form::BareUuid) return batch.add(replace_all(*value, "-", ""));
  if (form == Form::HexDigits) return batch.add(value->substr(2));
  if (form == Form::UuidBytes) {
    append_unhexed(replace_all(*value, "-", ""), batch.buffer());
    return batch.end_field();
  }
  if (form == Form::Bytes || form == Form::Bits || form == Form::TaggedBytes) {
    if (form == Form::Bits) append_bits(*value, batch.buffer());
    if (form == Form::Bytes) append_unhexed(value->substr(2), batch.buffer());  // after the \x
    if (form == Form::TaggedBytes)
      batch.buffer()
          .append(
              "\xFF"
              "b")
          .append(value->substr(2));
    return batch.end_field();
  }
  if (!value->ends_with("+00")) return batch.add(value);
  batch.buffer().append(value->substr(0, value->size() - 3));
  if (form == Form::FullZone) batch.buffer().append("+00:00");
  batch.end_field();
}

ValueRule::Range integer_range(int64_t bytes, bool is_unsigned) {
  const int64_t unused_bits = 64 - 8 * std::clamp<int64_t>(bytes, 1, 8);
  const int64_t most = std::numeric_limits<int64_t>::max() >> unused_bits;
  if (!is_unsigned) return {-most - 1, most};
  return {0, unused_bits == 0 ? most : 2 * most + 1};
}

std::optional<ValueRule> rule_by_kind(const ColumnType& source, const ColumnType& target) {
  // SQLite has no types for dates.
  const bool is_loose_text = source.system().is_loose && source.kind == TypeKind::Text;
  if (is_loose_text && target.kind == TypeKind::Date) return ValueRule();
  if (is_loose_text && target.kind == TypeKind::Binary) return ValueRule{.max_bytes = target.size};
  ValueRule rule;
  switch (target.kind) {
    case TypeKind::Integer:
    case TypeKind::Decimal:
    case TypeKind::Float: return rule_for_number(source, target);
    case TypeKind::Text: {
      if (source.kind == TypeKind::Binary) return std::nullopt;
      const std::optional<int64_t> longest = source.kind == TypeKind::Text ? source.size
                                             : source.kind == TypeKind::Uuid
                                                 ? std::optional<int64_t>(36)
                                                 : std::nullopt;
      rule.max_characters = tighter(longest, target.size);
      rule.no_trailing_blank = target.blank_padded && !source.blank_padded;
      return rule;
    }
    case TypeKind::DateTime:
    case TypeKind::Instant:
      if (source.kind == TypeKind::Date) return rule;
      if (is_loose_text) {
        rule.max_fraction_digits = tighter(std::nullopt, target.scale);
        return rule;
      }
      if (source.kind != TypeKind::DateTime && source.kind != TypeKind::Instant)
        return std::nullopt;
      break;
    default:
      if (source.kind != target.kind || target.kind == TypeKind::Other) return std::nullopt;
  }
  rule.max_fraction_digits = tighter(source.scale, target.scale);
  if (target.kind == TypeKind::Binary) rule.max_bytes = tighter(source.size, target.size);
  return rule;
}

std::optional<ValueRule> rule_by_syntax(const ColumnType& source, const ColumnType& target) {
  using Kind = Syntax::Kind;
  const bool is_text = source.kind == TypeKind::Text;
  // What other engines make of a decimal that they have no type for.
  const bool is_stand_in =
      !source.system().is_common &&
      (is_text || (source.kind == TypeKind::Float && source.system().is_loose));
  switch (target.kind) {
    case TypeKind::Boolean:
      if (source.kind != TypeKind::Integer && source.declaration != "bit(1)") break;
      return ValueRule{.syntax = {Kind::Truth}};
    case TypeKind::Uuid:
      if (is_text) return ValueRule{.syntax = {ignores_case(source) ? Kind::AnyUuid : Kind::Uuid}};
      if (source.kind != TypeKind::Binary) break;
      return ValueRule{.form = ValueRule::Form::HexDigits, .syntax = {Kind::Bytes, 16}};
    case TypeKind::Decimal:
      if (!is_stand_in) break;
      return ValueRule{.syntax = {Kind::Number},
                       .expands_exponent = !is_text,
                       .max_whole_digits = whole_digits(target),
                       .max_fraction_digits = target.scale};
    case TypeKind::Float:
      if (source.kind != TypeKind::Float || !target.scale) break;
      return ValueRule{.expands_exponent = true, .max_fraction_digits = target.scale};
    case TypeKind::Time:
      if (!is_text && source.base != "pg_catalog.\"interval\"") break;
      return ValueRule{.syntax = {Kind::Clock}, .max_fraction_digits = target.scale};
    default: break;
  }
  return std::nullopt;
}

}  // namespace synchpoint::apply
