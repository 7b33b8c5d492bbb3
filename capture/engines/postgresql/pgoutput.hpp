#pragma once

#include <unordered_map>

#include "capture/log/log_reader.hpp"
#include "common/base/byte_reader.hpp"

namespace synchpoint::capture {

// PostgreSQL counts microseconds from the year 2000.
constexpr Timestamp kPostgresqlEpoch{std::chrono::seconds(946684800)};

// Decodes the messages of pgoutput's protocol 1. Whatever is malformed or unknown throws Failure.
class PgoutputParser {
 public:
  // Transactions that committed before `start` are passed over. `recent_xid` is any transaction id
  // of these days in 64 bits, by which the log's 32 are widened.
  PgoutputParser(LogPosition start, int64_t recent_xid)
      : position_(start), recent_xid_(recent_xid) {}

  void parse(std::string_view message, LogListener& listener);
  // Notes that the server has sent all before `position`. Ignored within a transaction.
  void advance(LogPosition position);
  LogPosition position() const { return position_; }
  // The place and time of the last commit that was passed on, as its first message has them. Empty
  // if there has been none.
  const std::string& last_commit() const { return last_commit_; }

 private:
  enum class State { Between, Passing, Skipping };

  void parse_begin(ByteReader& reader, LogListener& listener);
  void parse_commit(ByteReader& reader, LogListener& listener);
  void parse_relation(ByteReader& reader, LogListener& listener);
  void parse_change(Operation operation, ByteReader& reader, LogListener& listener);
  void parse_truncate(ByteReader& reader, LogListener& listener) const;
  void parse_message(ByteReader& reader, LogListener& listener) const;
  void expect_transaction(bool expected) const;

  LogPosition position_;
  int64_t recent_xid_;
  State state_ = State::Between;
  std::string begun_;
  std::string last_commit_;
  std::unordered_map<int64_t, size_t> widths_;
  std::vector<LogValue> before_;
  std::vector<LogValue> after_;
};

}  // namespace synchpoint::capture
