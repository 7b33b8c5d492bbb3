#include "common/engines/mariadb/binlog_stream.hpp"
#include "common/source/log_position.hpp"

#include <zlib.h>
#include <random>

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

constexpr size_t kReadAhead = size_t{4} << 20;
constexpr int kDumpByGtid = 0x1E;
constexpr uint64_t kFirstEvent = 4;

// A server ends the session of any other replica that has the same one.
uint64_t new_server_id() { return std::random_device()() | 0x80000000U; }

mariadb::Link link_to(const Address& address) {
  if (address.scheme() == Address::Scheme::Mariadb) {
    if (mariadb::Link link = mariadb::open_link(address)) return link;
  }
  throw UsageError(
      "the binary log cannot be read through ODBC. Write the address as "
      "mariadb://user@host:3306/db, without options that only the ODBC driver knows.");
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

Dump::Dump(const Address& address) : address_(address), link_(link_to(address)) {
  // Heartbeats, each second, let the server notice when we have gone.
  execute(
      "SET @master_binlog_checksum = @@global.binlog_checksum, @source_binlog_checksum = "
      "@@global.binlog_checksum, "
      "@mariadb_slave_capability = 4, @master_heartbeat_period = 1000000000, "
      "@source_heartbeat_period = 1000000000, net_write_timeout = 3600 "
      "/*M! , skip_replication = 0 */");
}

Dump::Dump(const Address& address, const mariadb::LogPlace& from) : Dump(address) {
  request_from(from);
}

Dump::Dump(const Address& address, const GtidState& after, bool is_mariadb) : Dump(address) {
  if (is_mariadb) {
    execute(fmt::format("SET @slave_connect_state = '{}', @slave_gtid_strict_mode = 1",
                        after.text().value_or("")));
    request_from({"", kFirstEvent});
    return;
  }
  const std::string encoded = after.encoded();
  std::string arguments;
  append_little_endian(0, 2, arguments);  // flags
  append_little_endian(new_server_id(), 4, arguments);
  append_little_endian(0, 4, arguments);  // no file's name
  append_little_endian(kFirstEvent, 8, arguments);
  append_little_endian(encoded.size(), 4, arguments);
  request(kDumpByGtid, arguments + encoded);
}

Dump::~Dump() {
  thread_.request_stop();
  mariadb::hang_up(link_.get());
}

void Dump::execute(const std::string& sql) {
  if (mysql_query(link_.get(), sql.c_str()) != 0) throw mariadb::error_of(link_.get(), address_);
}

void Dump::request_from(const mariadb::LogPlace& place) {
  if (place.offset > UINT32_MAX)
    throw LogLost("the server cannot send a file from beyond its first 4 GB");
  std::string arguments;
  append_little_endian(place.offset, 4, arguments);
  append_little_endian(0, 2, arguments);  // flags
  append_little_endian(new_server_id(), 4, arguments);
  request(COM_BINLOG_DUMP, arguments + place.file);
}

void Dump::request(int command, const std::string& arguments) {
  if (link_->methods->db_command(link_.get(), static_cast<enum_server_command>(command),
                                 arguments.data(), arguments.size(), 1, nullptr) != 0) {
    throw mariadb::error_of(link_.get(), address_);
  }
  thread_ = std::jthread([this](const std::stop_token& stop) { receive(stop); });
}

std::exception_ptr Dump::last_error() const {
  constexpr unsigned kCannotSendLog = 1236;
  const unsigned code = mysql_errno(link_.get());
  if (code == kCannotSendLog)
    return std::make_exception_ptr(
        LogLost(fmt::format("the binary log was purged or reset, or is another server's ({})",
                            mysql_error(link_.get()))));
  const DatabaseError error = mariadb::error_of(link_.get(), address_);
  if (error.sqlstate() == "28000" || error.fault() == Fault::Denied) {
    return std::make_exception_ptr(
        UsageError("{}. Grant Capture's user REPLICATION SLAVE ON *.*", error.what()));
  }
  return std::make_exception_ptr(
      DatabaseError(Fault::ConnectionLost, "08S01",
                    code != 0 ? error.what() : "the server has stopped sending its log"));
}

void Dump::receive(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    const auto length = mysql_net_read_packet(link_.get());
    const auto* packet = reinterpret_cast<const char*>(link_->net.read_pos);
    std::unique_lock lock(mutex_);
    if (received_.empty()) changed_.notify_all();
    if (length == packet_error || length == 0 || packet[0] != 0) {
      error_ = last_error();
      return;
    }
    append_little_endian(length - 1, 4, received_);
    received_.append(packet + 1, length - 1);
    if (received_.size() >= kReadAhead)
      changed_.wait(lock, stop, [this] { return received_.empty(); });
  }
}

std::optional<std::string_view> Dump::next(Duration wait) {
  if (unread_.rest().empty()) {
    taken_.clear();
    if (taken_.capacity() > 4 * kReadAhead) taken_.shrink_to_fit();
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, wait, [this] { return !received_.empty() || error_; });
    if (received_.empty() && error_) std::rethrow_exception(error_);
    taken_.swap(received_);
    unread_ = ByteReader(taken_);
    changed_.notify_all();
  }
  if (unread_.rest().empty()) return std::nullopt;
  return unread_.bytes(unread_.little_endian(4));
}

}  // namespace synchpoint::capture::binlog
