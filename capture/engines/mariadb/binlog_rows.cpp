#include "capture/engines/mariadb/binlog_rows.hpp"

#include <fmt/format.h>
#include <bit>
#include "capture/engines/mariadb/binlog_json.hpp"
#include "capture/engines/mariadb/binlog_numbers.hpp"
#include "common/engines/mariadb/binlog_compression.hpp"

namespace synchpoint::capture::binlog {
namespace {

bool is_set(std::string_view bits, size_t index) {
  return (static_cast<uint8_t>(bits[index / 8]) >> index % 8 & 1) != 0;
}

// Each family of events has its three in this order.
Operation operation_of(EventType type) {
  if (type == EventType::PartialUpdateRows) return Operation::Update;
  const EventType first = type >= EventType::CompressedWriteRowsV1
                              ? EventType::CompressedWriteRowsV1
                          : type >= EventType::WriteRows ? EventType::WriteRows
                                                         : EventType::WriteRowsV1;
  return std::array{Operation::Insert, Operation::Update, Operation::Delete}.at(
      (static_cast<size_t>(type) - static_cast<size_t>(first)) % 3);
}

bool has_extra_header(EventType type) {
  return (type >= EventType::WriteRows && type < EventType::CompressedWriteRowsV1) ||
         type >= EventType::CompressedWriteRows;
}

void append_integer(ByteReader& bytes, const MapColumn& column, std::string& out) {
  const uint64_t value = bytes.little_endian(column.size);
  const uint32_t unused_bits = 64 - 8 * column.size;
  const fmt::format_int text =
      column.is_unsigned
          ? fmt::format_int(value)
          : fmt::format_int(static_cast<int64_t>(value << unused_bits) >> unused_bits);
  out.append(text.data(), text.size());
}

// Number 0 is the empty string, which a session that is not strict stores for an unknown label.
void append_labels(ByteReader& bytes, const MapColumn& column, std::string& out) {
  uint64_t number = bytes.little_endian(column.size);
  const auto label = [&column](uint64_t index) -> const std::string& {
    if (index >= column.labels.size()) throw Failure("a value has no label");
    return column.labels[index];
  };
  if (column.type == FieldType::Enum) {
    if (number > 0) out += label(number - 1);
    return;
  }
  for (; number != 0; number &= number - 1) {
    if (!out.empty()) out += column.comma;
    out += label(std::countr_zero(number));
  }
}

std::string_view read_string(ByteReader& bytes, const MapColumn& column) {
  const bool is_blob = column.type != FieldType::String && column.type != FieldType::Varchar &&
                       column.type != FieldType::CompressedVarchar;
  return bytes.bytes(bytes.little_endian(is_blob ? column.size : column.size > 255 ? 2 : 1));
}

// `text` is empty, and holds the value if the event does not.
std::string_view read_value(ByteReader& bytes, const MapColumn& column, std::string& text) {
  constexpr uint64_t kFirstYear = 1900;
  const auto out = std::back_inserter(text);
  switch (column.type) {
    case FieldType::Tiny:
    case FieldType::Short:
    case FieldType::Int24:
    case FieldType::Long:
    case FieldType::LongLong: append_integer(bytes, column, text); break;
    case FieldType::Year: {
      const uint64_t years = bytes.little_endian(1);
      fmt::format_to(out, "{}", years == 0 ? 0 : kFirstYear + years);
      break;
    }
    // As a double, so that the server's reading of it needs no rounding.
    case FieldType::Float:
      fmt::format_to(out, "{}",
                     double{std::bit_cast<float>(static_cast<uint32_t>(bytes.little_endian(4)))});
      break;
    case FieldType::Double:
      fmt::format_to(out, "{}", std::bit_cast<double>(bytes.little_endian(8)));
      break;
    case FieldType::Decimal: append_decimal(bytes, column.size, column.scale, text); break;
    case FieldType::Date: append_date(bytes, text); break;
    case FieldType::Time: append_time(bytes, column.scale, text); break;
    case FieldType::DateTime: append_datetime(bytes, column.scale, text); break;
    case FieldType::Timestamp: append_timestamp(bytes, column.scale, text); break;
    case FieldType::Bit: return bytes.bytes((column.size + 7) / 8);
    case FieldType::Enum:
    case FieldType::Set: append_labels(bytes, column, text); break;
    case FieldType::Json: append_json(read_string(bytes, column), text); break;
    case FieldType::CompressedBlob:
    case FieldType::CompressedVarchar:
      if (const std::string_view stored = read_string(bytes, column); !stored.empty())
        text = inflate(stored);
      break;
    case FieldType::String:
      if (column.collation != kBinaryCollation) return read_string(bytes, column);
      text = read_string(bytes, column);
      text.resize(column.size);  // the log leaves out trailing zero bytes
      break;
    default: return read_string(bytes, column);
  }
  return text;
}

}  // namespace

Rows::Rows(const Event& event, const TableMap& map)
    : map_(map),
      bytes_(event.body),
      operation_(operation_of(event.type)),
      has_json_differences_(event.type == EventType::PartialUpdateRows) {
  constexpr uint64_t kNoForeignKeyChecks = 2;
  bytes_.bytes(6);                        // the table's number
  constexpr uint16_t kLogsCascades = 16;  // as MySQL does from 9.6 on
  may_hide_cascades_ = (bytes_.little_endian(2) & (kNoForeignKeyChecks | kLogsCascades)) == 0;
  if (map.obstacle) return;
  if (has_extra_header(event.type)) bytes_.bytes(bytes_.little_endian(2) - 2);
  if (read_packed(bytes_) != map.columns.size())
    throw Failure("an event has other columns than its table map");
  if (operation_ != Operation::Insert) prepare(before_);
  if (operation_ != Operation::Delete) prepare(after_);
  if (event.type < EventType::CompressedWriteRowsV1) return;
  inflated_ = inflate(bytes_.rest());
  bytes_ = ByteReader(inflated_);
}

void Rows::prepare(Image& image) {
  const size_t width = map_.columns.size();
  image.present = bytes_.bytes((width + 7) / 8);
  image.values.resize(width);
  image.texts.resize(width);
  for (size_t index = 0; index < width; ++index) {
    image.values[index].omitted = !is_set(image.present, index);
    is_whole_ = is_whole_ && !image.values[index].omitted;
  }
}

// A bit for each column that is present tells whether it is NULL.
void Rows::read(Image& image) {
  const auto present = std::count_if(image.values.begin(), image.values.end(),
                                     [](const LogValue& value) { return !value.omitted; });
  const std::string_view nulls = bytes_.bytes((present + 7) / 8);
  size_t next_null = 0;
  for (size_t index = 0; index < image.values.size(); ++index) {
    LogValue& value = image.values[index];
    value.field.reset();
    if (value.omitted || is_set(nulls, next_null++)) continue;
    image.texts[index].clear();
    value.field = read_value(bytes_, map_.columns[index], image.texts[index]);
  }
}

bool Rows::next() {
  const size_t left = bytes_.rest().size();
  if (left == 0 || map_.obstacle || has_json_differences_) return false;
  read(before_);
  read(after_);
  if (bytes_.rest().size() == left) throw Failure("an event has rows without columns");
  return true;
}

}  // namespace synchpoint::capture::binlog
