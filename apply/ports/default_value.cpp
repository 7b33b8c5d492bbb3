#include "apply/ports/default_value.hpp"

#include <fmt/core.h>

#include <charconv>

#include "apply/ports/schema.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint::apply {
namespace {

using Kind = DefaultValue::Kind;

bool is_number(std::string_view text) {
  double number = 0;
  const char* end = text.data() + text.size();
  return !text.empty() && text.find_first_not_of("0123456789+-.eE") == std::string_view::npos &&
         std::from_chars(text.data(), end, number).ptr == end;
}

std::string_view without_parentheses(std::string_view sql) {
  const std::vector<Token> tokens = tokenize(sql);
  std::string_view bare = sql;
  for (Tokens rest = tokens;
       rest.size() > 2 && rest.front().is("(") && after_group(rest, 0) == rest.size();) {
    bare = trim(sql.substr(rest.front().end, rest.back().begin - rest.front().end));
    rest = rest.subspan(1, rest.size() - 2);
  }
  return bare;
}

std::string as_known(std::string_view sql) {
  std::string text = replace_all(to_lower(sql), " ", "");
  const size_t open = text.find_last_not_of("0123456)");
  if (open != std::string::npos && text[open] == '(') text.resize(open);
  return text;
}

// A column takes from the clock what its type can hold.
DefaultValue fitted_to(DefaultValue value, const ColumnType& type) {
  if (value.kind != Kind::Now) return value;
  if (type.kind == TypeKind::Date) value.kind = Kind::Today;
  if (type.kind == TypeKind::Time) value.kind = Kind::TimeOfDay;
  if (type.kind == TypeKind::Instant) value.zone = DefaultValue::Zone::Stated;
  return value;
}

DefaultValue recognise(std::string_view sql, const ColumnType& type, const KnownDefaults& known) {
  const std::vector<Token> tokens = tokenize(sql);
  const std::string words = as_known(sql);
  if (sql.starts_with('+')) sql.remove_prefix(1);
  if (is_number(sql)) return {.kind = Kind::Number, .value = std::string(sql)};
  if (words == "true" || words == "false")
    return {.kind = Kind::Number, .value = words == "true" ? "1" : "0"};
  if (tokens.size() == 1 && sql.starts_with('\'')) return literal_default(tokens[0].text, type);
  if (tokens.size() == 2 && words.starts_with("x'"))
    return {.kind = Kind::Bytes, .value = to_lower(tokens[1].text)};
  const auto found = known.find(words);
  return found == known.end() ? DefaultValue() : fitted_to(found->second, type);
}

}  // namespace

std::optional<DefaultValue> read_default(std::string_view sql, const ColumnType& type,
                                         const KnownDefaults& known) {
  const std::string_view bare = without_parentheses(trim(sql));
  if (to_lower(bare) == "null") return std::nullopt;
  DefaultValue value = recognise(bare, type, known);
  value.sql = bare;
  return value;
}

DefaultValue literal_default(const std::string& value, const ColumnType& type) {
  DefaultValue literal{.kind = Kind::Text, .value = value, .sql = enquote(value, '\'')};
  const bool for_numbers = type.kind == TypeKind::Integer || type.kind == TypeKind::Decimal ||
                           type.kind == TypeKind::Float;
  if (for_numbers && is_number(value)) literal.kind = Kind::Number;
  if (type.kind == TypeKind::Instant && contains(value, ':') && !value.ends_with("BC")) {
    literal.kind = Kind::Instant;
    literal.value = value.substr(0, value.find('+'));
  }
  return literal;
}

bool is_zero_date(const DefaultValue& value, const ColumnType& type) {
  const bool has_date = type.kind == TypeKind::Date || type.kind == TypeKind::DateTime ||
                        type.kind == TypeKind::Instant;
  return has_date && (value.value.starts_with("0000-") || value.value.find("-00") < 8);
}

std::string to_hex(std::string_view bytes) {
  return join(bytes, "",
              [](char byte) { return fmt::format("{:02x}", static_cast<uint8_t>(byte)); });
}

}  // namespace synchpoint::apply
