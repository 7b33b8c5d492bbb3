#include "common/base/text.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include <utf8.h>
#include <algorithm>
#include <boost/algorithm/hex.hpp>
#include <charconv>
#include <numeric>
#include <random>

namespace synchpoint {
namespace {

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

std::string shift_letters(std::string_view text, char from, char to) {
  std::string shifted(text);
  for (char& c : shifted) {
    if (c >= from && c <= from + ('z' - 'a')) c = static_cast<char>(c - from + to);
  }
  return shifted;
}

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

template <typename Number>
std::optional<Number> parse_whole(std::string_view text) {
  Number value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end) return std::nullopt;
  return value;
}

}  // namespace

std::string to_lower(std::string_view text) { return shift_letters(text, 'A', 'a'); }
std::string to_upper(std::string_view text) { return shift_letters(text, 'a', 'A'); }

std::string_view trim(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n";
  const size_t first = text.find_first_not_of(kBlanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kBlanks) - first + 1);
}

Strings split(std::string_view text, char separator) {
  Strings parts;
  while (!text.empty()) {
    const size_t end = std::min(text.find(separator), text.size());
    parts.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return parts;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string replaced;
  for (size_t at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    replaced.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return replaced.append(text);
}

std::string enquote(std::string_view text, char quote) {
  return quote + replace_all(text, std::string(1, quote), std::string(2, quote)) + quote;
}

bool is_utf8(std::string_view bytes) { return utf8::is_valid(bytes); }

// The library throws if the text ends within a character, which the blank prevents.
std::string as_utf8(std::string_view bytes) {
  std::string text = utf8::replace_invalid(std::string(bytes) + ' ');
  text.pop_back();
  return text;
}

size_t character_count(std::string_view text) {
  return text.size() - std::count_if(text.begin(), text.end(), continues_character);
}

std::string_view clip(std::string_view text, size_t bytes) {
  if (text.size() <= bytes) return text;
  while (bytes > 0 && continues_character(text[bytes])) --bytes;
  return text.substr(0, bytes);
}

std::optional<int64_t> parse_integer(std::string_view text) { return parse_whole<int64_t>(text); }
std::optional<float> parse_float(std::string_view text) { return parse_whole<float>(text); }
std::optional<double> parse_double(std::string_view text) { return parse_whole<double>(text); }

bool is_plain_number(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  return text.find_first_of("0123456789") == 0 &&
         text.find_first_not_of("0123456789.") == std::string_view::npos &&
         text.find('.') == text.rfind('.');
}

std::string show_value(std::optional<std::string_view> value) {
  constexpr size_t kShownBytes = 80;
  if (!value) return "NULL";
  return replace_all(clip(*value, kShownBytes), std::string_view("\0", 1), "\\0") +
         (value->size() > kShownBytes ? "..." : "");
}

void append_hex(std::string_view bytes, std::string& out) {
  boost::algorithm::hex_lower(bytes, std::back_inserter(out));
}

void append_unhexed(std::string_view digits, std::string& out) {
  const auto nibble = [](char c) { return c <= '9' ? c - '0' : (c | 0x20) - 'a' + 10; };
  out.reserve(out.size() + digits.size() / 2);
  for (size_t at = 0; at + 1 < digits.size(); at += 2)
    out += static_cast<char>(nibble(digits[at]) << 4 | nibble(digits[at + 1]));
}

uint64_t hash_bytes(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

std::string random_token() {
  std::random_device entropy;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", entropy(), entropy(), entropy(), entropy());
}

std::string suggestion(std::string_view word, const Strings& candidates) {
  const auto plain = [](std::string_view text) { return to_lower(replace_all(text, "\"", "")); };
  const std::string typed = plain(word);
  size_t best_distance = std::max<size_t>(2, typed.size() / 3) + 1;
  std::string best;
  for (const std::string& candidate : candidates) {
    const std::string whole = plain(candidate);
    const std::string last_part = whole.substr(whole.rfind('.') + 1);
    const size_t distance = std::min(edit_distance(typed, whole), edit_distance(typed, last_part));
    if (distance < best_distance) {
      best_distance = distance;
      best = candidate;
    }
  }
  return best.empty() ? "" : fmt::format(" Did you mean {}?", best);
}

std::string count_of(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string shell_word(std::string_view text) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:@,+";
  if (!text.empty() && text.find_first_not_of(kPlain) == std::string_view::npos)
    return std::string(text);
  return "'" + replace_all(text, "'", R"('\'')") + "'";
}

}  // namespace synchpoint
