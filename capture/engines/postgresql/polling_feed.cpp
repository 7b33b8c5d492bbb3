#include <thread>

#include "capture/engines/postgresql/feed.hpp"
#include "common/base/embedded_sql.hpp"
#include "common/db/transaction.hpp"
#include "common/engines/postgresql/slot.hpp"
#include "common/engines/postgresql/standbys.hpp"
#include "common/engines/registry.hpp"

namespace synchpoint::capture {
namespace {

// The server stores a chunk whole, in memory or a temporary file, before it sends the first row.
constexpr int64_t kMessagesPerChunk = 1000000;
constexpr Duration kPollInterval{100};

class PollingFeed final : public Feed {
 public:
  PollingFeed(const Address& address, std::string slot, PgoutputParser& parser)
      : connection_(connect(address)),
        slot_(std::move(slot)),
        parser_(parser),
        confirmed_(parser.position()) {
    connection_->query(embedded_sql("postgresql/decoding.sql"));
  }

  bool read(LogListener& listener, Duration wait) override {
    if (!chunk_ && !begin_chunk(wait)) return false;
    if (next_row_ == rows_.size()) {
      next_row_ = 0;
      if (!chunk_->messages->next(rows_)) {
        end_chunk();
        return true;
      }
    }
    ++chunk_->messages_read;
    parser_.parse(rows_[next_row_++][0].value_or(""), listener);
    return true;
  }

  bool awaits_confirmation() const override { return awaits_confirmation_; }

  void confirm(LogPosition position) override {
    confirmed_ = position;
    awaits_confirmation_ = false;
  }

  void close() override {
    if (!chunk_) move_slot();
  }

 private:
  struct Chunk {
    explicit Chunk(Connection& connection) : transaction(connection) {}

    Transaction transaction;
    std::unique_ptr<RowStream> messages;
    LogPosition end;
    int64_t messages_read = 0;
  };

  bool begin_chunk(Duration wait) {
    move_slot();
    const LogPosition end = flushed_end(*connection_);
    if (end <= parser_.position() || !next_chunk_.passed()) {
      std::this_thread::sleep_for(std::min(wait, kPollInterval));
      return false;
    }
    await_standbys(*connection_);  // as the server would, but without a limit
    // Between chunks the slot is free, so someone else may have moved it.
    if (const auto gap = slot_gap(*connection_, confirmed_)) throw LogLost(*gap);
    next_chunk_ = Deadline(kPollInterval);
    chunk_.emplace(*connection_).end = end;
    chunk_->messages = connection_->stream(
        slot_messages(*connection_, SlotUse::Peek, slot_, end, kMessagesPerChunk));
    return true;
  }

  void end_chunk() {
    if (chunk_->messages_read < kMessagesPerChunk) parser_.advance(chunk_->end);
    // The next peek starts where the slot is, and would bring the same transactions again.
    awaits_confirmation_ = chunk_->messages_read >= kMessagesPerChunk;
    chunk_->messages.reset();
    chunk_->transaction.commit();
    chunk_.reset();
  }

  void move_slot() {
    if (std::exchange(advanced_, confirmed_) != confirmed_)
      advance_slot(*connection_, slot_, confirmed_);
  }

  std::unique_ptr<Connection> connection_;
  std::string slot_;
  PgoutputParser& parser_;
  std::optional<Chunk> chunk_;
  RowBatch rows_;
  size_t next_row_ = 0;
  Deadline next_chunk_;
  LogPosition confirmed_;
  LogPosition advanced_;
  bool awaits_confirmation_ = false;
};

}  // namespace

std::unique_ptr<Feed> polling_feed(const Address& address, const std::string& slot,
                                   PgoutputParser& parser) {
  return std::make_unique<PollingFeed>(address, slot, parser);
}

}  // namespace synchpoint::capture
