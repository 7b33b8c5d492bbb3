#include "common/db/copy_format.hpp"

#include <algorithm>
#include <utility>

#include "common/base/byte_reader.hpp"

namespace synchpoint::postgresql {
namespace {

// COPY writes the characters of the first as a backslash and the letter of the second.
constexpr std::string_view kEscaped = "\\\t\n\r\b\f\v";
constexpr std::string_view kLetters = "\\tnrbfv";

constexpr auto kNeedsEscape = [](char c) { return c == '\\' || (c >= '\b' && c <= '\r'); };

// Without a branch, so that the compiler can look at many bytes at once.
bool is_plain(std::string_view text) {
  constexpr size_t kStride = 16;
  uint8_t found = 0;
  for (; text.size() >= kStride; text.remove_prefix(kStride)) {
    for (size_t at = 0; at < kStride; ++at) {
      found |= static_cast<uint8_t>(text[at] == '\\');
      found |= static_cast<uint8_t>(static_cast<uint8_t>(text[at] - '\b') <= '\r' - '\b');
    }
  }
  return found == 0 && std::none_of(text.begin(), text.end(), kNeedsEscape);
}

void append_escaped(std::string_view text, std::string& out) {
  while (true) {
    const size_t plain = std::find_if(text.begin(), text.end(), kNeedsEscape) - text.begin();
    out.append(text.data(), plain);
    if (plain == text.size()) return;
    out += '\\';
    out += kLetters[kEscaped.find(text[plain])];
    text.remove_prefix(plain + 1);
  }
}

void append_plain_line(Row row, size_t width, size_t bytes, std::string& lines) {
  const size_t start = lines.size();
  lines.resize(start + bytes + width * 3);
  char* out = &lines[start];
  for (size_t column = 0; column < width; ++column) {
    const std::string_view text = row[column].value_or("\\N");
    out = std::copy(text.begin(), text.end(), out);
    *out++ = '\t';
  }
  out[-1] = '\n';
  lines.resize(out - lines.data());
}

void append_unescaped(std::string_view text, std::string& out) {
  for (size_t at = text.find('\\'); at != std::string_view::npos && at + 1 < text.size();
       at = text.find('\\')) {
    const size_t letter = kLetters.find(text[at + 1]);
    out.append(text.data(), at);
    // Only ClickHouse sends a zero byte.
    out += letter != std::string_view::npos ? kEscaped[letter]
           : text[at + 1] == '0'            ? '\0'
                                            : text[at + 1];
    text.remove_prefix(at + 2);
  }
  out += text;
}

}  // namespace

void encode_copy_line(Row row, size_t width, std::string& lines) {
  if (const std::string_view all = row.bytes(width); is_plain(all)) {
    return append_plain_line(row, width, all.size(), lines);
  }
  for (size_t column = 0; column < width; ++column) {
    if (const Field field = row[column]) {
      append_escaped(*field, lines);
    } else {
      lines += "\\N";
    }
    lines += column + 1 < width ? '\t' : '\n';
  }
}

void decode_copy_line(std::string_view line, RowBatch& batch) {
  for (size_t column = 0; column < batch.width(); ++column) {
    const size_t end = line.find(column + 1 < batch.width() ? '\t' : '\n');
    if (end == std::string_view::npos) throw Failure("the server sent a row that is cut short");
    const std::string_view field = line.substr(0, end);
    const bool null = field == "\\N";
    if (!null) append_unescaped(field, batch.buffer());
    batch.end_field(null);
    line.remove_prefix(end + 1);
  }
}

void decode_copy_binary(std::string_view message, RowBatch& batch) {
  ByteReader reader(message);
  if (message.starts_with("PGCOPY")) reader.bytes(kBinaryHeader.size());
  const auto fields = reader.integer<int16_t>();
  if (fields == -1) return;  // the end of the data
  if (std::cmp_not_equal(fields, batch.width()))
    throw Failure("the server sent a row of the wrong width");
  for (size_t column = 0; column < batch.width(); ++column) {
    const auto length = reader.integer<int32_t>();
    batch.add(length < 0 ? Field() : reader.bytes(length));
  }
}

void pack_copy_binary(std::string_view message, RowBatch& batch) {
  if (message.starts_with(kBinaryHeader)) message.remove_prefix(kBinaryHeader.size());
  if (message != kBinaryTrailer) batch.add(message);
}

}  // namespace synchpoint::postgresql
