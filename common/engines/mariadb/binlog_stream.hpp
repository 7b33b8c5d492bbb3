#pragma once

#include "common/engines/mariadb/binlog_compression.hpp"
#include "common/engines/mariadb/binlog_dump.hpp"

namespace synchpoint::capture::binlog {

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
