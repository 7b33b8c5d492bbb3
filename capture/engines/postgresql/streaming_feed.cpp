#include "capture/engines/postgresql/feed.hpp"
#include "common/base/embedded_sql.hpp"
#include "common/engines/postgresql/link.hpp"
#include "common/engines/postgresql/publication.hpp"
#include "common/engines/postgresql/session.hpp"
#include "common/engines/postgresql/slot.hpp"

namespace synchpoint::capture {
namespace {

using postgresql::Link;

constexpr Duration kPingInterval = std::chrono::seconds(1);

class StreamingFeed final : public Feed {
 public:
  StreamingFeed(const Address& address, const std::string& slot, PgoutputParser& parser)
      : link_(address, Link::Purpose::Replication), parser_(parser), confirmed_(parser.position()) {
    postgresql::fix_settings(address, [this](const std::string& sql) {
      return postgresql::rows_of(link_.execute(sql).get());
    });
    link_.execute(embedded_sql("postgresql/decoding.sql"));
    // Writing a huge transaction may keep us from answering for longer than any time-out.
    link_.execute("SET wal_sender_timeout = 0");
    link_.execute(
        fmt::format("START_REPLICATION SLOT {} LOGICAL {} (proto_version '1', publication_names "
                    "'{}', messages '{}')",
                    slot, spell_lsn(confirmed_), kPublication, reads_messages(address)));
  }

  bool read(LogListener& listener, Duration wait) override {
    std::string_view message;
    Link::Arrival arrival = link_.take_copy_data(message);
    if (arrival == Link::Arrival::NotYet && await_input(wait)) {
      arrival = link_.take_copy_data(message);
      if (arrival == Link::Arrival::NotYet) return true;
    }
    if (arrival == Link::Arrival::NotYet) return false;
    if (arrival == Link::Arrival::End) {
      link_.finish();
      throw DatabaseError(Fault::ConnectionLost, "08006", "the server has ended the log's stream");
    }
    ByteReader reader(message);
    if (reader.byte() == 'w') {
      reader.bytes(3 * sizeof(uint64_t));  // two positions and a time
      parser_.parse(reader.rest(), listener);
    } else {
      hear_keepalive(reader);
    }
    return true;
  }

  bool awaits_confirmation() const override { return false; }

  void confirm(LogPosition position) override {
    confirmed_ = position;
    send_status(false);
  }

  void close() override {
    link_.end_copy_in();
    const Deadline limit(std::chrono::seconds(1));
    std::string_view unwanted;
    while (!limit.passed()) {
      const Link::Arrival arrival = link_.take_copy_data(unwanted);
      if (arrival == Link::Arrival::End) break;
      if (arrival == Link::Arrival::NotYet) link_.await_input(limit.left());
    }
    link_.close();
  }

 private:
  bool await_input(Duration wait) {
    if (link_.await_input(wait)) {
      next_ping_ = Deadline(kPingInterval);
      silence_.reset();
      return true;
    }
    if (next_ping_.passed()) {
      send_status(true);
      next_ping_ = Deadline(kPingInterval);
      if (!silence_) silence_ = Deadline(postgresql::kSilenceLimit);
    }
    if (silence_ && silence_->passed()) {
      link_.require_server_at_work();
      silence_.reset();
    }
    return false;
  }

  void hear_keepalive(ByteReader& reader) {
    parser_.advance({reader.integer<uint64_t>()});
    reader.integer<int64_t>();  // the server's time
    if (reader.byte() != 0) send_status(false);
  }

  // A server that shuts down waits until we have flushed all that it has sent, and takes the
  // written position for that if we name none. Otherwise it would wait for ever, since by then
  // RESTART cannot be written.
  void send_status(bool wants_reply) {
    std::string status = "r";
    const auto put = [&status](uint64_t number) {
      for (int shift = 56; shift >= 0; shift -= 8) status += static_cast<char>(number >> shift);
    };
    const bool news = std::exchange(reported_, confirmed_) != confirmed_;
    put(parser_.position().bytes);
    put(news ? confirmed_.bytes : 0);
    put(0);
    put((current_time() - kPostgresqlEpoch).count());
    status += static_cast<char>(wants_reply);
    link_.put_copy_data(status);
  }

  Link link_;
  PgoutputParser& parser_;
  LogPosition confirmed_;
  LogPosition reported_;
  Deadline next_ping_;
  std::optional<Deadline> silence_;  // runs from the first ping that went unanswered
};

}  // namespace

std::unique_ptr<Feed> streaming_feed(const Address& address, const std::string& slot,
                                     PgoutputParser& parser) {
  return std::make_unique<StreamingFeed>(address, slot, parser);
}

}  // namespace synchpoint::capture
