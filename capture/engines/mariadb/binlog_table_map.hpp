#pragma once

#include <vector>
#include "common/base/table_name.hpp"
#include "common/engines/mariadb/binlog_event.hpp"

namespace synchpoint::capture::binlog {

enum class FieldType : uint8_t {
  Tiny = 1,
  Short = 2,
  Long = 3,
  Float = 4,
  Double = 5,
  OldTimestamp = 7,
  LongLong = 8,
  Int24 = 9,
  Date = 10,
  OldTime = 11,
  OldDateTime = 12,
  Year = 13,
  Varchar = 15,
  Bit = 16,
  Timestamp = 17,
  DateTime = 18,
  Time = 19,
  CompressedBlob = 140,
  CompressedVarchar = 141,
  Vector = 242,
  Json = 245,
  Decimal = 246,
  Enum = 247,
  Set = 248,
  Blob = 252,
  String = 254,
  Geometry = 255,
};

constexpr int kBinaryCollation = 63;

struct MapColumn {
  FieldType type{};
  // Strings and integers: bytes. Blobs, ENUM and SET: the bytes of the length or number that is
  // stored. BIT: bits. DECIMAL: digits.
  uint32_t size = 0;
  uint32_t scale = 0;  // of a decimal or a time
  // The rest is there only with binlog_row_metadata = FULL.
  std::string name;
  bool is_unsigned = false;
  int collation = 0;
  Strings labels;           // in the column's character set
  std::string comma = ",";  // likewise; the reader must put it right for the wide ones
};

// Describes a table's rows for the events that follow it.
struct TableMap {
  // The servers count columns differently in their metadata.
  TableMap(std::string_view body, bool is_mariadb);

  TableName name;
  std::vector<MapColumn> columns;
  std::optional<std::string> obstacle;  // why its rows cannot be decoded

  bool has_names() const { return !columns.empty() && !columns.front().name.empty(); }
};

// The number by which a table map, and the events of rows after it, name their table.
uint64_t table_number(const Event& event);

}  // namespace synchpoint::capture::binlog
