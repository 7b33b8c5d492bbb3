#include "capture/engines/mariadb/binlog_json.hpp"

#include <fmt/format.h>
#include <openssl/evp.h>
#include <array>
#include <bit>
#include <charconv>
#include "capture/engines/mariadb/binlog_numbers.hpp"
#include "capture/engines/mariadb/binlog_table_map.hpp"

namespace synchpoint::capture::binlog {
namespace {

enum class Tag : uint8_t {
  SmallObject,
  LargeObject,
  SmallArray,
  LargeArray,
  Literal,
  Int16,
  Uint16,
  Int32,
  Uint32,
  Int64,
  Uint64,
  Double,
  String,
  Opaque = 15
};

[[noreturn]] void refuse() { throw Failure("a JSON value is malformed"); }

std::string_view from(std::string_view bytes, uint64_t offset) {
  if (offset > bytes.size()) refuse();
  return bytes.substr(offset);
}

// Its length comes first, seven bits to a byte.
std::string_view read_counted(ByteReader& bytes) {
  uint64_t length = 0;
  for (int shift = 0; shift < 35; shift += 7) {
    const auto next = bytes.integer<uint8_t>();
    length |= uint64_t{next & 0x7FU} << shift;
    if (next < 0x80) return bytes.bytes(length);
  }
  refuse();
}

void append_string(std::string_view text, std::string& out) {
  constexpr std::string_view kSpecial = "\"\\\b\f\n\r\t";
  constexpr std::string_view kEscaped = "\"\\bfnrt";
  out += '"';
  for (const char c : text) {
    if (const size_t at = kSpecial.find(c); at != std::string_view::npos) {
      out.append({'\\', kEscaped[at]});
    } else if (static_cast<uint8_t>(c) < 0x20) {
      out += fmt::format("\\u{:04x}", static_cast<int>(c));
    } else {
      out += c;
    }
  }
  out += '"';
}

// The shortest digits, with an exponent only where more than 14 zeros would stand beside them.
void append_double(double value, std::string& out) {
  constexpr int64_t kFar = 15;
  std::array<char, 400> buffer{};
  const auto print = [&](std::chars_format format) {
    return std::string(buffer.data(),
                       std::to_chars(buffer.begin(), buffer.end(), value, format).ptr);
  };
  const std::string scientific = print(std::chars_format::scientific);
  const size_t mark = scientific.find('e');
  if (mark == std::string::npos) refuse();
  const int64_t exponent = std::stoi(scientific.substr(mark + 1));
  const std::string fixed = print(std::chars_format::fixed);
  const bool has_point = fixed.find('.') != std::string::npos;
  if (exponent < -kFar || (exponent >= kFar && !has_point)) {
    out += fmt::format("{}e{}", scientific.substr(0, mark), exponent);
  } else {
    out += has_point ? fixed : fixed + ".0";
  }
}

void append_base64(std::string_view bytes, std::string& out) {
  constexpr size_t kBytesPerLine = 57;
  for (size_t at = 0; at < bytes.size(); at += kBytesPerLine) {
    const std::string_view part = bytes.substr(at, kBytesPerLine);
    std::array<unsigned char, 80> line{};
    const int length =
        EVP_EncodeBlock(line.data(), reinterpret_cast<const unsigned char*>(part.data()),
                        static_cast<int>(part.size()));
    if (at > 0) out += "\\n";
    out.append(line.begin(), line.begin() + length);
  }
}

// A value of one of SQL's own types.
void append_opaque(ByteReader bytes, std::string& out) {
  constexpr size_t kDateLength = 10;
  constexpr FieldType kPlainString{253};
  const auto type = static_cast<FieldType>(bytes.byte());
  ByteReader value(read_counted(bytes));
  if (type == FieldType::Decimal) {
    const auto digits = value.integer<uint8_t>();
    const auto scale = value.integer<uint8_t>();
    return append_decimal(value, digits, scale, out);
  }
  if (type == kPlainString) return append_string(value.rest(), out);
  out += '"';
  if (type == FieldType::OldTime) {
    append_packed_time(static_cast<int64_t>(value.little_endian(8)), out);
  } else if (type == FieldType::Date || type == FieldType::OldDateTime ||
             type == FieldType::OldTimestamp) {
    const size_t start = out.size();
    append_packed_datetime(static_cast<int64_t>(value.little_endian(8)), out);
    if (type == FieldType::Date) out.resize(start + kDateLength);
  } else {
    out += fmt::format("base64:type{}:", static_cast<int>(type));
    append_base64(value.rest(), out);
  }
  out += '"';
}

class Printer {
 public:
  // Offsets could make any number of entries share their bytes, so the text has a limit.
  Printer(std::string& out, size_t limit) : out_(out), limit_(limit) {}

