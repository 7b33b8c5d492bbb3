#pragma once

#include <future>

#include "apply/engines/clickhouse/host.hpp"
#include "common/base/channel.hpp"
#include "common/db/row_batch.hpp"

namespace synchpoint::apply::clickhouse {

// Sends rows while more are made. Each request becomes at least one part, which the server must
// merge with others, so there are as few as can be. It occupies the host until it finishes.
class Inserter {
 public:
  // `table` and `columns` are quoted. Without an `id` the rows are a stage's: they have no versions
  // to merge, and sending them twice would do harm.
  Inserter(Host& host, const std::string& table, const Strings& columns, std::string id);
  ~Inserter();
  Inserter(const Inserter&) = delete;
  Inserter& operator=(const Inserter&) = delete;

  // Append a row in RowBinary to the one, and then call the other.
  std::string& buffer() { return buffer_; }
  void end_row() {
    if (buffer_.size() >= kBatchBytes) hand_over();
  }
  // More rows may follow.
  void finish();

 private:
  void hand_over();
  void send_pieces();

  Host& host_;
  std::string statement_;
  std::string id_;
  std::string buffer_;
  Channel<std::string> pieces_{4 * kBatchBytes};  // of whole rows; an empty one is the last
  std::stop_source has_failed_;
  std::future<void> sender_;
};

}  // namespace synchpoint::apply::clickhouse
