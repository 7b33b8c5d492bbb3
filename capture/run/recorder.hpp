#pragma once

#include <unordered_map>

#include "capture/run/catalog_follower.hpp"
#include "common/capture/signals.hpp"

namespace synchpoint::capture {

// Turns the log's events into the rows of a batch. The session decides when that commits.
class Recorder final : public LogListener, public CatalogListener {
 public:
  // `engine` has a connection of its own, so that its locks on user tables stay short.
  Recorder(Connection& source, LogEngine& engine);

  void on_begin(const LogTransaction& transaction) override;
  void on_table(const LogTable& table) override;
  void on_change(const LogChange& change) override;
  void on_truncate(std::span<const int64_t> table_ids) override;
  void on_commit(LogPosition end) override;

  const Registrations& registrations() override { return registry_.registrations(); }
  int register_version() const override { return registry_.version(); }
  void hold_register() override { batch(); }
  bool captures(int64_t table_id) override;
  void on_altered(const std::vector<int>& registration_ids, const Inspector& inspect) override;
  void on_unlogged(int registration_id, const std::string& reason) override;
  void on_missed(int registration_id, const std::string& reason) override;

  const Restart& committed() const { return committed_; }
  bool within_transaction() const { return transaction_.has_value(); }
  bool has_batch() const { return batch_.has_value(); }
  // Begins one if there is none.
  Batch& batch();
  // Only between source transactions.
  void commit(const std::string& bookmark, std::optional<Timestamp> read_time);
  void reload_register();
  bool catalog_has_changed() { return !follower_.changed_registrations().empty(); }

  Clock::duration catalog_check_time() const { return follower_.check_time(); }
  void set_memory_limit(size_t bytes) { memory_limit_ = bytes; }
  // The commit time of the last transaction read.
  std::optional<Timestamp> log_time() const { return log_time_; }
  Requests& requests() { return requests_; }
  BatchTotals take_totals() { return std::exchange(totals_, {}); }

 private:
  // Null if it is gone, or is not being captured.
  Registration* captured(int registration_id);
  // Each with its route.
  std::span<Registry::Destination> routed_destinations(const LogTable& table);
  // Before the catalogue, or a refresh, is trusted to show what the transaction did.
  void await_visible();
  Sequence& sequence();
  void write_if_full();

  Connection& source_;
  LogEngine& engine_;
  Restart committed_;
  Registry registry_;
  CatalogFollower follower_;
  BatchTotals totals_;
  Requests requests_;
  std::optional<Batch> batch_;
  size_t memory_limit_ = 0;
  TableName signal_table_;
  std::unordered_map<int64_t, LogTable> log_tables_;

  std::optional<LogTransaction> transaction_;
  std::optional<Sequence> sequence_;  // once the transaction has a position
  bool seen_visible_ = false;
  std::vector<Signal> signals_;
  std::optional<std::string> origin_;  // once the transaction has shown that it is Apply's own
  std::optional<Timestamp> log_time_;
};

}  // namespace synchpoint::capture
