#include "capture/engines/postgresql/log_engine.hpp"

#include <algorithm>
#include <memory>

#include "capture/engines/postgresql/continuity.hpp"
#include "capture/engines/postgresql/feed.hpp"
#include "capture/log/log_reader.hpp"
#include "common/base/log.hpp"
#include "common/base/ranges.hpp"
#include "common/engines/postgresql/inspector.hpp"
#include "common/engines/postgresql/partitions.hpp"
#include "common/engines/postgresql/slot.hpp"
#include "common/engines/postgresql/source_engine.hpp"
#include "common/engines/postgresql/standbys.hpp"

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
  WalReader(Connection& source, LogPosition from, bool streaming, CatalogListener& catalog)
      : source_(source),
        slot_(slot_name(source)),
        parser_(
            from,
            Fields(source.query("SELECT pg_snapshot_xmax(pg_current_snapshot())")[0]).integer()),
        streaming_(streaming) {
    if (source.is_distributed()) guarded([&] { proof_ = require_same_log(source, from, catalog); });
    require_slot_in_place();
    let_slot_fail_over(source);
  }

  bool read(LogListener& listener, Duration wait) override {
    if (std::exchange(change_feed_, false)) change_feed();
    bool progressed = false;
    guarded([&] { progressed = feed_->read(listener, wait); });
    return progressed;
  }

  LogPosition position() const override { return parser_.position(); }
  std::string bookmark() const override { return spell_lsn(position()); }
  std::optional<std::string> proof() const override {
    if (!proof_) return std::nullopt;
    LogProof now{proof_->timeline};
    append_hex(parser_.last_commit(), now.last_commit);
    return (now.last_commit.empty() ? *proof_ : now).text();
  }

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
        "SELECT CAST(? AS pg_lsn) - CAST(? AS pg_lsn), CAST(? AS pg_lsn) - restart_lsn "
        "FROM pg_replication_slots WHERE slot_name = ?",
        {spell_lsn(flushed_end(source_)), here, here, slot_});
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
    guarded([this] { shorten_rerun(source_, slot_, position()); });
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
  std::optional<LogProof> proof_;  // as of the start
  std::unique_ptr<Feed> feed_;
  const BacklogFeed* backlog_ = nullptr;  // the feed, if it is one
  bool change_feed_ = true;  // the first is opened late, so that its goal is the latest
  Deadline next_lag_check_{kLagCheckInterval};
  Deadline next_backlog_;
};

// Whether the log can be streamed. The server may take a stream for a synchronous standby, and then
// the application's commits would wait for Capture's, and Capture's for itself.
bool may_stream(Connection& source) {
  return source.address().scheme() == Address::Scheme::Postgresql &&
         source
             .query_often(
                 "SELECT 1 FROM lower(current_setting('synchronous_standby_names')) AS names WHERE "
                 "names <> '' AND (strpos(names, '*') > 0 OR strpos(names, "
                 "lower(current_setting('application_name'))) > 0)")
             .empty();
}

class WalEngine final : public PostgresqlEngine, public LogEngine {
 public:
  using PostgresqlEngine::PostgresqlEngine;

  std::vector<int> changed_registrations(const Registrations& all) override {
    if (streaming_ && !may_stream(source()))
      throw TryLater("synchronous_standby_names has changed");
    if (!statements_to_set_up(source()).empty()) {
      throw LogLost(fmt::format("the publication {} was dropped or altered", kPublication));
    }
    auto digests = read_digests(
        source(), map_to(all, [this](auto& entry) { return fingerprint(entry.second).table; }));
    const bool mending_is_due = next_mending_.passed();
    if (mending_is_due) next_mending_ = Deadline(std::chrono::seconds(30));
    const std::vector<AnnouncedPartition> announced =
        any_of(all, [this](auto& entry) { return may_gain_log_ids(entry.second); })
            ? read_announced_partitions(source())
            : std::vector<AnnouncedPartition>();
    std::vector<int> changed;
    for (const auto& [id, registration] : all) {
      const Fingerprint& known = fingerprint(registration);
      const auto digest = digests.find(known.table);
      if (registration.state == RegistrationState::Dropped) continue;
      // One that has gone again has left no other trace.
      const bool has_new_partition =
          known.partitioned && any_of(announced, [&known](auto& partition) {
            return partition.table == known.table && !known.parts.contains(partition.oid);
          });
      const bool is_of_first_release = known.origin.empty();
      if (digest == digests.end() || has_new_partition || is_of_first_release ||
          registration.is_displaced() || digest->second != known.digest ||
          known.row_detail != registration.row_detail || (known.lacks_identity && mending_is_due))
        changed.push_back(id);
    }
    return changed;
  }

  Inspection inspect(const Registration& registration) override {
    return inspect_table(source(), *this, registration, fingerprint(registration));
  }

  std::vector<int64_t> log_ids(const Registration& registration) const override {
    return map_to(fingerprint(registration).parts, [](auto& part) { return part.first; });
  }

  RowScope scope_of(const Registration& registration, int64_t log_id) const override {
    return scope_from_json(fingerprint(registration).parts.at(log_id).scope);
  }

  bool may_gain_log_ids(const Registration& registration) const override {
    return fingerprint(registration).partitioned;
  }

  bool is_logged_by_request(int64_t log_id) override {
    return source().query_flag(
        "SELECT true FROM pg_publication_rel JOIN pg_publication p ON p.oid = prpubid "
        "WHERE pubname = ? AND prrelid = CAST(? AS oid)",
        {kPublication, log_id});
  }

  void await_all_visible(std::span<const int64_t> transaction_ids) override {
    if (transaction_ids.empty()) return;
    const RowBatch snapshot = source().query_often(
        "SELECT pg_snapshot_xmax(s) FROM pg_current_snapshot() AS s "
        "UNION ALL SELECT pg_snapshot_xip(pg_current_snapshot()) ORDER BY 1");
    // Those that are running, and then the first id of which none has ended.
    const auto unseen = map_to(snapshot, [](Row row) { return Fields(row).integer(); });
    for (const int64_t id : transaction_ids) {
      if (unseen.empty() || id >= unseen.back() ||
          std::binary_search(unseen.begin(), unseen.end(), id))
        await_visible(id);
    }
  }

  std::unique_ptr<LogReader> open_log(const std::string& bookmark,
                                      CatalogListener& catalog) override {
    streaming_ = may_stream(source());
    return std::make_unique<WalReader>(source(), parse_lsn(bookmark), streaming_, catalog);
  }

  LogPosition end_of_log() override { return inserted_end(source()); }
  LogPosition end_of_commits() override { return visible_end(source()); }

  std::string spell(LogPosition position) const override { return spell_lsn(position); }

 private:
  bool streaming_ = false;
  Deadline next_mending_;
};

}  // namespace

std::unique_ptr<LogEngine> postgresql_log_engine(Connection& source) {
  return std::make_unique<WalEngine>(source);
}

}  // namespace synchpoint::capture
