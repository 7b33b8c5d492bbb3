#include "common/source/pack_pruner.hpp"

#include <set>

#include "common/base/fault_point.hpp"
#include "common/base/ranges.hpp"
#include "common/control/control_tables.hpp"
#include "common/db/transaction.hpp"

namespace synchpoint::capture {
namespace {

// Of one transaction of the pruner's.
constexpr int64_t kPositionsAtOnce = 200'000;
constexpr int kMixedPacksAtOnce = 1000;

// What becomes of some mixed packs.
struct Sorting {
  std::map<int, Packer> kept;
  std::map<int, Position> last_dropped;
  PruneResult dropped;
};

class PackPruner {
 public:
  PackPruner(Connection& source, const PruneBounds& bounds, std::stop_token stop)
      : source_(source), control_(source), bounds_(bounds), stop_(std::move(stop)) {
    for (const auto& [id, registration] : bounds.registrations)
      table_bounds_[id] = bounds.of(registration);
    table_bounds_[kUowPack] = bounds.of_units();
  }

  PruneResult run() {
    Position units_bound = table_bounds_.at(kUowPack);
    control_.execute("DELETE FROM {rejected} WHERE ibmsnap_commitseq <= ?",
                     {std::min(units_bound, bounds_.expired)});
    for (const Row row : oldest_packs()) {
      const int table = Fields(row).small_integer();
      if (table_bounds_.contains(table))
        result_.cd_rows += delete_packs(table, table_bounds_.at(table));
    }
    while (!stop_.stop_requested() && sort_out_mixed_packs()) throw_if_stop_requested();
    // A pack stays whole until its last line may go, and each of its lines needs its UOW row.
    for (const Row row : oldest_packs())
      units_bound = std::min(units_bound, Fields(row.from(1)).position().previous());
    result_.uow_rows += delete_packs(kUowPack, units_bound);
    if (result_.cd_rows + repacked_ >= kRowsWorthReclaiming && !stop_.stop_requested())
      source_.dialect().reclaim_space(source_, source_.control_table("packs"));
    return result_;
  }

 private:
  // Each table that has packs of its own, and the first position of those.
  RowBatch oldest_packs() const {
    return control_.query(
        "SELECT r.registration_id, first_commitseq FROM {register} r, LATERAL (SELECT "
        "first_commitseq FROM {packs} p WHERE p.registration_id = r.registration_id ORDER BY "
        "last_commitseq, last_intentseq LIMIT 1) AS oldest WHERE r.registration_id > 0");
  }

  // Returns the number of their lines. A rejected transaction keeps its pack of UOW rows.
  int64_t delete_packs(int table, Position bound) {
    const std::string packs =
        "FROM {packs} WHERE registration_id = ? AND last_commitseq > ? AND last_commitseq <= ?";
    const std::string unless_rejected =
        table != kUowPack ? ""
                          : " AND NOT EXISTS (SELECT FROM {rejected} WHERE ibmsnap_commitseq "
                            "BETWEEN first_commitseq AND last_commitseq)";
    int64_t deleted = 0;
    for (Position from; !stop_.stop_requested(); throw_if_stop_requested()) {
      const auto first =
          control_.query_position("SELECT min(last_commitseq) " + packs, {table, from, bound});
      if (!first) break;
      const Position end = std::min(bound, Position{first->value + kPositionsAtOnce});
      Transaction transaction(source_);
      const RowBatch gone = control_.query(
          fmt::format("WITH gone AS (DELETE {}{} RETURNING line_count, last_commitseq) SELECT "
                      "sum(line_count), max(last_commitseq) FROM gone",
                      packs, unless_rejected),
          {table, std::exchange(from, end), end});
      Fields fields(gone[0]);
      deleted += fields.integer();
      if (table != kUowPack) note_pruned(source_, table, fields.position());
      commit(transaction);
    }
    return deleted;
  }

