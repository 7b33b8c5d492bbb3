#include "capture/postgresql/wal_reader.hpp"

#include "capture/postgresql/feed.hpp"
#include "capture/postgresql/publication.hpp"
#include "capture/postgresql/slot.hpp"
#include "common/log.hpp"

namespace synchpoint::capture {
namespace {

// In bytes of log. The distance between the first two keeps the reader from changing to and fro.
constexpr int64_t kFallenBehind = int64_t{64} << 20;
constexpr int64_t kNearlyCaughtUp = int64_t{16} << 20;
// An old open transaction holds the restart position back, and each bite decodes from there.
constexpr int64_t kLongestRerun = int64_t{512} << 20;
constexpr Duration kLagCheckInterval = std::chrono::seconds(1);

// Streams the tail of the log, and takes a backlog in bites, which the server decodes several
// times as fast.
class WalReader final : public LogReader {
 public:
  WalReader(Connection& source, LogPosition from, bool may_stream)
      : source_(source),
        slot_(slot_name(source)),
        parser_(
            from,
            Fields(source.query("SELECT pg_snapshot_xmax(pg_current_snapshot())")[0]).integer()),
        may_stream_(may_stream),
        confirmed_(from) {
    open(may_stream && !has_backlog(kNearlyCaughtUp));
  }

  bool read(LogListener& listener, Duration wait) override {
    bool progressed = false;
    try {
      guarded([&] { progressed = feed_->read(listener, wait); });
    } catch (const BiteRefused& refusal) {
      if (!may_stream_) throw;
      log::warning("streaming the backlog, which is slower: {}", refusal.what());
      may_peek_ = false;
      open(true);
    }
    return progressed;
  }

  LogPosition position() const override { return parser_.position(); }

  // The feed can change only at a confirmed position, so one is asked for after each bite.
  bool awaits_confirmation() const override {
    return feed_->awaits_confirmation() ||
           (takes_backlog() && !feed_->within_bite() && position() != confirmed_);
  }

  void confirm(LogPosition position) override {
    confirmed_ = position;
    feed_->confirm(position);
    if (!may_stream_ || feed_->within_bite() || (streaming_ && !next_lag_check_.passed())) return;
    next_lag_check_ = Deadline(kLagCheckInterval);
    const bool stream = !has_backlog(streaming_ ? kFallenBehind : kNearlyCaughtUp);
    if (stream == streaming_) return;
    feed_->close();
    open(stream);
  }

  void close() override { feed_->close(); }

 private:
  bool takes_backlog() const { return may_stream_ && !streaming_; }

  bool has_backlog(int64_t bytes) {
    const std::string position = spell_lsn(confirmed_);
    return may_peek_ && source_.query_flag(
                            "SELECT pg_current_wal_flush_lsn() - CAST(? AS pg_lsn) > ? AND "
                            "CAST(? AS pg_lsn) - restart_lsn < ? "
                            "FROM pg_replication_slots WHERE slot_name = ?",
                            {position, bytes, position, kLongestRerun, slot_});
  }

  // Either feed would skip to wherever someone else has moved the slot meanwhile.
  void open(bool streaming) {
    feed_.reset();
    await_idle_slot(source_);
    if (const auto gap = slot_gap(source_, confirmed_)) throw LogLost(*gap);
    log::debug("reading the log {}", streaming ? "as a stream" : "in bites");
    streaming_ = streaming;
    guarded([&] {
      feed_ = (streaming ? streaming_feed : polling_feed)(source_.address(), slot_, parser_);
    });
  }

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

  Connection& source_;
  std::string slot_;
  PgoutputParser parser_;
  bool may_stream_;
  bool may_peek_ = true;
  LogPosition confirmed_;
  std::unique_ptr<Feed> feed_;
  bool streaming_ = false;
  Deadline next_lag_check_{kLagCheckInterval};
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
  return std::make_unique<WalReader>(source, from, streaming);
}

}  // namespace synchpoint::capture
