#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>
#include "common/base/stop.hpp"
#include "common/engines/mariadb/binlog_compression.hpp"
#include "common/engines/mariadb/binlog_gtid.hpp"
#include "common/engines/mariadb/link.hpp"
#include "common/engines/mariadb/log_place.hpp"

namespace synchpoint::capture::binlog {

// A replica's session with a server, which sends its log from some place on and never ends. A
// thread receives it, since the client library cannot wait for a limited time.
class Dump {
 public:
  Dump(const Address& address, const mariadb::LogPlace& from);
  // With the transactions that the state lacks.
  Dump(const Address& address, const GtidState& after, bool is_mariadb);
  ~Dump();
  Dump(const Dump&) = delete;
  Dump& operator=(const Dump&) = delete;

  // The next event's bytes, valid until the next call; empty if none came within `wait`. Throws
  // LogLost if the server does not have what was asked for.
  std::optional<std::string_view> next(Duration wait);

 private:
  explicit Dump(const Address& address);
  void execute(const std::string& sql);
  void request_from(const mariadb::LogPlace& place);
  void request(int command, const std::string& arguments);
  void receive(const std::stop_token& stop);
  std::exception_ptr last_error() const;

  Address address_;
  mariadb::Link link_;
  std::string taken_;  // events, each after its length
  ByteReader unread_{""};

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::string received_;  // likewise
  std::exception_ptr error_;
  std::jthread thread_;
};

// A dump's events, checked and unpacked, and where each stands in the log.
class Stream {
 public:
  explicit Stream(std::unique_ptr<Dump> dump) : dump_(std::move(dump)) {}

  // Valid until the next call; empty if nothing came within `wait`. Events that only tell the place
  // are not given.
  std::optional<Event> next(Duration wait);
  // Waits until the server has told which file it begins with.
  void await_start();

  // After the last event.
  const mariadb::LogPlace& place() const { return place_; }
  // Before it.
  mariadb::LogPlace start() const { return {place_.file, place_.offset - last_length_}; }
  // When that file was begun, which tells it from another of its name.
  uint32_t file_time() const { return file_time_; }

 private:
  // Returns it unless it only tells the place.
  std::optional<Event> take(std::string_view bytes);

  std::unique_ptr<Dump> dump_;
  std::optional<Payload> payload_;
  bool has_checksums_ = false;
  mariadb::LogPlace next_file_;
  mariadb::LogPlace place_;
  size_t last_length_ = 0;
  uint32_t file_time_ = 0;
};

}  // namespace synchpoint::capture::binlog