  // Returns whether there may be more.
  bool sort_out_mixed_packs() {
    const RowBatch packs = control_.query(
        fmt::format("SELECT first_commitseq, last_commitseq, mark, body FROM {{packs}} WHERE "
                    "registration_id = {} AND last_commitseq <= ? ORDER BY last_commitseq LIMIT {}",
                    kMixedPack, kMixedPacksAtOnce),
        {bounds_.captured});
    if (packs.empty()) return false;
    const Position first = Fields(packs[0]).position();
    const Position last = Fields(packs[packs.size() - 1].from(1)).position();
    Sorting sorting = sort_lines(packs, rejected_between(first, last));
    // One by one and beforehand, since Capture locks these rows in an order of its own.
    for (const auto& [table, position] : sorting.last_dropped)
      note_pruned(source_, table, position);

    Transaction transaction(source_);
    const int64_t deleted = control_.execute(
        "DELETE FROM {packs} WHERE registration_id = ? AND last_commitseq BETWEEN ? AND ?",
        {kMixedPack, first, last});
    if (deleted != std::ssize(packs)) return false;  // another pruner is at work
    for (auto& [table, packer] : sorting.kept) {
      if (control_.select("register", "1", {{"registration_id", table}}).empty()) continue;
      for (Pack& pack : packer.packs()) {
        repacked_ += pack.lines;
        insert_pack(source_, std::move(pack));
      }
    }
    commit(transaction);
    result_.cd_rows += sorting.dropped.cd_rows;
    result_.uow_rows += sorting.dropped.uow_rows;
    return deleted == kMixedPacksAtOnce;
  }

  std::set<Position> rejected_between(Position first, Position last) const {
    std::set<Position> rejected;
    for (const Row row : control_.query(
             "SELECT ibmsnap_commitseq FROM {rejected} WHERE ibmsnap_commitseq BETWEEN ? AND ?",
             {first, last}))
      rejected.insert(Fields(row).position());
    return rejected;
  }

  Sorting sort_lines(const RowBatch& packs, const std::set<Position>& rejected) const {
    Sorting sorting;
    Position previous;
    for (const Row pack : packs) {
      Fields fields(pack);
      const Position first = fields.position();
      // The commits between the two may have packs of their own, and no two may overlap.
      if (std::exchange(previous, fields.position()).next() != first) {
        for (auto& [table, packer] : sorting.kept) packer.cut();
      }
      for (PackReader line(pack[3].value(), pack[2].value(), first); line.next();) {
        const auto bound = table_bounds_.find(line.table());
        if (bound == table_bounds_.end()) continue;
        const bool is_unit = line.table() == kUowPack;
        if (line.position() > bound->second || (is_unit && rejected.contains(line.position()))) {
          sorting.kept.try_emplace(line.table(), line.table())
              .first->second.add(line.position(), line.fields());
        } else if (is_unit) {
          ++sorting.dropped.uow_rows;
        } else {
          ++sorting.dropped.cd_rows;
          sorting.last_dropped[line.table()] = line.position();
        }
      }
    }
    return sorting;
  }

  static void commit(Transaction& transaction) {
    fault_point("prune-before-commit");
    transaction.commit();
    fault_point("prune-after-commit");
  }

  Connection& source_;
  ControlTables control_;
  const PruneBounds& bounds_;
  std::stop_token stop_;
  std::map<int, Position> table_bounds_;
  PruneResult result_;
  int64_t repacked_ = 0;
};

}  // namespace

PruneResult prune_packs(Connection& source, const PruneBounds& bounds,
                        const std::stop_token& stop) {
  return PackPruner(source, bounds, stop).run();
}

void insert_pack(Connection& source, Pack pack) {
  Params values{pack.table, pack.first, pack.last, pack.last_intent, pack.lines, pack.mark};
  values.emplace_back(std::move(pack.body));
  ControlTables(source).execute(
      "INSERT INTO {packs} (registration_id, first_commitseq, last_commitseq, last_intentseq, "
      "line_count, mark, body) VALUES (?, ?, ?, ?, ?, ?, ?)",
      values);
}

}  // namespace synchpoint::capture
