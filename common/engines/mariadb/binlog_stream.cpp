#include "common/engines/mariadb/binlog_stream.hpp"

#include <zlib.h>

namespace synchpoint::capture::binlog {
namespace {

constexpr size_t kChecksumBytes = 4;

std::string_view without_checksum(std::string_view bytes) {
  return bytes.substr(0, std::max(bytes.size(), kChecksumBytes) - kChecksumBytes);
}

bool ends_with_checksum(std::string_view bytes) {
  const std::string_view rest = without_checksum(bytes);
  return crc32_z(0, reinterpret_cast<const Bytef*>(rest.data()), rest.size()) ==
         ByteReader(bytes.substr(rest.size())).little_endian(kChecksumBytes);
}

}  // namespace

std::optional<Event> Stream::take(std::string_view bytes) {
  const Event whole(bytes);
  switch (whole.type) {
    case EventType::Heartbeat:
    case EventType::HeartbeatV2: return std::nullopt;
    case EventType::Rotate: {  // it may come before the event that tells whether it has a checksum
      ByteReader body(ends_with_checksum(bytes) ? without_checksum(whole.body) : whole.body);
      next_file_.offset = body.little_endian(8);
      next_file_.file = body.rest();
      return std::nullopt;
    }
    case EventType::FormatDescription:
      has_checksums_ = without_checksum(bytes).back() == 1;
      place_ = next_file_;
      place_.offset = std::max<uint64_t>(place_.offset, whole.end);
      file_time_ = whole.seconds;
      return whole;
    default: break;
  }
  if (has_checksums_ && !whole.is_incidental() && !ends_with_checksum(bytes)) {
    throw Failure("the event after {}:{} has a wrong checksum", place_.file, place_.offset);
  }
  // The difference is right even where the offset has outgrown its 32 bits.
  if (whole.end != 0 && (!whole.is_incidental() || whole.end > place_.offset))
    place_.offset += static_cast<uint32_t>(whole.end - place_.offset);
  last_length_ = bytes.size();
  const Event event(has_checksums_ ? without_checksum(bytes) : bytes);
  if (event.type != EventType::Payload) return event;
  payload_.emplace(event.body);
  return std::nullopt;
}

std::optional<Event> Stream::next(Duration wait) {
  while (true) {
    if (payload_) {
      if (const auto bytes = payload_->next()) return Event(*bytes);
      payload_.reset();
    }
    const auto bytes = dump_->next(wait);
    if (!bytes) return std::nullopt;
    if (auto event = take(*bytes)) return event;
    wait = Duration::zero();
  }
}

void Stream::await_start() {
  while (place_.file.empty()) {
    throw_if_stop_requested();
    next(Duration(100));
  }
}

}  // namespace synchpoint::capture::binlog
