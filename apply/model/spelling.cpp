#include "apply/model/spelling.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include "apply/model/json_text.hpp"
#include "common/base/ranges.hpp"
#include "common/base/text.hpp"
#include "common/db/common_types.hpp"

namespace synchpoint::apply {
namespace {

std::string_view without_idle_zeros(std::string_view text) {
  if (text.find('.') == std::string_view::npos) return text;
  text = text.substr(0, text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.remove_suffix(1);
  return text;
}

void append_number(std::string_view text, std::string& out) {
  if (text.find_first_not_of("-.0123456789") != std::string_view::npos) return void(out += text);
  text = without_idle_zeros(text);
  while (text.size() > 1 && text[0] == '0' && text[1] != '.') text.remove_prefix(1);
  out += text == "-0" ? "0" : text;
}

void append_real(Spelling spelling, std::string_view text, std::string& out) {
  const auto parsed = parse_double(text);
  if (!parsed) return void(out += text);
  double value = *parsed;
  if (spelling == Spelling::Single) value = static_cast<float>(value);
  value += 0.0;  // some engines have no negative zero
  std::array<char, 32> digits{};
  const auto written =
      spelling == Spelling::Rounded
          ? std::to_chars(digits.begin(), digits.end(), value, std::chars_format::general, 15)
          : std::to_chars(digits.begin(), digits.end(), value);
  out.append(digits.data(), written.ptr);
}

void append_moment(std::string_view text, std::string& out) {
  const auto cut = [&text](std::string_view suffix) {
    const bool found = text.ends_with(suffix);
    if (found) text.remove_suffix(suffix.size());
    return found;
  };
  if (cut(" BC")) out += "BC ";
  if (!cut("+00:00")) cut("+00");
  text = without_idle_zeros(text);
  cut(" 00:00:00");
  out += text;
}

std::optional<Spelling> spelling_by_syntax(const ValueRule& rule) {
  using Kind = Syntax::Kind;
  switch (rule.syntax.kind) {
    case Kind::Truth: return Spelling::Truth;
    case Kind::Number:
    case Kind::Whole:
    case Kind::Year:
    case Kind::Bits: return Spelling::Number;
    case Kind::Clock: return Spelling::Moment;
    case Kind::Uuid:
    case Kind::AnyUuid: return Spelling::Uuid;
    case Kind::LabelSet: return Spelling::LabelSet;
    case Kind::Jsonb:
    case Kind::MysqlJson: return Spelling::Json;
    default: return std::nullopt;
  }
}

std::string with_scale(std::string_view number, int64_t scale) {
  std::string text(number);
  if (scale <= 0) return text;
  if (!contains(text, '.')) text += '.';
  text.resize(std::max(text.size(), text.find('.') + 1 + scale), '0');
  return text;
}

void append_label_set(std::string_view text, std::string& out) {
  Strings labels = split(text, ',');
  std::sort(labels.begin(), labels.end());
  out += join(labels, ",");
}

}  // namespace

std::string without_exponent(std::string_view number) {
  constexpr int64_t kLargest = 20000;
  const size_t mark = number.find_first_of("eE");
  if (mark == std::string_view::npos) return std::string(number);
  std::string_view mantissa = number.substr(0, mark);
  const auto exponent = parse_integer(replace_all(number.substr(mark + 1), "+", ""));
  if (!exponent || *exponent > kLargest || *exponent < -kLargest || !is_plain_number(mantissa))
    return std::string(number);
  const std::string sign = mantissa.starts_with('-') ? "-" : "";
  mantissa.remove_prefix(sign.size());
  std::string digits = replace_all(mantissa, ".", "");
  int64_t point = static_cast<int64_t>(std::min(mantissa.find('.'), mantissa.size())) + *exponent;
  if (point < 1) digits.insert(0, 1 - std::exchange(point, 1), '0');
  if (point < std::ssize(digits)) {
    digits.insert(point, 1, '.');
  } else {
    digits.resize(point, '0');
  }
  digits.erase(0, std::min<size_t>(digits.find_first_not_of('0'), point - 1));
  return sign + digits;
}

Spelling spelling_by_kind(const ColumnType& source, const ColumnType& target,
                          const ValueRule& rule) {
  if (source.base == target.base && source.declaration == target.declaration)
    return Spelling::Exact;
  using Form = ValueRule::Form;
  if (rule.form == Form::Digit || (rule.form == Form::Bits && source.kind == TypeKind::Boolean))
    return Spelling::Truth;
  if (rule.form == Form::BareUuid || rule.form == Form::UuidBytes || rule.form == Form::HexDigits)
    return Spelling::Uuid;
  if (const auto spelling = spelling_by_syntax(rule);
      spelling && (target.kind != TypeKind::Float || spelling != Spelling::Number))
    return *spelling;
  if (rule.syntax.kind == Syntax::Kind::Number)
    return target.size == 4 ? Spelling::Single : Spelling::Double;
  // Apply finds a row by the very text that it wrote.
  if (target.kind == TypeKind::Text)
    return target.blank_padded ? Spelling::Padded : Spelling::Exact;
  switch (source.kind) {
    case TypeKind::Integer:
    case TypeKind::Decimal:
    case TypeKind::Float:
      if (target.kind == TypeKind::Float)
        return target.size == 4 ? Spelling::Single : Spelling::Double;
      return Spelling::Number;
    case TypeKind::Date:
    case TypeKind::Time:
    case TypeKind::DateTime:
    case TypeKind::Instant: return Spelling::Moment;
    case TypeKind::Text:
      return target.kind == TypeKind::Date || has_fraction(target.kind) ? Spelling::Moment
                                                                        : Spelling::Exact;
    default: return Spelling::Exact;
  }
}

std::string in_common_form(const ColumnType& source, Spelling spelling, std::string_view text) {
  if (text.starts_with('\xFF')) return std::string(text);  // it has a tag
  std::string value;
  switch (source.kind) {
    case TypeKind::Boolean: return std::string(text == "1" ? "t" : text == "0" ? "f" : text);
    case TypeKind::Float:
      if (text == "-0") break;
      append_real(source.size == 4 ? Spelling::Single : Spelling::Double, text, value);
      return value.ends_with("nan") ? "NaN" : replace_all(value, "inf", "Infinity");
    case TypeKind::Integer:
    case TypeKind::Decimal:
      if (is_plain_number(text) && !source.scale && spelling == Spelling::Exact) break;
      if (contains(text, 'e')) append_real(Spelling::Rounded, text, value);
      text = value = without_exponent(value.empty() ? text : value);
      return is_plain_number(text) ? with_scale(without_idle_zeros(text), source.scale.value_or(0))
                                   : value;
    case TypeKind::Uuid:
      append_respelt(Spelling::Uuid, text, value);
      for (const size_t at : {20, 16, 12, 8}) value.insert(std::min(at, value.size()), "-");
      return value;
    case TypeKind::Time:
    case TypeKind::DateTime: return std::string(without_idle_zeros(text));
    case TypeKind::Instant:
      if (text.ends_with("+00:00")) text.remove_suffix(6);
      if (text.ends_with("+00") || text.ends_with("BC") || text.ends_with("infinity")) break;
      return std::string(without_idle_zeros(text)) + "+00";
    default: break;
  }
  return std::string(text);
}

void append_respelt(Spelling spelling, std::string_view text, std::string& out) {
  switch (spelling) {
    case Spelling::Exact: out += text; return;
    case Spelling::Padded: out += text.substr(0, text.find_last_not_of(' ') + 1); return;
    case Spelling::Truth:
      return append_real(Spelling::Double, text == "t" ? "1" : text == "f" ? "0" : text, out);
    case Spelling::Number: return append_number(text, out);
    case Spelling::Single:
    case Spelling::Double:
    case Spelling::Rounded: return append_real(spelling, text, out);
    case Spelling::Moment: return append_moment(text, out);
    case Spelling::Uuid:
      out += replace_all(to_lower(text.substr(text.starts_with("\\x") ? 2 : 0)), "-", "");
      return;
    case Spelling::Json:
      out += as_jsonb(text, JsonNumbers::Shortest).value_or(std::string(text));
      return;
    case Spelling::LabelSet: return append_label_set(text, out);
  }
}

}  // namespace synchpoint::apply
