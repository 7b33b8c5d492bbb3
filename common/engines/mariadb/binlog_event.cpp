#include "common/engines/mariadb/binlog_event.hpp"

#include "common/engines/mariadb/binlog_compression.hpp"

namespace synchpoint::capture::binlog {
namespace {

// The settings come in a fixed order, and only these stand before the character set.
void read_settings(ByteReader settings, Query& query) {
  enum : uint8_t { Flags = 0, SqlMode = 1, AutoIncrement = 3, Charset = 4, Catalog = 6 };
  while (!settings.rest().empty()) {
    const auto code = settings.integer<uint8_t>();
    if (code == SqlMode) {
      query.sql_mode = settings.little_endian(8);
    } else if (code == Flags || code == AutoIncrement || code == Catalog) {
      settings.bytes(code == Catalog ? settings.integer<uint8_t>() : 4);
    } else {
      if (code == Charset) query.collation = static_cast<int>(settings.little_endian(2));
      return;
    }
  }
}

bool is_between(EventType type, EventType first, EventType last) {
  return type >= first && type <= last;
}

}  // namespace

Event::Event(std::string_view bytes) {
  ByteReader header(bytes);
  seconds = static_cast<uint32_t>(header.little_endian(4));
  type = static_cast<EventType>(header.byte());
  server_id = static_cast<uint32_t>(header.little_endian(4));
  header.bytes(4);  // the length
  end = static_cast<uint32_t>(header.little_endian(4));
  flags = static_cast<uint16_t>(header.little_endian(2));
  body = header.rest();
}

bool Event::is_incidental() const {
  constexpr uint16_t kMayBeIgnored = 0x80;
  switch (type) {
    case EventType::Stop:
    case EventType::Rotate:
    case EventType::IntVariable:
    case EventType::AppendBlock:
    case EventType::DeleteFile:
    case EventType::RandomSeed:
    case EventType::UserVariable:
    case EventType::FormatDescription:
    case EventType::BeginLoad:
    case EventType::Ignorable:
    case EventType::RowsQuery:
    case EventType::PreviousGtids:
    case EventType::TransactionContext:
    case EventType::ViewChange:
    case EventType::AnnotateRows:
    case EventType::Checkpoint:
    case EventType::GtidList:
    case EventType::StartEncryption: return true;
    default: return (flags & kMayBeIgnored) != 0;
  }
}

bool Event::is_query() const {
  return type == EventType::Query || type == EventType::CompressedQuery ||
         type == EventType::ExecuteLoad;
}

bool Event::has_rows() const {
  return is_between(type, EventType::WriteRowsV1, EventType::DeleteRowsV1) ||
         is_between(type, EventType::WriteRows, EventType::DeleteRows) ||
         type == EventType::PartialUpdateRows ||
         is_between(type, EventType::CompressedWriteRowsV1, EventType::CompressedDeleteRows);
}

uint64_t read_packed(ByteReader& bytes) {
  const auto first = bytes.integer<uint8_t>();
  return first < 252 ? first : bytes.little_endian(first == 252 ? 2 : first == 253 ? 3 : 8);
}

Query::Query(const Event& event) {
  constexpr size_t kLoadHeaderBytes = 13;
  ByteReader bytes(event.body);
  bytes.bytes(8);  // the thread, and the time that it took
  const auto database_length = bytes.integer<uint8_t>();
  bytes.bytes(2);  // the error
  const uint64_t settings_length = bytes.little_endian(2);
  if (event.type == EventType::ExecuteLoad) bytes.bytes(kLoadHeaderBytes);
  read_settings(ByteReader(bytes.bytes(settings_length)), *this);
  database = bytes.bytes(database_length);
  bytes.byte();
  text =
      event.type == EventType::CompressedQuery ? inflate(bytes.rest()) : std::string(bytes.rest());
}

}  // namespace synchpoint::capture::binlog
