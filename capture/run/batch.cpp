#include "capture/run/batch.hpp"

#include "common/base/fault_point.hpp"
#include "common/control/control_tables.hpp"
#include "common/control/layout.hpp"
#include "common/control/neighbours.hpp"

namespace synchpoint::capture {
namespace {

const Strings& cascade_columns() {
  static const Strings kColumns{"ibmsnap_commitseq", "ibmsnap_intentseq", "spare_intents",
                                "parent_owner",      "parent_table",      "old_values",
                                "new_values"};
  return kColumns;
}

}  // namespace

Batch::Batch(Connection& source, RegisterEngine& engine, RegisterCache& cache, Restart& committed,
             BatchTotals& totals)
    : source_(source),
      cache_(cache),
      committed_(committed),
      totals_(totals),
      transaction_(source),
      editor_(source, engine, cache.registrations(), committed.max_commitseq),
      cascades_(cascade_columns().size()) {
  const Restart stored = lock_restart(source);
  if (stored.epoch != committed.epoch || stored.log_position != committed.log_position ||
      stored.max_commitseq != committed.max_commitseq) {
    throw TryLater("another Capture has moved ibmsnap_restart");
  }
  if (stored.register_level != committed.register_level) {
    require_source_tables(source);
    cache.load();
    committed.register_level = stored.register_level;
  }
}

void Batch::add_unit_of_work(Position position, const LogTransaction& transaction,
                             const Actor& actor, Field origin, const std::string& log_position) {
  cache_.store().add_unit({position, transaction.id, transaction.commit_time, log_position,
                           actor.name, actor.login, origin});
  ++totals_.transactions;
}

void Batch::add_cascade(const Sequence& place, int64_t spare_intents, const LogCascade& cascade) {
  cascades_.add_integer(place.commit.value);
  cascades_.add_integer(place.intent);
  cascades_.add_integer(spare_intents);
  cascades_.add(cascade.parent.schema);
  cascades_.add(cascade.parent.table);
  cascades_.add(values_to_json(cascade.before));
  cascades_.add(cascade.after ? Field(values_to_json(*cascade.after)) : std::nullopt);
}

// Beyond a batch for each table a write gains nothing, and the log's reader stands still for
// longer.
bool Batch::is_full(size_t memory_limit) const {
  return cache_.waiting_bytes() + cascades_.memory() >=
         std::min(memory_limit, (cache_.tables_fed() + 1) * kBatchBytes / 2);
}

void Batch::write_rows(std::optional<CommitRange> whole) {
  cd_bytes_ += cache_.waiting_bytes();
  const auto rows = static_cast<int64_t>(cache_.write_rows(whole));
  cd_rows_ += rows;
  has_written_ = has_written_ || editor_.advanced();
  totals_.cd_rows += rows;

  if (cascades_.empty()) return;
  cd_bytes_ += cascades_.memory();
  source_.insert({quote(source_.control_table("cascades")), cascade_columns()}, cascades_);
  cascades_.clear();
}

void Batch::write_last_rows() {
  write_rows(has_written_
                 ? std::nullopt
                 : std::optional(CommitRange{committed_.max_commitseq.next(), editor_.position()}));
}

void Batch::commit(const std::string& log_position, const std::optional<std::string>& log_proof,
                   std::optional<Timestamp> read_time) {
  const Position before = committed_.max_commitseq;
  write_last_rows();
  Restart next = committed_;
  next.log_position = log_position;
  next.max_commitseq = editor_.position();
  next.total_rows += cd_rows_;
  const auto recent_positions = cache_.write_register(before, editor_.position());
  if (editor_.save()) ++next.register_level;
  follow_cd_rights(source_);

  const Timestamp now = current_time();
  if (editor_.advanced()) {
    publish_progress(source_, committed_, editor_.position(), last_commit_time_.value_or(now),
                     cd_bytes_, recent_positions);
  }
  ControlTables::Assignments values{
      {"log_position", log_position},        {"log_proof", log_proof},
      {"max_commitseq", editor_.position()}, {"register_level", next.register_level},
      {"total_rows", next.total_rows},       {"curr_commit_time", now}};
  if (read_time) values.push_back({"read_time", read_time});
  if (last_commit_time_) values.push_back({"max_commit_time", last_commit_time_});
  ControlTables(source_).update("restart", values, {});

  if (editor_.advanced()) fault_point("capture-before-commit");
  transaction_.commit();
  if (editor_.advanced()) fault_point("capture-after-commit");
  committed_ = next;
  // After a failover the slot must not be ahead of RESTART.
  source_.dialect().await_standbys(source_);
  if (editor_.advanced()) source_.notify(kProgressChannel);
}

}  // namespace synchpoint::capture
