#include "apply/write/cascade_writer.hpp"

#include <deque>
#include "apply/mapping/target_alteration.hpp"
#include "apply/read/change.hpp"
#include "apply/write/cascade_table.hpp"
#include "common/base/log.hpp"

namespace synchpoint::apply {
namespace {

constexpr int kDeepestCascade = 16;  // InnoDB stops at 15, so only a circle of rows leads further
constexpr size_t kMatchesAtOnce = 200;
constexpr size_t kPieceMemory = size_t{16} << 20;

// Follows cascades down the foreign keys.
class CascadeWalk {
 public:
  CascadeWalk(Target& target, const ForeignKeys& enforced, RowCounts& rows)
      : target_(target), enforced_(enforced), rows_(rows) {}

  void add(const CascadeTaker& taker) {
    tables_.emplace_back(target_, taker);
    for (const CascadingKey& key : taker.keys) {
      if (!contains(keys_, key)) keys_.push_back(key);
    }
  }

  bool is_taken(const Cascade& cascade) const {
    return any_of(tables_,
                  [&cascade](const CascadeTable& table) { return table.taker().takes(cascade); });
  }

  // Returns the members that have missed it.
  std::vector<const CascadeTaker*> follow(const Cascade& cascade) {
    cascade_ = &cascade;
    // No key leads to one whose table the source's catalogue calls otherwise.
    for (const CascadeTable& table : tables_) {
      const CascadeTaker& taker = table.taker();
      if (taker.takes(cascade) &&
          find_by(taker.keys, &CascadingKey::child, taker.source()) == nullptr)
        miss(taker);
    }
    for (const CascadingKey& key : keys_) {
      if (key.parent == cascade.parent &&
          (cascade.after ? key.on_update : key.on_delete) != Action::None)
        begin(key);
    }
    return missed_;
  }

 private:
  using Action = CascadingKey::Action;

  void begin(const CascadingKey& key) {
    RowBatch matches(key.columns.size());
    std::optional<NamedValues> changes = cascade_->after;
    for (const std::string& column : key.parent_columns) {
      const auto old = cascade_->before.find(column);
      if (old == cascade_->before.end() || (changes && !changes->contains(column)))
        return miss(key);
      if (!old->second) return;  // nothing refers to NULL
      matches.add(old->second);
      if (changes && changes->at(column) == old->second) changes->erase(column);
    }
    if (is_set_off(key, changes)) pass(key, matches, changes, 1);
  }

  // `changes` are the parents' new values, or empty if they are deleted.
  static bool is_set_off(const CascadingKey& key, const std::optional<NamedValues>& changes) {
    if (!changes) return key.on_delete != Action::None;
    return key.on_update != Action::None &&
           any_of(key.parent_columns, [&](auto& column) { return changes->contains(column); });
  }

  // From the parents with those values to the rows of the key's table. Their children go first.
  void pass(const CascadingKey& key, const RowBatch& matches,
            const std::optional<NamedValues>& changes, int depth) {
    const Action action = changes ? key.on_update : key.on_delete;
    // Where rows have versions, those of an attempt that did not commit would mislead the search.
    if (action == Action::Unknown || target_.versions != nullptr) return miss(key);
    CascadeStep step{key, matches};
    if (changes || action == Action::SetNull) step.sets.emplace();
    for (size_t part = 0; step.sets && part < key.columns.size(); ++part) {
      if (action == Action::SetNull) {
        (*step.sets)[key.columns[part]] = std::nullopt;
      } else if (const auto value = changes.value().find(key.parent_columns[part]);
                 value != changes->end()) {
        (*step.sets)[key.columns[part]] = value->second;
      }
    }
    for (const CascadingKey& next : keys_) {
      if (next.parent == key.child && depth < kDeepestCascade && is_set_off(next, step.sets))
        descend(step, next, depth + 1);
    }
    for (CascadeTable& table : tables_) {
      if (!has(table, key.child)) continue;
      const auto changed = naming(table, [&] { return table.apply(*cascade_, step); });
      (step.sets ? rows_.updated : rows_.deleted) += changed.value_or(0);
      if (!changed) miss(table.taker());
    }
  }

  void descend(const CascadeStep& step, const CascadingKey& next, int depth) {
    for (const CascadeTable& table : tables_) {
      if (!has(table, step.key.child)) continue;
      // A key that the target enforces has passed on the parent's update already.
      if (cascade_->after && enforced_.tie(table.taker().member->table.name)) continue;
      const auto select = naming(table, [&] { return table.select(step, next.parent_columns); });
      if (!select) continue;
      SpoolSpace space(kPieceMemory / kDeepestCascade);
      const Spool parents = naming(table, [&] { return read_matches(*select, space); });
      for (size_t index = 0; const SharedBatch matches = parents.batch(index); ++index)
        pass(next, *matches, step.sets, depth);
      return;
    }
    miss(next);
  }

  Spool read_matches(const Select& select, SpoolSpace& space) const {
    const size_t width = select.columns.size();
    Spool spool(space);
    RowBatch matches(width);
    const auto stream = target_.connection->stream(select);
    for (RowBatch batch; stream->next(batch);) {
      for (const Row row : batch) {
        size_t filled = 0;
        while (filled < width && row[filled]) ++filled;
        if (filled == width) matches.add_row(row);
        if (matches.size() == kMatchesAtOnce) spool.add(std::exchange(matches, RowBatch(width)));
      }
    }
    if (!matches.empty()) spool.add(std::move(matches));
    spool.close();
    return spool;
  }

