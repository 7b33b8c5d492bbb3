#include "capture/engines/mariadb/binlog_table_map.hpp"

#include <span>

namespace synchpoint::capture::binlog {
namespace {

using Columns = std::vector<MapColumn*>;

// CHAR, ENUM and SET share a type. The first byte holds the real one, and the length's high bits.
void read_string_metadata(ByteReader& metadata, MapColumn& column) {
  const auto first = metadata.integer<uint8_t>();
  column.size = metadata.integer<uint8_t>() | ((first & 0x30U) ^ 0x30U) << 4;
  column.type = static_cast<FieldType>(first | 0x30);
}

// Returns false for a type that is not known, after which nothing more can be read.
bool read_metadata(ByteReader& metadata, MapColumn& column) {
  switch (column.type) {
    case FieldType::Tiny: column.size = 1; break;
    case FieldType::Short: column.size = 2; break;
    case FieldType::Int24: column.size = 3; break;
    case FieldType::Long: column.size = 4; break;
    case FieldType::LongLong: column.size = 8; break;
    case FieldType::Date:
    case FieldType::Year: break;
    case FieldType::Vector:
      column.type = FieldType::Blob;  // as which it is stored
      [[fallthrough]];
    case FieldType::Float:
    case FieldType::Double:
    case FieldType::Blob:
    case FieldType::CompressedBlob:

    case FieldType::Json:
    case FieldType::Geometry: column.size = metadata.integer<uint8_t>(); break;
    case FieldType::Timestamp:
    case FieldType::DateTime:
    case FieldType::Time: column.scale = metadata.integer<uint8_t>(); break;
    case FieldType::Varchar:
    case FieldType::CompressedVarchar:
      column.size = static_cast<uint32_t>(metadata.little_endian(2));
      break;
    case FieldType::Bit:
      column.size = metadata.integer<uint8_t>();
      column.size += 8U * metadata.integer<uint8_t>();
      break;
    case FieldType::Decimal:
      column.size = metadata.integer<uint8_t>();
      column.scale = metadata.integer<uint8_t>();
      break;
    case FieldType::String: read_string_metadata(metadata, column); break;
    default: return false;
  }
  return true;
}

Columns columns_of(TableMap& map, std::vector<FieldType> types) {
  Columns chosen;
  for (MapColumn& column : map.columns) {
    if (std::find(types.begin(), types.end(), column.type) != types.end())
      chosen.push_back(&column);
  }
  return chosen;
}

void read_signs(std::string_view bits, const Columns& numbers) {
  for (size_t at = 0; at < numbers.size() && at / 8 < bits.size(); ++at) {
    numbers[at]->is_unsigned = (static_cast<uint8_t>(bits[at / 8]) << at % 8 & 0x80) != 0;
  }
}

// The commonest one, and then the exceptions.
void read_default_collation(ByteReader bytes, const Columns& columns) {
  const auto usual = static_cast<int>(read_packed(bytes));
  for (MapColumn* column : columns) column->collation = usual;
  while (!bytes.rest().empty()) {
    const uint64_t index = read_packed(bytes);
    if (index >= columns.size()) throw Failure("a table map has a collation for no column");
    columns[index]->collation = static_cast<int>(read_packed(bytes));
  }
}

void read_collations(ByteReader bytes, const Columns& columns) {
  for (MapColumn* column : columns) column->collation = static_cast<int>(read_packed(bytes));
}

void read_labels(ByteReader bytes, const Columns& columns) {
  for (MapColumn* column : columns) {
    for (uint64_t left = read_packed(bytes); left > 0; --left)
      column->labels.emplace_back(bytes.bytes(read_packed(bytes)));
  }
}

void read_optional_metadata(ByteReader bytes, TableMap& map, bool is_mariadb) {
  using T = FieldType;
  enum : uint8_t {
    Signs = 1,
    DefaultCollation,
    Collations,
    Names,
    SetLabels,
    EnumLabels,
    DefaultLabelCollation = 10,
    LabelCollations
  };
  std::vector<T> string_types{T::String, T::Varchar, T::Blob, T::CompressedVarchar,
                              T::CompressedBlob};
  if (is_mariadb) string_types.push_back(T::Geometry);
  const Columns strings = columns_of(map, string_types);
  const Columns labelled = columns_of(map, {T::Enum, T::Set});
  while (!bytes.rest().empty()) {
    const auto field = bytes.integer<uint8_t>();
    ByteReader value(bytes.bytes(read_packed(bytes)));
    switch (field) {
      case Signs:
        read_signs(value.rest(), columns_of(map, {T::Tiny, T::Short, T::Int24, T::Long, T::LongLong,
                                                  T::Float, T::Double, T::Decimal, T::Year}));
        break;
      case DefaultCollation: read_default_collation(value, strings); break;
      case Collations: read_collations(value, strings); break;
      case Names:
        for (MapColumn& column : map.columns) column.name = value.bytes(read_packed(value));
        break;
      case SetLabels: read_labels(value, columns_of(map, {T::Set})); break;
      case EnumLabels: read_labels(value, columns_of(map, {T::Enum})); break;
      case DefaultLabelCollation: read_default_collation(value, labelled); break;
      case LabelCollations: read_collations(value, labelled); break;
      default: break;
    }
  }
}

}  // namespace

TableMap::TableMap(std::string_view body, bool is_mariadb) {
  ByteReader bytes(body);
  bytes.bytes(8);  // its number and flags
  for (std::string* part : {&name.schema, &name.table}) {
    *part = bytes.bytes(bytes.integer<uint8_t>());
    bytes.byte();
  }
  const std::string_view types = bytes.bytes(read_packed(bytes));
  ByteReader metadata(bytes.bytes(read_packed(bytes)));
  for (const char type : types) {
    if (read_metadata(metadata, columns.emplace_back(MapColumn{static_cast<FieldType>(type)})))
      continue;
    obstacle = fmt::format("its column {} has a type that Capture cannot decode (number {})",
                           columns.size(), static_cast<uint8_t>(type));
    return;
  }
  bytes.bytes((columns.size() + 7) / 8);  // which of them may be NULL
  read_optional_metadata(ByteReader(bytes.rest()), *this, is_mariadb);
}

uint64_t table_number(const Event& event) { return ByteReader(event.body).little_endian(6); }

}  // namespace synchpoint::capture::binlog
