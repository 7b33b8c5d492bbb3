#include "capture/engines/mariadb/binlog_numbers.hpp"

#include <fmt/format.h>
#include <array>
#include "common/base/timestamp.hpp"

namespace synchpoint::capture::binlog {
namespace {

constexpr int kFractionBits = 24;
constexpr int64_t kWhole = int64_t{1} << kFractionBits;
constexpr uint32_t kGroupDigits = 9;
constexpr std::array<size_t, kGroupDigits + 1> kBytesForDigits{0, 1, 1, 2, 2, 3, 3, 4, 4, 4};

// A fraction has a byte for every two digits. Returns those, and what makes microseconds of it.
std::pair<size_t, int64_t> fraction_form(uint32_t scale) {
  if (scale > 6) throw Failure("a time has {} digits after the point", scale);
  const size_t bytes = (scale + 1) / 2;
  return {bytes, bytes == 1 ? 10000 : bytes == 2 ? 100 : 1};
}

int64_t read_microseconds(ByteReader& bytes, uint32_t scale) {
  const auto [length, weight] = fraction_form(scale);
  return static_cast<int64_t>(bytes.big_endian(length)) * weight;
}

uint64_t magnitude(int64_t value) { return value < 0 ? 0 - static_cast<uint64_t>(value) : value; }

}  // namespace

// Groups of nine digits, with the short ones outermost. The first bit is set for a positive number;
// a negative one has all bits inverted.
void append_decimal(ByteReader& bytes, uint32_t digits, uint32_t scale, std::string& out) {
  if (scale > digits || digits == 0)
    throw Failure("a decimal has {} digits and a scale of {}", digits, scale);
  const bool negative = (ByteReader(bytes).integer<uint8_t>() & 0x80) == 0;
  std::string all;
  const auto append_group = [&](uint32_t count) {
    if (count == 0) return;
    const size_t length = kBytesForDigits.at(count);
    const uint64_t sign_bit = uint64_t{1} << (8 * length - 1);
    const uint64_t value =
        bytes.big_endian(length) ^ (all.empty() ? sign_bit : 0) ^ (negative ? 2 * sign_bit - 1 : 0);
    fmt::format_to(std::back_inserter(all), "{:0{}}", value, count);
  };
  const uint32_t whole = digits - scale;
  append_group(whole % kGroupDigits);
  for (uint32_t left = whole / kGroupDigits + scale / kGroupDigits; left > 0; --left)
    append_group(kGroupDigits);
  append_group(scale % kGroupDigits);

  const size_t first = std::min<size_t>(all.find_first_not_of('0'), whole);
  if (negative) out += '-';
  out.append(first == whole ? std::string_view("0")
                            : std::string_view(all).substr(first, whole - first));
  if (scale > 0) out.append(".").append(all, whole);
}

void append_date(ByteReader& bytes, std::string& out) {
  const uint64_t date = bytes.little_endian(3);
  fmt::format_to(std::back_inserter(out), "{:04}-{:02}-{:02}", date >> 9, date >> 5 & 15,
                 date & 31);
}

// With its fraction it is one biased number, so a negative time borrows from its seconds.
void append_time(ByteReader& bytes, uint32_t scale, std::string& out) {
  const auto [length, weight] = fraction_form(scale);
  const size_t bits = 8 * length;
  const int64_t value =
      static_cast<int64_t>(bytes.big_endian(3 + length)) - (int64_t{0x800000} << bits);
  const auto size = static_cast<int64_t>(magnitude(value));
  const int64_t packed = (size >> bits) * kWhole + (size & ((int64_t{1} << bits) - 1)) * weight;
  append_packed_time(value < 0 ? -packed : packed, out);
}

void append_datetime(ByteReader& bytes, uint32_t scale, std::string& out) {
  constexpr uint64_t kFields = (uint64_t{1} << 39) - 1;
  const uint64_t whole = (bytes.big_endian(5) & kFields) << kFractionBits;
  append_packed_datetime(static_cast<int64_t>(whole | read_microseconds(bytes, scale)), out);
}

void append_timestamp(ByteReader& bytes, uint32_t scale, std::string& out) {
  const std::chrono::seconds seconds(bytes.big_endian(4));
  const Timestamp time(seconds + std::chrono::microseconds(read_microseconds(bytes, scale)));
  out += time == Timestamp() ? "0000-00-00 00:00:00" : to_string(time);
}

void append_packed_time(int64_t packed, std::string& out) {
  const uint64_t clock = magnitude(packed) >> kFractionBits;
  fmt::format_to(std::back_inserter(out), "{}{:02}:{:02}:{:02}.{:06}", packed < 0 ? "-" : "",
                 clock >> 12, clock >> 6 & 63, clock & 63, magnitude(packed) % kWhole);
}

void append_packed_datetime(int64_t packed, std::string& out) {
  constexpr int kClockBits = kFractionBits + 17;
  const uint64_t date = magnitude(packed) >> kClockBits;
  const uint64_t months = date >> 5;
  fmt::format_to(std::back_inserter(out), "{:04}-{:02}-{:02} ", months / 13, months % 13,
                 date & 31);
  append_packed_time(static_cast<int64_t>(magnitude(packed) % (uint64_t{1} << kClockBits)), out);
}

}  // namespace synchpoint::capture::binlog
