#include "capture/engines/postgresql/pgoutput.hpp"

#include <algorithm>

#include "common/base/ranges.hpp"
#include "common/base/text.hpp"
#include "common/engines/postgresql/catalog.hpp"
#include "common/engines/postgresql/slot.hpp"

namespace synchpoint::capture {
namespace {

[[noreturn]] void not_understood(std::string_view what, char code) {
  throw Failure("the log holds {} that is not understood (code {})", what, static_cast<int>(code));
}

void parse_tuple(ByteReader& reader, size_t width, std::vector<LogValue>& values) {
  if (reader.integer<uint16_t>() != width) throw Failure("the log holds a row of the wrong width");
  values.resize(width);
  for (LogValue& value : values) {
    const char kind = reader.byte();
    if (kind == 't') {
      value = {reader.bytes(reader.integer<uint32_t>())};
    } else if (kind == 'n' || kind == 'u') {
      value = {std::nullopt, kind == 'u'};
    } else {
      not_understood("a value", kind);
    }
  }
}

}  // namespace

void PgoutputParser::parse(std::string_view message, LogListener& listener) {
  ByteReader reader(message);
  const char kind = reader.byte();
  switch (kind) {
    case 'B':
      begun_ = message.substr(1, 2 * sizeof(uint64_t));
      return parse_begin(reader, listener);
    case 'C': return parse_commit(reader, listener);
    case 'R': return parse_relation(reader, listener);
    case 'I':
    case 'U':
    case 'D': return parse_change(static_cast<Operation>(kind), reader, listener);
    case 'T': return parse_truncate(reader, listener);
    case 'M': return parse_message(reader, listener);
    case 'O':          // the transaction's origin
    case 'Y': return;  // a type's name
    default: not_understood("an event", kind);
  }
}

void PgoutputParser::advance(LogPosition position) {
  if (state_ == State::Between) position_ = std::max(position_, position);
}

void PgoutputParser::expect_transaction(bool expected) const {
  if ((state_ != State::Between) != expected) throw Failure("the log holds an event out of order");
}

void PgoutputParser::parse_begin(ByteReader& reader, LogListener& listener) {
  expect_transaction(false);
  const LogPosition commit_record{reader.integer<uint64_t>()};
  constexpr int64_t kSaneMicroseconds = int64_t{1} << 57;
  const std::chrono::microseconds since_epoch(
      std::clamp(reader.integer<int64_t>(), -kSaneMicroseconds, kSaneMicroseconds));
  // Live transaction ids lie within 2^31 of each other.
  recent_xid_ +=
      static_cast<int32_t>(reader.integer<uint32_t>() - static_cast<uint32_t>(recent_xid_));
  state_ = commit_record < position_ ? State::Skipping : State::Passing;
  if (state_ == State::Passing) listener.on_begin({recent_xid_, kPostgresqlEpoch + since_epoch});
}

void PgoutputParser::parse_commit(ByteReader& reader, LogListener& listener) {
  expect_transaction(true);
  reader.bytes(1 + sizeof(uint64_t));  // flags, and where the commit record starts
  const LogPosition end{reader.integer<uint64_t>()};
  if (std::exchange(state_, State::Between) == State::Passing) {
    last_commit_.swap(begun_);
    listener.on_commit(end);
  }
  advance(end);
}

void PgoutputParser::parse_relation(ByteReader& reader, LogListener& listener) {
  LogTable table{reader.integer<uint32_t>(),
                 {std::string(reader.c_string()), std::string(reader.c_string())}};
  reader.byte();  // the replica identity, which the columns' flags repeat
  for (auto left = reader.integer<uint16_t>(); left > 0; --left) {
    const bool in_identity = (reader.byte() & 1) != 0;
    table.columns.push_back({std::string(reader.c_string()),
                             postgresql::log_type_id(reader.integer<uint32_t>()), in_identity});
    reader.integer<int32_t>();  // the type's modifier
  }
  widths_[table.id] = table.columns.size();
  listener.on_table(table);
}

void PgoutputParser::parse_change(Operation operation, ByteReader& reader, LogListener& listener) {
  expect_transaction(true);
  if (state_ == State::Skipping) return;
  LogChange change{reader.integer<uint32_t>(), operation};
  const auto width = widths_.find(change.table_id);
  if (width == widths_.end()) throw Failure("the log holds a row of a table it has not described");

  char image = reader.byte();
  const bool has_before = operation != Operation::Insert && (image == 'K' || image == 'O');
  if (has_before) {
    parse_tuple(reader, width->second, before_);
    change.before = before_;
    change.before_is_whole = image == 'O';
  }
  if (operation == Operation::Delete) {
    if (!has_before) not_understood("a row", image);
  } else {
    if (has_before) image = reader.byte();
    if (image != 'N') not_understood("a row", image);
    parse_tuple(reader, width->second, after_);
    change.after = after_;
  }
  listener.on_change(change);
}

void PgoutputParser::parse_message(ByteReader& reader, LogListener& listener) const {
  reader.bytes(1 + sizeof(uint64_t));  // whether it is of a transaction, and its place
  const bool names_actor = reader.c_string() == kActorPrefix;
  const std::string_view content = trim(reader.bytes(reader.integer<uint32_t>()));
  // Any session may write any bytes there, and none of them may stop Capture.
  if (names_actor && state_ == State::Passing && !content.empty() && is_utf8(content) &&
      !contains(content, '\0'))
    listener.on_actor(content);
}

void PgoutputParser::parse_truncate(ByteReader& reader, LogListener& listener) const {
  expect_transaction(true);
  auto left = reader.integer<uint32_t>();
  reader.byte();  // CASCADE and RESTART IDENTITY; the tables that a cascade reached are listed
  std::vector<int64_t> ids;
  for (; left > 0; --left) ids.push_back(reader.integer<uint32_t>());
  if (state_ == State::Passing) listener.on_truncate(ids);
}

}  // namespace synchpoint::capture
