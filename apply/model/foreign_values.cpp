// The values of MariaDB and SQLite that PostgreSQL's types, and so the common text form, do not
// have.
#include <fmt/core.h>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include "apply/model/value_rule.hpp"
#include "common/db/tagged_value.hpp"

namespace synchpoint::apply {
namespace {

using Class = TaggedValue::Class;

constexpr const char* kCoerceRemedy =
    "To have such values mapped, subscribe the set again with --coerce-values";

bool is_date(TypeKind kind) {
  return kind == TypeKind::Date || kind == TypeKind::DateTime || kind == TypeKind::Instant;
}

// A date, alone or with a time and up to six digits after that.
bool has_form_of_date(std::string_view text, bool may_have_time) {
  constexpr std::string_view kForm = "0000-00-00 00:00:00.000000";
  constexpr size_t kDateLength = 10;
  constexpr size_t kWholeLength = 19;
  if (text.ends_with("+00")) text.remove_suffix(3);
  if (text.size() != kDateLength &&
      (!may_have_time || text.size() < kWholeLength || text.size() > kForm.size()))
    return false;
  const auto fits = [](char c, char form) {
    return form == '0' ? c >= '0' && c <= '9' : c == form;
  };
  return std::equal(text.begin(), text.end(), kForm.begin(), fits) && !text.ends_with('.') &&
         (text.size() == kDateLength ||
          (text.substr(11, 2) < "24" && text[14] < '6' && text[17] < '6'));
}

bool is_unreal_date(std::string_view text) {
  if (!has_form_of_date(text, true)) return false;
  const auto number = [text](size_t at, size_t digits) {
    return static_cast<int>(parse_integer(text.substr(at, digits)).value_or(0));
  };
  return number(0, 4) == 0 || !(std::chrono::year(number(0, 4)) / number(5, 2) / number(8, 2)).ok();
}

std::string spell_real(double value, TypeKind source) {
  if (std::isinf(value)) return value < 0 ? "-Infinity" : "Infinity";
  if (source != TypeKind::Decimal) {
    const std::string text = fmt::format("{}", value);
    return source == TypeKind::Text && parse_integer(text) ? text + ".0" : text;
  }
  std::array<char, 400> digits{};
  return {digits.data(),
          std::to_chars(digits.begin(), digits.end(), value, std::chars_format::fixed).ptr};
}

// Empty if the column has no place for its class.
std::optional<std::string> without_tag(const TaggedValue& tagged, const ValueRule::Foreign& rule) {
  const bool takes_text = rule.target == TypeKind::Text;
  const bool takes_reals =
      takes_text || rule.source == TypeKind::Float || rule.source == TypeKind::Decimal;
  if (tagged.storage == Class::Real && takes_reals) return spell_real(tagged.real(), rule.source);
  if (tagged.storage == Class::Integer && takes_reals && rule.source != TypeKind::Boolean)
    return std::string(tagged.payload);
  if (tagged.storage == Class::Text && takes_text) return tagged.bytes();
  // Text and bytes stand for each other, as they do in SQLite's own CAST.
  if (tagged.is_number() && rule.source == TypeKind::Text && rule.target == TypeKind::Binary) {
    std::string digits = "\\x";
    append_hex(tagged.storage == Class::Real ? spell_real(tagged.real(), rule.source)
                                             : std::string(tagged.payload),
               digits);
    return digits;
  }
  if (tagged.is_number()) return std::nullopt;
  if (rule.target == TypeKind::Binary) return "\\x" + to_lower(tagged.payload);
  if (takes_text && is_utf8(tagged.bytes())) return tagged.bytes();
  return std::nullopt;
}

}  // namespace

Field settle_foreign(const ValueRule& rule, std::string_view text, std::string& buffer) {
  const ValueRule::Foreign& foreign = rule.foreign.value();
  if (const auto tagged = foreign.keeps_tags ? std::nullopt : TaggedValue::of(text)) {
    if (auto plain = without_tag(*tagged, foreign)) text = buffer = std::move(*plain);
  } else if (rule.stores_text_as_bytes()) {
    append_hex(text, buffer = "\\x");
    text = buffer;
  }
  if (!foreign.coerces) return text;
  if (foreign.real_dates && foreign.has_infinity && is_unreal_date(text)) return "-infinity";
  if (!foreign.no_zero_byte || text.find('\0') == std::string_view::npos) return text;
  return buffer = replace_all(text, std::string_view("\0", 1), "\uFFFD");
}

std::optional<std::string> foreign_objection(const ValueRule& rule, std::string_view text) {
  const ValueRule::Foreign& foreign = rule.foreign.value();
  if (!foreign.keeps_tags && TaggedValue::of(text))
    return "it takes no value of that storage class";
  if (foreign.no_zero_byte && text.find('\0') != std::string_view::npos)
    return fmt::format("its text cannot have a zero byte. {}", kCoerceRemedy);
  if (foreign.real_dates && is_unreal_date(text))
    return foreign.has_infinity ? fmt::format("there is no such date. {}", kCoerceRemedy)
                                : "there is no such date";
  // A server would make something of many other texts, and drop what it has no place for.
  if (foreign.source == TypeKind::Text && is_date(foreign.target) &&
      !(foreign.coerces && text == "-infinity") &&
      !has_form_of_date(text, foreign.target != TypeKind::Date)) {
    return fmt::format("it takes text in the form 2030-01-31{}",
                       foreign.target == TypeKind::Date ? "" : " 23:59:59");
  }
  return std::nullopt;
}

}  // namespace synchpoint::apply
