#pragma once

#include <memory>

#include "capture/engines/postgresql/pgoutput.hpp"
#include "common/db/connection.hpp"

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
};

// By the streaming protocol, which needs libpq. Changes arrive as they commit, but each costs the
// server several system calls.
std::unique_ptr<Feed> streaming_feed(const Address& address, const std::string& slot,
                                     PgoutputParser& parser);

// By SQL functions, in large chunks, which works through ODBC too. Each chunk is decoded again from
// the slot's restart position.
std::unique_ptr<Feed> polling_feed(const Address& address, const std::string& slot,
                                   PgoutputParser& parser);

// In bytes of log. An old open transaction holds a slot's restart position back, and each chunk is
// decoded from there. Beyond this, streaming is quicker.
constexpr uint64_t kLongestRerun = uint64_t{1} << 30;

// Advancing a slot takes its restart position only to the first place that will do. This second
// pass finds the last, in a fraction of the time that a feed would spend on the same log.
void shorten_rerun(Connection& source, const std::string& slot, LogPosition position);

// Reads up to where the log ended when it was opened, and then awaits confirmation for good. The
// server decodes chunks from a temporary copy of the slot, so it need not wait for our commits.
class BacklogFeed : public Feed {
 public:
  // Why it has ended early, if it has.
  virtual const std::optional<std::string>& refusal() const = 0;
};

// `source` must outlive it.
std::unique_ptr<BacklogFeed> backlog_feed(Connection& source, const std::string& slot,
                                          PgoutputParser& parser);

}  // namespace synchpoint::capture
