#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>
#include "common/base/stop.hpp"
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

}  // namespace synchpoint::capture::binlog
