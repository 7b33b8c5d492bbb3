#include "apply/engines/clickhouse/row_binary.hpp"

#include <bit>
#include <boost/multiprecision/cpp_int.hpp>

#include "apply/model/array_text.hpp"
#include "common/base/error.hpp"

namespace synchpoint::apply::clickhouse {
namespace {

static_assert(std::endian::native == std::endian::little);

template <typename Value>
Value read(const std::optional<Value>& parsed, std::string_view text, const Type& type) {
  if (!parsed) throw Failure("ClickHouse's {} cannot hold {}", type.bare, show_value(text));
  return *parsed;
}

void append_length(size_t length, std::string& out) {
  for (; length >= 0x80; length >>= 7) out += static_cast<char>(length | 0x80);
  out += static_cast<char>(length);
}

// The number times ten to the scale, in two's complement. Digits beyond the scale are zeros.
template <typename Unsigned>
std::optional<Unsigned> scaled(std::string_view text, int64_t scale) {
  if (!is_plain_number(text)) return std::nullopt;
  const bool is_negative = text.starts_with('-');
  text.remove_prefix(is_negative ? 1 : 0);
  const size_t point = std::min(text.find('.'), text.size());
  Unsigned number = 0;
  for (size_t at = 0; at <= point + scale; ++at) {
    if (at != point)
      number = number * 10U + static_cast<unsigned>(at < text.size() ? text[at] - '0' : 0);
  }
  return is_negative ? ~number + 1U : number;
}

void append_decimal(std::string_view text, const Type& type, std::string& out) {
  if (type.bytes <= sizeof(uint64_t))
    return append_integer(read(scaled<uint64_t>(text, type.scale), text, type), type.bytes, out);
  auto number = read(scaled<boost::multiprecision::uint256_t>(text, type.scale), text, type);
  for (size_t done = 0; done < type.bytes; done += sizeof(uint64_t), number >>= 64)
    append_integer(static_cast<uint64_t>(number & UINT64_MAX), sizeof(uint64_t), out);
}

// Days since 1970, or for a moment its ticks. The text may lack its time, and may end with +00.
int64_t ticks_of(std::string_view text, const Type& type) {
  using namespace std::chrono;
  constexpr size_t kFraction = 20;
  const auto number = [&](size_t at, size_t digits) {
    return static_cast<int>(
        at >= text.size() && at > 8
            ? 0
            : read(parse_integer(text.substr(std::min(at, text.size()), digits)), text, type));
  };
  if (text.ends_with("+00")) text.remove_suffix(3);
  const sys_days day(year(number(0, 4)) / number(5, 2) / number(8, 2));
  if (type.kind == Type::Kind::Date) return day.time_since_epoch().count();
  int64_t ticks = (day.time_since_epoch() + hours(number(11, 2)) + minutes(number(14, 2)) +
                   seconds(number(17, 2)))
                      .count();
  for (size_t at = kFraction; at < kFraction + type.scale; ++at)
    ticks = ticks * 10 + (at < text.size() ? text[at] - '0' : 0);
  return ticks;
}

// Two numbers of 64 bits.
void append_uuid(std::string_view text, std::string& out) {
  append_unhexed(replace_all(text, "-", ""), out);
  std::reverse(out.end() - 16, out.end() - 8);
  std::reverse(out.end() - 8, out.end());
}

}  // namespace

void append_integer(uint64_t number, size_t bytes, std::string& out) {
  out.append(reinterpret_cast<const char*>(&number), bytes);
}

void append_value(std::string_view value, const Type& type, std::string& out) {
  switch (type.kind) {
    case Type::Kind::Bool: out += static_cast<char>(value == "t" || value == "1"); return;
    case Type::Kind::Integer:
      // An element of an array is not converted.
      if (value == "t" || value == "f") value = value == "t" ? "1" : "0";
      return append_integer(read(parse_integer(value), value, type), type.bytes, out);
    case Type::Kind::Float:
      return append_integer(type.bytes == sizeof(float)
                                ? std::bit_cast<uint32_t>(read(parse_float(value), value, type))
                                : std::bit_cast<uint64_t>(read(parse_double(value), value, type)),
                            type.bytes, out);
    case Type::Kind::Decimal: return append_decimal(value, type, out);
    case Type::Kind::String:
      append_length(value.size(), out);
      out += value;
      return;
    case Type::Kind::Uuid: return append_uuid(value, out);
    case Type::Kind::Date:
    case Type::Kind::Moment: return append_integer(ticks_of(value, type), type.bytes, out);
    case Type::Kind::Array: {
      const ArrayElements elements = read(array_elements(value), value, type);
      append_length(elements.size(), out);
      for (const auto& element : elements) append_field(element, *type.element, out);
      return;
    }
    case Type::Kind::Unknown: throw Failure("cannot write ClickHouse's type {}", type.bare);
  }
}

void append_field(Field value, const Type& type, std::string& out) {
  if (type.is_nullable) out += value ? '\0' : type.kind == Type::Kind::Array ? '\xFF' : '\1';
  if (value) return append_value(*value, type, out);
  if (!type.is_nullable) out.append(type.bytes, '\0');
}

}  // namespace synchpoint::apply::clickhouse
