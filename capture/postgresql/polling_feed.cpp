#include <thread>

#include "capture/postgresql/feed.hpp"
#include "capture/postgresql/publication.hpp"
#include "capture/postgresql/slot.hpp"
#include "common/db/transaction.hpp"

namespace synchpoint::capture {
namespace {

// In messages. The server stores a bite whole, in memory or a temporary file, before it sends the
// first row. Bites start small so that Apply has work early, and grow because each costs a restart.
constexpr int64_t kFirstBite = 50000;
constexpr int64_t kBiteGrowth = 4;
constexpr int64_t kLargestBite = 1000000;
constexpr Duration kPollInterval{100};

class PollingFeed final : public Feed {
 public:
  PollingFeed(const Address& address, std::string slot, PgoutputParser& parser)
      : connection_(connect(address)),
        slot_(std::move(slot)),
        parser_(parser),
        confirmed_(parser.position()) {}

  bool read(LogListener& listener, Duration wait) override {
    if (next_row_ == rows_.size()) return fetch(wait);
    ++bite_->messages_read;
    parser_.parse(rows_[next_row_++][0].value_or(""), listener);
    return true;
  }

  bool awaits_confirmation() const override { return awaits_confirmation_; }

  void confirm(LogPosition position) override {
    confirmed_ = position;
    awaits_confirmation_ = false;
  }

  void close() override {
    if (bite_) {
      bite_.reset();  // which may take the connection along
      connection_ = connect(connection_->address());
    }
    advance_slot();
  }

  bool within_bite() const override { return bite_.has_value(); }

 private:
  struct Bite {
    explicit Bite(Connection& connection) : transaction(connection) {}

    Transaction transaction;
    std::unique_ptr<RowStream> messages;
    LogPosition end;
    int64_t messages_read = 0;
  };

  bool fetch(Duration wait) {
    try {
      if (!bite_ && !begin_bite(wait)) return false;
      next_row_ = 0;
      if (!bite_->messages->next(rows_)) end_bite();
      return true;
    } catch (const DatabaseError& error) {
      const bool refused = error.fault() == Fault::NoSpace || error.fault() == Fault::Denied;
      if (refused && (!bite_ || bite_->messages_read == 0)) throw BiteRefused(error);
      throw;
    }
  }

  bool begin_bite(Duration wait) {
    advance_slot();
    const LogPosition end = query_lsn(*connection_, "SELECT pg_current_wal_flush_lsn()");
    if (end <= parser_.position() || !next_bite_.passed()) {
      std::this_thread::sleep_for(std::min(wait, kPollInterval));
      return false;
    }
    // Between bites the slot is free, so someone else may have moved it.
    if (const auto gap = slot_gap(*connection_, confirmed_)) throw LogLost(*gap);
    next_bite_ = Deadline(kPollInterval);
    bite_.emplace(*connection_).end = end;
    bite_->messages = connection_->stream(
        {{"data"},
         fmt::format("pg_logical_slot_peek_binary_changes('{}', '{}', {}, 'proto_version', '1', "
                     "'publication_names', '{}')",
                     slot_, spell_lsn(end), bite_size_, kPublication),
         true});
    return true;
  }

  void end_bite() {
    // The next peek starts where the slot is, and would bring the same transactions again.
    awaits_confirmation_ = bite_->messages_read >= bite_size_;
    if (awaits_confirmation_) {
      bite_size_ = std::min(bite_size_ * kBiteGrowth, kLargestBite);
      next_bite_ = Deadline();
    } else {
      parser_.advance(bite_->end);
    }
    bite_->messages.reset();
    bite_->transaction.commit();
    bite_.reset();
  }

  void advance_slot() {
    if (std::exchange(advanced_, confirmed_) == confirmed_) return;
    connection_->query(
        "SELECT pg_replication_slot_advance(slot_name, CAST(? AS pg_lsn)) FROM "
        "pg_replication_slots "
        "WHERE slot_name = ? AND confirmed_flush_lsn < CAST(? AS pg_lsn)",
        {spell_lsn(confirmed_), slot_, spell_lsn(confirmed_)});
  }

  std::unique_ptr<Connection> connection_;
  std::string slot_;
  PgoutputParser& parser_;
  std::optional<Bite> bite_;
  int64_t bite_size_ = kFirstBite;
  RowBatch rows_;
  size_t next_row_ = 0;
  Deadline next_bite_;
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
