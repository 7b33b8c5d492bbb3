#pragma once

#include <unordered_map>
#include <unordered_set>

#include "capture/run/batch.hpp"
#include "common/source/signals.hpp"

namespace synchpoint::capture {

// Keeps registrations and CD tables in step with the source's catalogue. Where the log shows no
// DDL, this runs before every commit: progress is never published past a change that went unseen.
class CatalogFollower {
 public:
  CatalogFollower(LogEngine& engine, RegisterCache& cache) : engine_(engine), cache_(cache) {}

  // The registrations that follow() would look at.
  std::vector<int> changed_registrations();
  // How long that took when it was last asked.
  Clock::duration check_time() const { return check_time_; }
  // If a table has changed, the register's destinations are no longer valid afterwards.
  void follow(Batch& batch);

  // The same for changes that the log has shown.
  void follow(Batch& batch, const std::vector<int>& changed, const Inspector& inspect);

 private:
  LogEngine& engine_;
  RegisterCache& cache_;
  Clock::duration check_time_{};
  std::map<int, Deadline> next_attempt_;  // for those that could not be repaired
};

// Turns the log's events into the rows of a batch. The session decides when that commits.
class Recorder final : public LogListener, public CatalogListener {
 public:
  // `engine` has a connection of its own, so that its locks on user tables stay short.
  Recorder(Connection& source, LogEngine& engine);

  void on_begin(const LogTransaction& transaction) override;
  void on_table(const LogTable& table) override;
  void on_change(const LogChange& change) override;
  void on_truncate(std::span<const int64_t> table_ids) override;
  void on_actor(std::string_view name) override { actor_ = {std::string(name)}; }
  void on_commit(LogPosition end) override;

  const Registrations& registrations() override { return cache_.registrations(); }
  int register_version() const override { return cache_.version(); }
  void hold_register() override { batch(); }
  bool captures(int64_t table_id) override;
  void on_altered(const std::vector<int>& registration_ids, const Inspector& inspect) override;
  void on_unlogged(int registration_id, const std::string& reason) override;
  void on_missed(int registration_id, const std::string& reason) override;
  void on_failover() override;
  void on_cascade(const LogCascade& cascade) override;

  const Restart& committed() const { return committed_; }
  bool within_transaction() const { return transaction_.has_value(); }
  bool has_batch() const { return batch_.has_value(); }
  // Begins one if there is none.
  Batch& batch();
  // Only between source transactions. It waits until the source shows all of them, so that no
  // snapshot which is taken later lacks a change that a target may have passed.
  void commit(const LogReader& reader, std::optional<Timestamp> read_time);
  // Between source transactions, for signals that the log has not shown.
  void obey(const std::vector<Signal>& signals, Timestamp seen);
  void reload_register();
  // Makes the next commit bring each table's own row of the register up to date.
  void settle_soon() { cache_.settle_soon(); }
  // As RegisterEditor::follow_members(), in a batch that has no rows yet.
  void follow_members();
  bool catalog_has_changed();

  Clock::duration catalog_check_time() const { return follower_.check_time(); }
  void set_memory_limit(size_t bytes) { memory_limit_ = bytes; }
  // The commit time of the last transaction read.
  std::optional<Timestamp> log_time() const { return log_time_; }
  Requests& requests() { return requests_; }
  BatchTotals take_totals() { return std::exchange(totals_, {}); }

 private:
  // Null if it is gone, or is not being captured.
  Registration* captured(int registration_id);
  void follow_catalog();
  // For a table that no registration knows, which may be a new partition of one.
  void look_for_parent(const LogTable& table);
  // Its copies are refreshed, and its histories stop.
  void note_missed(Registration& registration, const std::string& reason,
                   const std::vector<RowScope>& scopes = {});
  // Each with its route.
  std::span<RegisterCache::Destination> routed_destinations(const LogTable& table);
  // Before the catalogue, or a refresh, is trusted to show what the transaction did.
  void await_visible();
  Sequence& sequence();
  void write_if_full();
  void hear(Signal signal);

  Connection& source_;
  LogEngine& engine_;
  Restart committed_;
  RegisterCache cache_;
  CatalogFollower follower_;
  BatchTotals totals_;
  Requests requests_;
  std::optional<Batch> batch_;
  size_t memory_limit_ = 0;
  TableName signal_table_;  // as the log would name it
  std::unordered_map<int64_t, LogTable> log_tables_;
  std::vector<int64_t> batch_transactions_;  // the ids of those that have a position in the batch
  std::unordered_set<int64_t> strangers_;    // tables whose parent was looked for in this batch
  std::unordered_set<int64_t> known_ids_;    // under which any registration has had changes logged
  int known_ids_version_ = -1;               // of the cache, when those were last gathered

  std::optional<LogTransaction> transaction_;
  std::optional<Sequence> sequence_;  // once the transaction has a position
  bool seen_visible_ = false;
  std::vector<Signal> signals_;
  Actor actor_;
  std::optional<std::string> origin_;  // once the transaction has shown that it is Apply's own
  std::optional<Timestamp> log_time_;
};

}  // namespace synchpoint::capture
