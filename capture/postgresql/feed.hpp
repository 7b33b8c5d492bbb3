#pragma once

#include <memory>

#include "capture/postgresql/pgoutput.hpp"

namespace synchpoint::capture {

// One way of getting pgoutput's messages from the slot to the parser, from its position on.
class Feed {
 public:
  virtual ~Feed() = default;
  // As for LogReader.
  virtual bool read(LogListener& listener, Duration wait) = 0;
  virtual bool awaits_confirmation() const = 0;
  virtual void confirm(LogPosition position) = 0;
  virtual void close() = 0;
};

// By the streaming protocol, which needs libpq. Changes arrive as they commit.
std::unique_ptr<Feed> streaming_feed(const Address& address, const std::string& slot,
                                     PgoutputParser& parser);

// By SQL functions, in large bites, which works through ODBC too. Each bite is decoded again from
// the slot's restart position.
std::unique_ptr<Feed> polling_feed(const Address& address, const std::string& slot,
                                   PgoutputParser& parser);

}  // namespace synchpoint::capture
