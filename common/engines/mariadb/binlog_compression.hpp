#pragma once

#include <memory>
#include <optional>
#include <string>

namespace synchpoint::capture::binlog {

// What MariaDB's log_bin_compress made of a part of an event, or COMPRESSED of a value.
std::string inflate(std::string_view compressed);

// The events that MySQL's binlog_transaction_compression packed into one. Only one of them is in
// memory at a time.
class Payload {
 public:
  explicit Payload(std::string_view body);
  ~Payload();
  Payload(const Payload&) = delete;
  Payload& operator=(const Payload&) = delete;

  // The bytes of the next event, valid until the next call; empty after the last.
  std::optional<std::string_view> next();

 private:
  struct Decompressor;

  // Returns false if the events end first.
  bool fill_to(size_t length);

  std::string packed_;
  size_t taken_ = 0;
  std::unique_ptr<Decompressor> decompressor_;  // null if they are not compressed
  std::string event_;
};

}  // namespace synchpoint::capture::binlog
