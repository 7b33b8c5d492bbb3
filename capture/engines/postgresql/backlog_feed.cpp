#include <atomic>
#include <thread>
#include <variant>

#include "capture/engines/postgresql/feed.hpp"
#include "common/base/channel.hpp"
#include "common/base/embedded_sql.hpp"
#include "common/base/log.hpp"
#include "common/db/transaction.hpp"
#include "common/engines/postgresql/slot.hpp"
#include "common/engines/postgresql/standbys.hpp"
#include "common/engines/registry.hpp"

namespace synchpoint::capture {
namespace {

// In bytes of log. The server stores a chunk whole, in memory or a temporary file, before it sends
// the first row. Chunks start small so that there is work early, and grow because each is decoded
// from the slot's restart position.
constexpr uint64_t kFirstChunk = uint64_t{8} << 20;
constexpr uint64_t kChunkGrowth = 4;
constexpr uint64_t kLargeChunk = uint64_t{256} << 20;

constexpr size_t kReadAheadBytes = size_t{24} << 20;

constexpr std::string_view kNeeds =
    ". The fast way needs a spare slot under max_replication_slots, and room for a temporary file.";

struct Refusal {
  std::string reason;
};

// The log that any reader of the slot goes through again before it gets to that position.
uint64_t rerun_before(Connection& source, const std::string& slot, LogPosition position) {
  const LogPosition restart =
      query_lsn(source, "SELECT restart_lsn FROM pg_replication_slots WHERE slot_name = ?", {slot});
  return position.bytes - std::min(restart, position).bytes;
}

// A slot can restart only where the server has logged its running transactions, which it does every
// 15 seconds, and when a slot is made. Returns a position after one more such place.
LogPosition log_restart_point(Connection& source, const std::string& slot) {
  if (is_in_recovery(source)) return flushed_end(source);
  const std::string spare = slot + "_spare";
  try {
    Transaction transaction(source);
    source.execute("SET LOCAL lock_timeout = 50");  // it then waits for those transactions
    source.query(
        "SELECT pg_drop_replication_slot(slot_name) FROM pg_create_logical_replication_slot(CAST(? "
        "AS name), 'pgoutput', true)",
        {spare});
    transaction.commit();
  } catch (const DatabaseError& error) {
    if (error.fault() == Fault::ConnectionLost) throw;
    log::debug("no spare slot was made: {}", error.what());
  }
  const LogPosition end = flushed_end(source);
  await_standbys(source);  // which the server does not for a copy of the slot
  return end;
}

// Messages; the end of a chunk; or why no more will come.
using Piece = std::variant<RowBatch, LogPosition, Refusal, std::exception_ptr>;

// The thread that has the server decode, and its connection.
class Decoder {
 public:
  Decoder(Connection& source, std::string slot, LogPosition from, LogPosition goal)
      : source_(source),
        connection_(connect(source.address())),
        backend_(connection_->query_value("SELECT pg_backend_pid()").value_or("")),
        slot_(std::move(slot)),
        confirmed_(from),
        thread_([=, this](const std::stop_token& stop) { run(stop, from, goal); }) {}

  ~Decoder() {
    thread_.request_stop();
    try {
      if (!ended_) source_.query("SELECT pg_cancel_backend(CAST(? AS int))", {backend_});
    } catch (const std::exception& error) {
      log::write(log::Level::Debug, error.what());  // then the chunk under way is waited out
    }
  }
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;

  std::optional<Piece> receive(Duration wait) { return pieces_.receive(wait); }
  void confirm(LogPosition position) { confirmed_ = position; }

 private:
  void run(const std::stop_token& stop, LogPosition from, LogPosition goal) {
    try {
      decode(stop, from, goal);
    } catch (const DatabaseError& error) {
      const bool refused = error.fault() == Fault::NoSpace || error.fault() == Fault::Denied;
      pieces_.send(refused && !within_chunk_ ? Piece(Refusal{error.what() + std::string(kNeeds)})
                                             : std::current_exception(),
                   0, stop);
    } catch (...) {
      pieces_.send(std::current_exception(), 0, stop);
    }
    ended_ = true;
  }

