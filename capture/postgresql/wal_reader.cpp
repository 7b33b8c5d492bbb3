#include "capture/postgresql/wal_reader.hpp"

#include "capture/postgresql/feed.hpp"
#include "capture/postgresql/publication.hpp"
#include "capture/postgresql/slot.hpp"

namespace synchpoint::capture {
namespace {

class WalReader final : public LogReader {
 public:
  WalReader(Connection& source, LogPosition from, bool streaming)
      : parser_(
            from,
            Fields(source.query("SELECT pg_snapshot_xmax(pg_current_snapshot())")[0]).integer()) {
    guarded([&] {
      feed_ =
          (streaming ? streaming_feed : polling_feed)(source.address(), slot_name(source), parser_);
    });
  }

  bool read(LogListener& listener, Duration wait) override {
    bool progressed = false;
    guarded([&] { progressed = feed_->read(listener, wait); });
    return progressed;
  }

  LogPosition position() const override { return parser_.position(); }
  bool awaits_confirmation() const override { return feed_->awaits_confirmation(); }
  void confirm(LogPosition position) override { feed_->confirm(position); }
  void close() override { feed_->close(); }

 private:
  // Tells a log that cannot be read on from any other error.
  template <typename Step>
  void guarded(Step step) {
    try {
      step();
    } catch (const DatabaseError& error) {
      // A slot or a publication that is gone, a removed WAL file, an invalidated slot, a row too
      // large to send, and text that is not in the database's encoding.
      for (const char* code : {"42704", "58P01", "55000", "54000", "22021", "22P05"}) {
        if (error.sqlstate() == code) throw LogLost(error.what());
      }
      throw;
    }
  }

  PgoutputParser parser_;
  std::unique_ptr<Feed> feed_;
};

}  // namespace

bool may_stream(Connection& source) {
  return source.address().scheme() == Address::Scheme::Postgresql &&
         !source.query_flag(
             "SELECT strpos(names, '*') > 0 OR strpos(names, "
             "lower(current_setting('application_name'))) > 0 "
             "FROM lower(current_setting('synchronous_standby_names')) AS names WHERE names <> ''");
}

std::unique_ptr<LogReader> open_wal(Connection& source, LogPosition from, bool streaming) {
  await_idle_slot(source);
  if (const auto gap = slot_gap(source, from)) throw LogLost(*gap);
  return std::make_unique<WalReader>(source, from, streaming);
}

}  // namespace synchpoint::capture
