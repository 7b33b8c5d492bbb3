#include "capture/engines/mariadb/log_engine.hpp"

#include <memory>
#include <utility>
#include "capture/engines/mariadb/group.hpp"
#include "capture/log/log_reader.hpp"
#include "common/base/log.hpp"
#include "common/base/ranges.hpp"
#include "common/base/stop.hpp"
#include "common/engines/mariadb/bookmark.hpp"
#include "common/engines/mariadb/log_settings.hpp"
#include "common/engines/mariadb/server.hpp"
#include "common/engines/mariadb/source_engine.hpp"
#include "common/source/signals.hpp"

namespace synchpoint::capture {
namespace {

// Capture's part in what common/engines/mariadb/log_settings.hpp describes.
class SettingsWatch {
 public:
  // `replicated` is what replicated() gave at the last commit.
  SettingsWatch(Server& server, std::optional<std::string> replicated)
      : server_(server), replicated_(std::move(replicated)) {}

  bool is_due() const { return next_look_.passed(); }
  // Returns why every table now has a gap, if a setting that lost writes has been put right.
  std::optional<std::string> look();
  // Once that gap is committed. After a crash before this, the next look finds it again.
  void complete_notes();

  const std::optional<std::string>& replicated() const { return replicated_; }

 private:
  void note_replicated_writes();

  Server& server_;
  std::optional<std::string> replicated_;  // unlogged_replication_position() at the last look
  std::vector<FaultNote> made_up_for_;
  bool has_warned_ = false;
  Deadline next_look_;
};

constexpr Duration kLookInterval = std::chrono::seconds(5);

// This also finds a replica that ran only while nobody was looking.
void SettingsWatch::note_replicated_writes() {
  const std::optional<std::string> now = unlogged_replication_position(server_);
  if (replicated_ && *replicated_ != (now ? *now : replication_position(server_))) {
    add_fault_note(server_.connection(),
                   "log_slave_updates was OFF while the server applied another's writes");
  }
  replicated_ = now;
}

std::optional<std::string> SettingsWatch::look() {
  next_look_ = Deadline(kLookInterval);
  if (!made_up_for_.empty()) return std::nullopt;
  note_replicated_writes();
  // Read first: a note that is made after the settings were seen must stay open.
  std::vector<FaultNote> notes = open_fault_notes(server_.connection());
  const std::vector<LogFault> faults = note_log_faults(server_);
  const LogFault* silent = find_by(faults, &LogFault::is_silent, true);
  if (!std::exchange(has_warned_, silent != nullptr) && silent != nullptr)
    log::warning("{}", silent->text());
  if (silent != nullptr || notes.empty()) return std::nullopt;
  made_up_for_ = std::move(notes);
  return fmt::format("a setting of the server lost writes for a time ({})",
                     made_up_for_.front().cause);
}

void SettingsWatch::complete_notes() {
  for (const FaultNote& note : std::exchange(made_up_for_, {}))
    complete_signal(server_.connection().store(), note.id);
}

using binlog::Event;
using binlog::EventType;
using State = Group::State;

bool begins_group(const Event& event) {
  return event.type == EventType::MariadbGtid || event.type == EventType::MysqlGtid ||
         event.type == EventType::AnonymousGtid || event.type == EventType::TaggedGtid;
}

// Only MySQL has the microseconds.
Timestamp commit_time_of(const Event& gtid) {
  constexpr size_t kTimeAt = 42;
  constexpr size_t kTimeBytes = 7;
  const bool has_time =
      (gtid.type == EventType::MysqlGtid || gtid.type == EventType::AnonymousGtid) &&
      gtid.body.size() >= kTimeAt + kTimeBytes;
  if (!has_time) return Timestamp(std::chrono::seconds(gtid.seconds));
  return Timestamp(std::chrono::microseconds(
      ByteReader(gtid.body.substr(kTimeAt)).little_endian(kTimeBytes) & ((uint64_t{1} << 55) - 1)));
}

// The log has a prepared XA transaction's changes, and only later its fate. The bookmark keeps
// where they are, and they are read again at its commit.
//
// Altering a CD table commits, so whatever may lead to that waits until the session has confirmed
// all before it.
class BinlogReader final : public LogReader {
 public:
  BinlogReader(Server& server, const std::string& bookmark, CatalogListener& catalog)
      : server_(server),
        catalog_(catalog),
        bookmark_(parse_bookmark(bookmark)),
        gtids_(bookmark_.gtids, server.is_mariadb()),
        stream_(open_stream(server, bookmark_)),
        player_(server, catalog, is_on_own_server() ? bookmark_.blind_until : 0,
                bookmark_.shows_temporary_tables),
        group_(server, player_),
        settings_(server, is_on_own_server() ? bookmark_.replicated : std::nullopt) {
    catalog.hold_register();
    look_at_settings();
    if (is_on_own_server()) {
      rank_ = bookmark_.place.rank();
      player_.tracker().audit(rank_);
    } else {
      begin_on_another_server();
    }
  }