  void print(Tag tag, std::string_view binary, int depth) {
    constexpr int kDeepest = 200;
    if (depth > kDeepest || out_.size() > limit_) refuse();
    ByteReader bytes(binary);
    switch (tag) {
      case Tag::SmallObject: return print_members(binary, 2, true, depth);
      case Tag::LargeObject: return print_members(binary, 4, true, depth);
      case Tag::SmallArray: return print_members(binary, 2, false, depth);
      case Tag::LargeArray: return print_members(binary, 4, false, depth);
      case Tag::Literal:
        return void(out_ += std::array{"null", "true", "false"}.at(bytes.integer<uint8_t>() % 3));
      case Tag::Int16: return print_number(static_cast<int16_t>(bytes.little_endian(2)));
      case Tag::Uint16: return print_number(bytes.little_endian(2));
      case Tag::Int32: return print_number(static_cast<int32_t>(bytes.little_endian(4)));
      case Tag::Uint32: return print_number(bytes.little_endian(4));
      case Tag::Int64: return print_number(static_cast<int64_t>(bytes.little_endian(8)));
      case Tag::Uint64: return print_number(bytes.little_endian(8));
      case Tag::Double: return append_double(std::bit_cast<double>(bytes.little_endian(8)), out_);
      case Tag::String: return append_string(read_counted(bytes), out_);
      case Tag::Opaque: return append_opaque(bytes, out_);
    }
    refuse();
  }

 private:
  void print_number(std::integral auto number) { out_ += std::to_string(number); }

  // Its count and size, an entry for each key, one for each value, and then what those point to. A
  // value that fits in its entry stands there.
  void print_members(std::string_view binary, size_t word, bool has_keys, int depth) {
    ByteReader values(binary);
    const uint64_t count = values.little_endian(word);
    values.bytes(word);
    ByteReader keys(values.bytes(has_keys ? count * (word + 2) : 0));
    out_ += has_keys ? '{' : '[';
    for (uint64_t member = 0; member < count; ++member) {
      if (member > 0) out_ += ", ";
      if (has_keys) {
        ByteReader key(from(binary, keys.little_endian(word)));
        append_string(key.bytes(keys.little_endian(2)), out_);
        out_ += ": ";
      }
      const auto tag = static_cast<Tag>(values.byte());
      const std::string_view entry = values.bytes(word);
      const bool is_inline = tag >= Tag::Literal && tag <= (word == 2 ? Tag::Uint16 : Tag::Uint32);
      print(tag, is_inline ? entry : from(binary, ByteReader(entry).little_endian(word)),
            depth + 1);
    }
    out_ += has_keys ? '}' : ']';
  }

  std::string& out_;
  size_t limit_;
};

}  // namespace

void append_json(std::string_view binary, std::string& out) {
  constexpr size_t kMostGrowth = 16;
  if (binary.empty()) return void(out += "null");
  Printer(out, out.size() + kMostGrowth * binary.size())
      .print(static_cast<Tag>(binary.front()), binary.substr(1), 0);
}

}  // namespace synchpoint::capture::binlog
