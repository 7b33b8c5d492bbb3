#include "apply/model/syntax.hpp"

#include <fmt/core.h>
#include <utf8.h>

#include <charconv>
#include <locale>

#include "apply/model/json_text.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint::apply {
namespace {

bool has_only(std::string_view text, std::string_view characters) {
  return text.find_first_not_of(characters) == std::string_view::npos;
}

bool is_whole_number(std::string_view text) {
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size();
}

bool is_year(std::string_view text) {
  const int64_t year = parse_integer(text).value_or(-1);
  return year == 0 || (year >= 1901 && year <= 2155);
}

bool is_clock(std::string_view text) {
  const Strings parts = split(text, ':');
  return parts.size() == 3 && parse_integer(parts[0]) && parts[1].size() == 2 &&
         is_whole_number(parts[1]) && is_plain_number(parts[2]) && parts[1] < "60" &&
         parts[2] < "60";
}

bool is_uuid(std::string_view text) {
  const bool has_hyphens =
      text.size() == 36 && text[8] == '-' && text[13] == '-' && text[18] == '-' && text[23] == '-';
  const std::string digits = has_hyphens ? replace_all(text, "-", "") : std::string(text);
  return digits.size() == 32 && has_only(digits, "0123456789abcdef");
}

bool are_labels(std::string_view text, Strings labels) {
  return text.empty() ||
         !any_of(split(text, ','), [&](auto& part) { return std::erase(labels, part) == 0; });
}

// Latin, Greek and Cyrillic, less the letters that some collations keep from their small ones.
bool is_common_capital(char32_t letter) {
  return (letter < U'ſ' && !contains(std::u32string_view(U"İŒŠŸŽ"), letter)) ||
         (letter >= U'Α' && letter <= U'Ω') || (letter >= U'Ѐ' && letter <= U'Я');
}

bool has_rare_capital(std::string_view text, bool only_ascii) {
  static const std::locale kUnicode("C.UTF-8");
  if (!is_utf8(text)) return true;
  for (const auto* next = text.begin(); next != text.end();) {
    const char32_t letter = utf8::unchecked::next(next);
    if (letter < 0x80 || (!only_ascii && is_common_capital(letter))) continue;
    const auto wide = static_cast<wchar_t>(letter);
    if (std::tolower(wide, kUnicode) != wide) return true;
  }
  return false;
}

}  // namespace

bool Syntax::has_synonyms() const {
  return kind == Kind::Number || kind == Kind::Clock || kind == Kind::LabelSet ||
         kind == Kind::Jsonb;
}

std::optional<std::string> Syntax::objection(std::string_view text) const {
  const auto unless = [](bool holds, const char* reason) {
    return holds ? std::nullopt : std::optional<std::string>(reason);
  };
  switch (kind) {
    case Kind::Any: break;
    case Kind::Truth: return unless(text == "0" || text == "1", "it takes only 0 and 1");
    case Kind::Number:
      return unless(is_plain_number(text) || text == "NaN" || text.ends_with("Infinity"),
                    "it takes only numbers");
    case Kind::Whole:
      return unless(is_whole_number(text), "it holds whole numbers from 0 to 18446744073709551615");
    case Kind::Year: return unless(is_year(text), "it holds the years 1901 to 2155, and 0");
    case Kind::Clock: return unless(is_clock(text), "it takes a time in the form 23:59:59");
    case Kind::Uuid:
      return unless(is_uuid(text) && (length == 0 || text.size() == length),
                    "it takes 32 hex digits in lower case");
    case Kind::AnyUuid: return unless(is_uuid(to_lower(text)), "it takes 32 hex digits");
    case Kind::Bits:
      if (!text.empty() && text.size() <= length && has_only(text, "01")) break;
      return fmt::format("it holds {}", count_of(static_cast<int64_t>(length), "bit"));
    case Kind::Bytes:
      if (text.size() == 2 + 2 * length) break;
      return fmt::format("it takes just {}", count_of(static_cast<int64_t>(length), "byte"));
    case Kind::Label: return unless(contains(labels, text), "that is none of its labels");
    case Kind::LabelSet: return unless(are_labels(text, labels), "it takes its labels, each once");
    case Kind::Json: return unless(is_json(text), "it takes only JSON");
    case Kind::Jsonb:
      return unless(as_jsonb(text, JsonNumbers::Exact).has_value(),
                    "it takes JSON that has no key twice, and no zero byte");
    case Kind::PrintedJsonb:
      return unless(as_jsonb(text, JsonNumbers::Exact) == text, "it would spell that JSON anew");
    case Kind::MysqlJson:
      return unless(as_jsonb(text, JsonNumbers::Doubles).has_value(),
                    "it takes JSON that has no key twice, and whose numbers fit a double");
    case Kind::AsciiCapitals:
    case Kind::CommonCapitals:
      return unless(!has_rare_capital(text, kind == Kind::AsciiCapitals),
                    "it might take that key for another");
  }
  return std::nullopt;
}

}  // namespace synchpoint::apply