  bool read(LogListener& listener, Duration wait) override {
    if (awaits_confirmation_) return false;
    if (const auto due = std::exchange(due_, std::nullopt)) {
      deliver(*due, listener);
      return true;
    }
    if (!transaction_ && settings_.is_due()) look_at_settings();
    if (!transaction_ && is_on_own_server() && player_.tracker().audit(rank_)) {
      if (std::exchange(confirmed_, false))
        player_.tracker().finish_audit();
      else
        awaits_confirmation_ = true;
      return true;
    }
    const std::optional<Event> event = (replay_ ? replay_ : stream_)->next(wait);
    if (event) take(*event, listener);
    return event.has_value();
  }

  LogPosition position() const override { return {rank_}; }

  std::string bookmark() const override {
    Bookmark now = bookmark_;
    now.gtids = gtids_.text();
    now.replicated = settings_.replicated();
    now.blind_until = player_.reach().blind_until();
    now.shows_temporary_tables = player_.shows_temporary_tables();
    return to_json(now);
  }

  void expect_signals() override { look_at_settings(); }
  bool has_work_in_hand() const override { return player_.tracker().is_auditing(); }
  bool awaits_confirmation() const override { return awaits_confirmation_; }
  void confirm(LogPosition /*position*/) override {
    awaits_confirmation_ = false;
    confirmed_ = true;
    settings_.complete_notes();
  }
  void close() override {}

 private:
  bool is_on_own_server() const { return bookmark_.server_id == server_.id(); }

  void look_at_settings() {
    if (const auto reason = settings_.look()) player_.play(Loss{*reason});
  }

  // Its log may have the transactions in another order, so only the GTIDs say what was read until
  // all that it has now is behind us.
  void begin_on_another_server() {
    log::info("server {} has taken the place of server {}; going on by GTID", server_.id(),
              bookmark_.server_id);
    handover_end_ = server_.end_of_log().rank();
    std::erase_if(bookmark_.prepared, [](const auto& entry) { return entry.second != 0; });
    catalog_.on_failover();
  }

  void take(const Event& event, LogListener& listener) {
    if (begins_group(event) || (!transaction_ && !event.is_incidental())) {
      if (replay_) return group_.begin(event, true);
      if (transaction_) abandon(listener);
      begin(event);
      if (begins_group(event)) return;
    }
    if (!transaction_) return advance();
    State state = group_.add(event);
    if (state == State::Open) return;
    if (state != State::Full && state != State::Committed) state = settle_xa(state);
    if (state == State::Open) return;
    const bool must_wait =
        !is_streaming_ && (state == State::Full || player_.would_alter(group_.actions()));
    if (!must_wait) return deliver(state, listener);
    due_ = state;
    awaits_confirmation_ = true;
  }

  void begin(const Event& first) {
    transaction_ = {static_cast<int64_t>(stream_->start().rank()), commit_time_of(first)};
    gtid_.reset();
    if (begins_group(first)) {
      gtid_body_ = first.body;
      gtid_.emplace(first).body = gtid_body_;
    }
    group_.begin(first, false);
  }

  // A crash cut the transaction short in the log, and the server rolled it back.
  void abandon(LogListener& listener) {
    if (!std::exchange(is_streaming_, false)) return;
    player_.play(Loss{"a very large transaction was cut short in the log"});
    player_.end_transaction({rank_}, listener);
  }

  // Returns Open if the transaction's changes are now to be read again.
  State settle_xa(State state) {
    const uint64_t start = group_.may_matter() ? transaction_.value().id : 0;
    xa_change_ = {group_.xa_name(), state == State::Prepared ? std::optional(start) : std::nullopt};
    if (state == State::Prepared || state == State::XaRolledBack) return State::Committed;
    const auto known = bookmark_.prepared.find(group_.xa_name());
    try {
      if (state == State::XaCommitted && known == bookmark_.prepared.end()) throw LogLost("");
      const uint64_t rank = state == State::XaCommitted ? known->second : start;
      if (rank == 0) return State::Committed;
      replay_ = std::make_unique<binlog::Stream>(std::make_unique<binlog::Dump>(
          server_.connection().address(), stream_->place().at(rank)));
      replay_->await_start();
      return State::Open;
    } catch (const LogLost&) {
      group_.add_loss(
          "an XA transaction was committed whose changes lie before the log that Capture can read");
      return State::Committed;
    }
  }