  void decode(const std::stop_token& stop, LogPosition position, LogPosition goal) {
    connection_->query(embedded_sql("postgresql/decoding.sql"));
    const std::string copy = copy_slot(position);
    LogPosition released = position;
    for (uint64_t size = kFirstChunk; position < goal;) {
      const uint64_t rerun = rerun_before(*connection_, copy, position);
      if (rerun > kLongestRerun) {
        pieces_.send(Refusal{"a long transaction holds the slot's restart position back"}, 0, stop);
        return;
      }
      size = std::min(std::max(size, rerun * 2), kLargeChunk);
      position =
          goal.bytes - position.bytes < size * 3 / 2 ? goal : LogPosition{position.bytes + size};
      const bool had_messages = send_chunk(stop, copy, position);
      if (!pieces_.send(position, 0, stop)) return;
      // An empty chunk has probably ended within a large transaction, which the next one repeats.
      size = had_messages ? size * kChunkGrowth : kLargeChunk;
      if (const LogPosition confirmed = confirmed_;
          position < goal && confirmed.bytes - released.bytes >= kLargeChunk) {
        advance_slot(*connection_, slot_, released = confirmed);
      }
    }
  }

  // The server drops the copy when the connection ends.
  std::string copy_slot(LogPosition from) {
    advance_slot(*connection_, slot_, from);
    std::string copy = slot_ + "_" + backend_;
    const LogPosition start = query_lsn(
        *connection_,
        "SELECT lsn FROM pg_copy_logical_replication_slot(CAST(? AS name), CAST(? AS name), true)",
        {slot_, copy});
    if (start > from) throw LogLost(fmt::format("someone else has moved the slot {}", slot_));
    return copy;
  }

  bool send_chunk(const std::stop_token& stop, const std::string& copy, LogPosition end) {
    Transaction transaction(*connection_);
    const auto messages =
        connection_->stream(slot_messages(*connection_, SlotUse::Consume, copy, end));
    for (RowBatch batch; messages->next(batch);) {
      within_chunk_ = true;
      const size_t bytes = batch.memory();
      if (!pieces_.send(std::exchange(batch, RowBatch()), bytes, stop)) throw Interrupted();
    }
    transaction.commit();
    return std::exchange(within_chunk_, false);
  }

  Connection& source_;
  std::unique_ptr<Connection> connection_;
  std::string backend_;
  std::string slot_;
  std::atomic<LogPosition> confirmed_;
  std::atomic<bool> ended_ = false;
  bool within_chunk_ = false;  // some of its messages have been passed on
  Channel<Piece> pieces_{kReadAheadBytes};
  std::jthread thread_;
};

class DecodedBacklog final : public BacklogFeed {
 public:
  DecodedBacklog(Connection& source, const std::string& slot, PgoutputParser& parser)
      : source_(source),
        slot_(slot),
        parser_(parser),
        confirmed_(parser.position()),
        goal_(log_restart_point(source, slot)),
        decoder_(std::make_unique<Decoder>(source, slot, confirmed_, goal_)) {}

  bool read(LogListener& listener, Duration wait) override {
    if (next_message_ < messages_.size()) {
      parser_.parse(messages_[next_message_++][0].value_or(""), listener);
      return true;
    }
    std::optional<Piece> piece = decoder_->receive(wait);
    if (piece) std::visit([this](auto& content) { this->take(std::move(content)); }, *piece);
    return piece.has_value();
  }

  bool awaits_confirmation() const override { return refusal_ || parser_.position() >= goal_; }

  void confirm(LogPosition position) override {
    confirmed_ = position;
    decoder_->confirm(position);
  }

  void close() override {
    decoder_.reset();
    await_idle_slot(source_);
    advance_slot(source_, slot_, confirmed_);
  }

  const std::optional<std::string>& refusal() const override { return refusal_; }

 private:
  void take(RowBatch messages) {
    messages_ = std::move(messages);
    next_message_ = 0;
  }
  void take(LogPosition end_of_chunk) { parser_.advance(end_of_chunk); }
  void take(Refusal refusal) { refusal_ = std::move(refusal.reason); }
  static void take(const std::exception_ptr& error) { std::rethrow_exception(error); }

  Connection& source_;
  std::string slot_;
  PgoutputParser& parser_;
  LogPosition confirmed_;
  LogPosition goal_;
  std::unique_ptr<Decoder> decoder_;
  RowBatch messages_;
  size_t next_message_ = 0;
  std::optional<std::string> refusal_;
};

}  // namespace

void shorten_rerun(Connection& source, const std::string& slot, LogPosition position) {
  if (rerun_before(source, slot, position) <= kFirstChunk) return;
  source.query(
      "SELECT pg_replication_slot_advance(slot_name, confirmed_flush_lsn) FROM "
      "pg_replication_slots WHERE slot_name = ?",
      {slot});
}

std::unique_ptr<BacklogFeed> backlog_feed(Connection& source, const std::string& slot,
                                          PgoutputParser& parser) {
  return std::make_unique<DecodedBacklog>(source, slot, parser);
}

}  // namespace synchpoint::capture
