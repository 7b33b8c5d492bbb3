#pragma once

#include <memory>

#include "capture/postgresql/pgoutput.hpp"

namespace synchpoint::capture {

// One way of getting pgoutput's messages from the slot to the parser, from its position on.
// When a feed is opened, RESTART must hold that position.
class Feed {
 public:
  virtual ~Feed() = default;
  // As for LogReader.
  virtual bool read(LogListener& listener, Duration wait) = 0;
  virtual bool awaits_confirmation() const = 0;
  virtual void confirm(LogPosition position) = 0;
  virtual void close() = 0;
  // Whether closing it now would throw away decoding that the server has done.
  virtual bool within_bite() const = 0;
};

// The server has no room to store a bite, or this role may not ask for one. Nothing of it was read.
class BiteRefused : public DatabaseError {
 public:
  explicit BiteRefused(const DatabaseError& cause) : DatabaseError(cause) {}
};

// By the streaming protocol, which needs libpq. Changes arrive as they commit, but the server makes
// system calls for each one.
std::unique_ptr<Feed> streaming_feed(const Address& address, const std::string& slot,
                                     PgoutputParser& parser);

// By SQL functions, in large bites, which works through ODBC too. Each bite is decoded again from
// the slot's restart position.
std::unique_ptr<Feed> polling_feed(const Address& address, const std::string& slot,
                                   PgoutputParser& parser);

}  // namespace synchpoint::capture