  void deliver(State state, LogListener& listener) {
    // Whoever has sent one takes its answer to mean that nothing before it was missed.
    if (Player::has_signal(group_.actions())) look_at_settings();
    player_.play(group_.actions(), transaction_.value(), listener);
    group_.release_actions();
    confirmed_ = false;
    is_streaming_ = state == State::Full;
    if (is_streaming_) return;
    replay_.reset();
    transaction_.reset();
    if (gtid_) gtids_.add(*gtid_);
    if (const auto change = std::exchange(xa_change_, std::nullopt)) {
      bookmark_.prepared.erase(change->name);
      if (change->start) bookmark_.prepared[change->name] = *change->start;
    }
    advance();
    player_.end_transaction({stream_->place().rank()}, listener);
  }

  void advance() {
    const uint64_t rank = stream_->place().rank();
    if (rank < handover_end_) return;
    rank_ = rank;
    bookmark_.server_id = server_.id();
    bookmark_.place = stream_->place();
    bookmark_.file_time = stream_->file_time();
  }

  struct XaChange {
    std::string name;
    std::optional<uint64_t> start;  // if it is now prepared
  };

  Server& server_;
  CatalogListener& catalog_;
  // As of the end of the last transaction.
  Bookmark bookmark_;
  binlog::GtidState gtids_;
  uint64_t rank_ = 0;
  uint64_t handover_end_ = 0;

  std::unique_ptr<binlog::Stream> stream_;
  std::unique_ptr<binlog::Stream> replay_;  // of an XA transaction
  Player player_;
  Group group_;
  SettingsWatch settings_;

  // The transaction that is being read.
  std::optional<LogTransaction> transaction_;
  std::optional<Event> gtid_;
  std::string gtid_body_;
  std::optional<XaChange> xa_change_;
  bool is_streaming_ = false;  // a part of it has been played
  std::optional<State> due_;   // once the session has confirmed

  bool awaits_confirmation_ = false;
  bool confirmed_ = false;  // and nothing was played since
};

// Reads on connections of its own, and asks the catalogue through `server`'s. Both arguments
// outlive it.
std::unique_ptr<LogReader> open_binlog(Server& server, const std::string& bookmark,
                                       CatalogListener& catalog) {
  return std::make_unique<BinlogReader>(server, bookmark, catalog);
}

class BinlogEngine final : public MariadbEngine, public LogEngine {
 public:
  using MariadbEngine::MariadbEngine;

  Binding cd_binding() const override { return Binding::Bytes; }

  std::vector<int64_t> log_ids(const Registration& registration) const override {
    return {table_id(registration)};
  }

  std::unique_ptr<LogReader> open_log(const std::string& bookmark,
                                      CatalogListener& catalog) override {
    note_log_faults(server());  // even if the log then cannot be opened
    if (!server().connection().query_flag("SELECT @@global.binlog_format = 'ROW'")) {
      throw UsageError(
          "binlog_format is not ROW, so Capture would hear neither changes nor signals. "
          "'synchpoint-capture check' tells what to set.");
    }
    some_place_ = server().end_of_log();
    return open_binlog(server(), bookmark, catalog);
  }

  // A commit of Capture's at the source would come after them. MySQL's snapshots wait by
  // themselves.
  void await_all_visible(std::span<const int64_t> transaction_ids) override {
    Connection& source = server().connection();
    if (transaction_ids.empty() || !source.is_distributed() || !server().is_mariadb()) return;
    const auto last = static_cast<uint64_t>(transaction_ids.back());
    for (const Deadline limit(std::chrono::seconds(10));
         mariadb::snapshot_place(source).rank() <= last; pause_for(Duration(2))) {
      if (limit.passed())
        throw TryLater(
            "a transaction is in the log, but the source does not show it yet. See "
            "whether it waits for a semi-synchronous replica.");
    }
  }

  LogPosition end_of_log() override { return {server().end_of_log().rank()}; }

  RuleCheck plan_rule_check() override {
    std::set<TableName> names;
    for (const SourceTable& table : user_tables()) names.insert(table.name);
    return {std::move(names), end_of_log()};
  }

  std::string spell(LogPosition position) const override {
    const mariadb::LogPlace place = some_place_.at(position.bytes);
    return fmt::format("{}:{}{}", place.file, place.offset, mariadb::server_suffix(server().id()));
  }

 private:
  mariadb::LogPlace some_place_;  // which tells the files' names
};

}  // namespace

std::unique_ptr<LogEngine> mariadb_log_engine(Connection& source) {
  return std::make_unique<BinlogEngine>(source);
}

}  // namespace synchpoint::capture
