#pragma once

// Capture's commit protocol.
//
// A Batch is one transaction at the source, holding any number of whole source transactions:
//
//   1. It locks RESTART, and gives up unless that row is as this Capture left it. A second Capture,
//      or one that has lost its lock unnoticed, therefore writes nothing.
//   2. CD and UOW rows are written as memory fills, and signals are answered.
//   3. REGISTER and RESTART are updated, and all of it commits together.
//   4. Only then does the session confirm the log, up to the position that RESTART now holds.
//
// A crash before 3 leaves nothing, and the same log is read again. After 3 the next start skips
// what RESTART covers, whether or not the engine heard 4. If the commit's reply is lost, the next
// start reads RESTART and so learns the outcome.

#include "capture/run/register_cache.hpp"
#include "common/db/transaction.hpp"
#include "common/source/restart.hpp"
#include "common/source/signals.hpp"

namespace synchpoint::capture {

struct BatchTotals {
  int64_t cd_rows = 0;
  int64_t transactions = 0;
};

class Batch {
 public:
  // `committed` is RESTART as this Capture last saw it; commit() brings it up to date.
  Batch(Connection& source, RegisterEngine& engine, RegisterCache& cache, Restart& committed,
        BatchTotals& totals);

  RegisterEditor& editor() { return editor_; }

  void add_unit_of_work(Position position, const LogTransaction& transaction, const Actor& actor,
                        Field origin, const std::string& log_position);
  void add_cascade(const Sequence& place, int64_t spare_intents, const LogCascade& cascade);
  void note_commit_time(Timestamp time) { last_commit_time_ = time; }

  // Whether the waiting rows should be written now.
  bool is_full(size_t memory_limit) const;
  void write_rows() { write_rows(std::nullopt); }
  // The same if no more will come before the commit.
  void write_last_rows();
  // All that the source committed before `read_time` has been read.
  void commit(const std::string& log_position, const std::optional<std::string>& log_proof,
              std::optional<Timestamp> read_time);

 private:
  void write_rows(std::optional<CommitRange> whole);

  Connection& source_;
  RegisterCache& cache_;
  Restart& committed_;
  BatchTotals& totals_;
  Transaction transaction_;
  RegisterEditor editor_;

  RowBatch cascades_;
  size_t cd_bytes_ = 0;
  int64_t cd_rows_ = 0;
  bool has_written_ = false;
  std::optional<Timestamp> last_commit_time_;
};

}  // namespace synchpoint::capture
