#include "apply/engines/clickhouse/inserter.hpp"

#include "apply/engines/clickhouse/dialect.hpp"

namespace synchpoint::apply::clickhouse {
namespace {

// The server tells of an error only once a request has ended.
constexpr size_t kRequestBytes = size_t{256} << 20;
// It gives up on a request that is silent for long, as one is while a filter finds no rows.
constexpr Duration kLongestSilence = std::chrono::seconds(2);

}  // namespace

Inserter::Inserter(Host& host, const std::string& table, const Strings& columns, std::string id)
    : host_(host),
      statement_(spelt(
          fmt::format("INSERT INTO {} ({}) SETTINGS optimize_on_insert = {:d} FORMAT RowBinary\n",
                      table, join(columns, ", "), !id.empty()))),
      id_(std::move(id)) {}

Inserter::~Inserter() {
  if (sender_.valid()) pieces_.send("", 0, has_failed_.get_token());
}

void Inserter::hand_over() {
  if (!sender_.valid()) sender_ = std::async(std::launch::async, &Inserter::send_pieces, this);
  const size_t bytes = buffer_.size();
  if (!pieces_.send(std::exchange(buffer_, {}), bytes, has_failed_.get_token())) sender_.get();
  if (bytes > 0) buffer_.reserve(kBatchBytes + kBatchBytes / 8);
}

void Inserter::finish() {
  if (sender_.valid()) {
    if (!buffer_.empty()) hand_over();
    hand_over();
    sender_.get();
  } else if (!buffer_.empty()) {
    host_.run({statement_ + std::exchange(buffer_, {}), id_, !id_.empty()});
  }
}

void Inserter::send_pieces() {
  bool has_ended = false;
  size_t sent = 0;  // in this request
  const auto next_piece = [&] {
    auto piece = sent < kRequestBytes ? pieces_.receive(kLongestSilence) : std::nullopt;
    if (!piece) return std::string();
    has_ended = piece->empty();
    sent += piece->size();
    return std::move(*piece);
  };
  try {
    while (!has_ended) {
      sent = 0;
      if (const std::string first = next_piece(); !first.empty())
        host_.run({statement_ + first, id_, false, next_piece});
    }
  } catch (...) {
    has_failed_.request_stop();
    throw;
  }
}

}  // namespace synchpoint::apply::clickhouse
