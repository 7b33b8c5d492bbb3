// The format of the binary log's events, which MariaDB and MySQL share for the most part. Whatever
// is malformed makes these functions throw Failure.
#pragma once

#include <optional>
#include <string>
#include "common/base/byte_reader.hpp"

namespace synchpoint::capture::binlog {

enum class EventType : uint8_t {
  Query = 2,
  Stop = 3,
  Rotate = 4,
  IntVariable = 5,
  AppendBlock = 9,
  DeleteFile = 11,
  RandomSeed = 13,
  UserVariable = 14,
  FormatDescription = 15,
  Xid = 16,
  BeginLoad = 17,
  ExecuteLoad = 18,
  TableMap = 19,
  WriteRowsV1 = 23,
  UpdateRowsV1 = 24,
  DeleteRowsV1 = 25,
  Incident = 26,
  Heartbeat = 27,
  Ignorable = 28,
  RowsQuery = 29,
  WriteRows = 30,
  UpdateRows = 31,
  DeleteRows = 32,
  MysqlGtid = 33,
  AnonymousGtid = 34,
  PreviousGtids = 35,
  TransactionContext = 36,
  ViewChange = 37,
  XaPrepare = 38,
  PartialUpdateRows = 39,
  Payload = 40,
  HeartbeatV2 = 41,
  TaggedGtid = 42,
  AnnotateRows = 160,
  Checkpoint = 161,
  MariadbGtid = 162,
  GtidList = 163,
  StartEncryption = 164,
  CompressedQuery = 165,
  CompressedWriteRowsV1 = 166,
  CompressedUpdateRowsV1 = 167,
  CompressedDeleteRowsV1 = 168,
  CompressedWriteRows = 169,
  CompressedUpdateRows = 170,
  CompressedDeleteRows = 171,
};

constexpr size_t kHeaderBytes = 19;

struct Event {
  // From all its bytes but the checksum, which it goes on pointing to.
  explicit Event(std::string_view bytes);

  uint32_t seconds = 0;  // since 1970
  EventType type{};
  uint32_t end = 0;  // in its file, without the high bits; 0 if it has no place there
  uint32_t server_id = 0;
  uint16_t flags = 0;
  std::string_view body;

  // Whether it tells nothing of rows or transactions.
  bool is_incidental() const;
  bool is_query() const;
  bool has_rows() const;
};

// An integer whose first byte tells its length.
uint64_t read_packed(ByteReader& bytes);

struct Query {
  explicit Query(const Event& event);

  std::string database;  // the session's own
  std::string text;
  uint64_t sql_mode = 0;
  int collation = 0;  // that of the text's character set

  bool has_ansi_quotes() const { return (sql_mode >> 2 & 1) != 0; }
  bool has_backslash_escapes() const { return (sql_mode >> 20 & 1) == 0; }
  bool is_strict() const { return (sql_mode >> 21 & 3) != 0; }
};

}  // namespace synchpoint::capture::binlog
