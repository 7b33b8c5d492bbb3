#include "capture/engines/postgresql/wal_reader.hpp"

#include "capture/engines/postgresql/feed.hpp"
#include "common/base/log.hpp"
#include "common/engines/postgresql/slot.hpp"

namespace synchpoint::capture {
namespace {

// In bytes of log. The distance between the two keeps the reader from changing to and fro.
constexpr int64_t kFallenBehind = int64_t{64} << 20;
constexpr int64_t kNearlyCaughtUp = int64_t{16} << 20;
constexpr Duration kPauseAfterRefusal = std::chrono::minutes(10);
constexpr Duration kLagCheckInterval = std::chrono::seconds(1);

// Takes a backlog in chunks, which the server decodes several times as fast as it streams, and
// otherwise follows the log's end. It changes from one to the other at a confirmed position.
class WalReader final : public LogReader {
 public:
  WalReader(Connection& source, LogPosition from, bool streaming)
      : source_(source),
        slot_(slot_name(source)),
        parser_(
            from,
            Fields(source.query("SELECT pg_snapshot_xmax(pg_current_snapshot())")[0]).integer()),
        streaming_(streaming) {
    require_slot_in_place();
  }

  bool read(LogListener& listener, Duration wait) override {
    if (std::exchange(change_feed_, false)) change_feed();
    bool progressed = false;
    guarded([&] { progressed = feed_->read(listener, wait); });
    return progressed;
  }

  LogPosition position() const override { return parser_.position(); }
  std::string bookmark() const override { return spell_lsn(position()); }
  bool awaits_confirmation() const override { return feed_ && feed_->awaits_confirmation(); }

  void confirm(LogPosition position) override {
    if (!feed_) return;
    feed_->confirm(position);
    if (backlog_ != nullptr) {
      change_feed_ = backlog_->awaits_confirmation();
    } else if (next_lag_check_.passed()) {
      next_lag_check_ = Deadline(kLagCheckInterval);
      change_feed_ = has_backlog();
    }
  }

  void close() override {
    if (feed_) feed_->close();
  }

 private:
  void require_slot_in_place() {
    await_idle_slot(source_);
    if (const auto gap = slot_gap(source_, position())) throw LogLost(*gap);
  }

  bool has_backlog() {
    if (!next_backlog_.passed()) return false;
    const std::string here = spell_lsn(position());
    const RowBatch distances = source_.query(
        "SELECT pg_current_wal_flush_lsn() - CAST(? AS pg_lsn), CAST(? AS pg_lsn) - restart_lsn "
        "FROM pg_replication_slots WHERE slot_name = ?",
        {here, here, slot_});
    if (distances.empty()) return false;
    Fields fields(distances[0]);
    const int64_t lag = fields.integer();
    const int64_t rerun = fields.integer();
    // Any new feed starts with the rerun, which one that follows the log's end has behind it.
    const bool at_the_end = feed_ && backlog_ == nullptr;
    return std::cmp_less(rerun, kLongestRerun) &&
           lag > (at_the_end ? std::max(kFallenBehind, 2 * rerun) : kNearlyCaughtUp);
  }

  void change_feed() {
    if (backlog_ != nullptr && backlog_->refusal()) {
      log::warning("reading the backlog the slow way: {}", backlog_->refusal().value_or(""));
      next_backlog_ = Deadline(kPauseAfterRefusal);
    }
    guarded([this] { close(); });
    open(has_backlog());
  }

  void open(bool for_backlog) {
    backlog_ = nullptr;
    feed_.reset();
    require_slot_in_place();
    log::debug("reading {}", for_backlog ? "a backlog in bites" : "the end of the log");
    if (for_backlog) {
      auto feed = backlog_feed(source_, slot_, parser_);
      backlog_ = feed.get();
      feed_ = std::move(feed);
      return;
    }
    guarded([&] {
      feed_ = (streaming_ ? streaming_feed : polling_feed)(source_.address(), slot_, parser_);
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
  bool streaming_;
  std::unique_ptr<Feed> feed_;
  const BacklogFeed* backlog_ = nullptr;  // the feed, if it is one
  bool change_feed_ = true;  // the first is opened late, so that its goal is the latest
  Deadline next_lag_check_{kLagCheckInterval};
  Deadline next_backlog_;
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