  bool has(const CascadeTable& table, const TableName& source) const {
    return table.taker().source() == source && table.taker().takes(*cascade_) &&
           !contains(missed_, &table.taker());
  }

  template <typename Step>
  static std::invoke_result_t<Step> naming(const CascadeTable& table, Step step) {
    return blaming_member(step, [&](const DatabaseError& error) {
      return MemberError(
          table.taker().member->table.name,
          fmt::format("it refuses what a foreign key did at the source: {}. Let Apply read and "
                      "write those rows, or run 'synchpoint-apply refresh'.",
                      error.what()),
          error.fault(), error.sqlstate());
    });
  }

  void miss(const CascadeTaker& taker) {
    if (!contains(missed_, &taker)) missed_.push_back(&taker);
  }

  // All that it leads to.
  void miss(const CascadingKey& key) {
    for (const CascadeTable& table : tables_) {
      if (table.taker().takes(*cascade_) && contains(table.taker().keys, key)) miss(table.taker());
    }
  }

  Target& target_;
  const ForeignKeys& enforced_;
  RowCounts& rows_;
  std::deque<CascadeTable> tables_;
  std::vector<CascadingKey> keys_;
  const Cascade* cascade_ = nullptr;
  std::vector<const CascadeTaker*> missed_;
};

// Hands out one member's changes a piece at a time.
class Pieces {
 public:
  explicit Pieces(const MemberChanges& changes)
      : changes_(&changes), batch_(changes.changes.batch(0)) {}

  // Those that are left before that place.
  MemberChanges before(const std::pair<int64_t, int64_t>& limit, SpoolSpace& space) {
    MemberChanges piece{changes_->member, Spool(space), changes_->precedes_copy,
                        changes_->rereader};
    while (batch_) {
      RowBatch rows(batch_->width());
      for (; row_ < batch_->size() && Change((*batch_)[row_], 0).order() < limit; ++row_)
        rows.add_row((*batch_)[row_]);
      if (!rows.empty()) piece.changes.add(std::move(rows));
      if (row_ < batch_->size()) break;
      batch_ = changes_->changes.batch(++batch_number_);
      row_ = 0;
    }
    piece.changes.close();
    return piece;
  }

 private:
  const MemberChanges* changes_;
  SharedBatch batch_;
  size_t batch_number_ = 0;
  size_t row_ = 0;
};

}  // namespace

void provide_cascade_indexes(Target& target, const CascadeTaker& taker) {
  const BoundMember& member = *taker.member;
  if (!member.definition.created_target || target.versions != nullptr) return;
  for (const Strings& parts : CascadeTable(target, taker).indexes()) {
    const Column* first = find_by(
        member.table.columns, [](const Column& column) { return quote(column.name); },
        parts.front());
    if (first != nullptr && target.ddl.is_indexed_by(member.table.name, first->name)) continue;
    const std::string on = fmt::format("{} ({})", quote(member.table.name), join(parts, ", "));
    try {
      target.connection->execute(
          fmt::format("CREATE INDEX ibmsnap_cascade_{:x} ON {}", hash_bytes(on), on));
      log::info("indexed {} for the source's cascades", to_string(member.table.name));
    } catch (const DatabaseError& error) {
      // It is there already, or the engine has no such index. Without one, rows are found slowly.
      if (error.transient()) throw;
      log::debug("{}", error.what());
    }
  }
}

std::vector<const CascadeTaker*> apply_with_cascades(Target& target, const ChangeWriters& writers,
                                                     std::vector<const MemberChanges*> members,
                                                     const BlockCascades& cascades,
                                                     bool preceding_copies,
                                                     const WriteOptions& options, RowCounts& rows) {
  CascadeWalk walk(target, options.foreign_keys, rows);
  std::vector<const BoundMember*> reached;
  for (const CascadeTaker& taker : cascades.takers()) {
    if (taker.precedes_copy != preceding_copies) continue;
    walk.add(taker);
    reached.push_back(taker.member.get());
  }
  std::vector<Pieces> cut;
  std::erase_if(members, [&](const MemberChanges* each) {
    const bool needs_order =
        options.in_source_order || options.foreign_keys.tie(each->member->table.name) ||
        target.session.fires_triggers(each->member->table) || contains(reached, each->member.get());
    if (needs_order) cut.emplace_back(*each);
    return needs_order;
  });
  rows.reworked += apply_changes(target, writers, members, options);

  const auto write_before = [&](const std::pair<int64_t, int64_t>& limit) {
    SpoolSpace space(kPieceMemory);
    std::deque<MemberChanges> pieces;
    std::vector<const MemberChanges*> filled;
    for (Pieces& each : cut) {
      if (pieces.emplace_back(each.before(limit, space)).changes.size().rows > 0)
        filled.push_back(&pieces.back());
    }
    rows.reworked += apply_changes(target, writers, filled, options);
  };
  for (size_t index = 0; const SharedBatch batch = cascades.rows().batch(index); ++index) {
    for (const Row row : *batch) {
      const Cascade cascade(row);
      if (!walk.is_taken(cascade)) continue;
      write_before(cascade.order());
      if (auto missed = walk.follow(cascade); !missed.empty()) return missed;
      throw_if_stop_overdue();
    }
  }
  write_before({INT64_MAX, 0});
  return {};
}

}  // namespace synchpoint::apply
