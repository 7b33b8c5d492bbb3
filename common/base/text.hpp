#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace synchpoint {

using Strings = std::vector<std::string>;

// Letter case is ASCII's alone, as in SQL's unquoted names.
std::string to_lower(std::string_view text);
std::string to_upper(std::string_view text);
std::string_view trim(std::string_view text);
Strings split(std::string_view text, char separator);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
// Puts `quote` around the text and doubles it within.
std::string enquote(std::string_view text, char quote);

bool is_utf8(std::string_view bytes);
// With U+FFFD in place of whatever is no UTF-8.
std::string as_utf8(std::string_view bytes);
// Of UTF-8, as is the next.
size_t character_count(std::string_view text);
// The longest prefix of whole characters that fits in `bytes`.
std::string_view clip(std::string_view text, size_t bytes);

// Empty unless all of the text is one number that the type can hold.
std::optional<int64_t> parse_integer(std::string_view text);
std::optional<float> parse_float(std::string_view text);
std::optional<double> parse_double(std::string_view text);
// Digits, with perhaps a minus before them and one point among them.
bool is_plain_number(std::string_view text);
// Two lower-case digits for each byte; and the bytes of such digits, in either case.
void append_hex(std::string_view bytes, std::string& out);
void append_unhexed(std::string_view digits, std::string& out);
uint64_t hash_bytes(std::string_view bytes);
std::string random_token();

// " Did you mean X?" for the candidate nearest to a mistyped word, or "" if none is near.
std::string suggestion(std::string_view word, const Strings& candidates);
// A value for a message: cut short if it is long.
std::string show_value(std::optional<std::string_view> value);

// "1 table", "2 tables".
std::string count_of(int64_t count, std::string_view noun);

template <typename Range, typename Spell = std::identity>
std::string join(const Range& items, std::string_view separator, const Spell& spell = {}) {
  std::string joined;
  std::string_view before;
  for (const auto& item : items) {
    joined += before;
    joined += std::invoke(spell, item);
    before = separator;
  }
  return joined;
}

// The text as one word of a shell command that a message names: in quotes only if it needs them.
std::string shell_word(std::string_view text);

}  // namespace synchpoint
