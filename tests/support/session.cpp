#include "tests/support/session.hpp"

#include <array>
#include <charconv>

namespace harness {
namespace {

std::string enclose(std::string_view text, char mark) {
  std::string quoted(1, mark);
  for (const char c : text) quoted.append(c == mark ? 2 : 1, c);
  return quoted + mark;
}

}  // namespace

std::string to_text(const Row& row) {
  std::string text;
  for (const Value& value : row) text += (&value == row.data() ? "" : "|") + value.value_or("NULL");
  return text;
}

std::string to_text(const Rows& rows) {
  std::string text;
  for (const Row& row : rows) text += (&row == rows.data() ? "" : "\n") + to_text(row);
  return text;
}

std::string quote_name(std::string_view name) { return enclose(name, '"'); }

std::string quote_text(std::string_view text) { return enclose(text, '\''); }

std::string hex_text(std::string_view bytes) {
  // By pointers, since values run to megabytes and the tests are not optimised.
  const char* const digits = "0123456789abcdef";
  std::string text = "\\x";
  text.resize(2 + 2 * bytes.size());
  char* next = &text[2];
  for (const unsigned char byte : bytes) {
    *next++ = digits[byte / 16];
    *next++ = digits[byte % 16];
  }
  return text;
}

std::string shortest_text(double number) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr};
}

}  // namespace harness
