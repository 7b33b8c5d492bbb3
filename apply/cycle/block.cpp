#include "apply/cycle/block.hpp"

#include "apply/mapping/mapping.hpp"
#include "apply/mapping/row_detail.hpp"
#include "apply/mapping/target_tables.hpp"
#include "apply/read/change_queries.hpp"
#include "apply/read/internal_ccd.hpp"
#include "apply/refresh/merge.hpp"
#include "apply/refresh/protocol.hpp"
#include "apply/refresh/readiness.hpp"
#include "apply/refresh/reshape.hpp"
#include "apply/refresh/swap_table.hpp"
#include "apply/write/cascade_writer.hpp"
#include "apply/write/foreign_keys.hpp"
#include "common/base/ranges.hpp"

namespace synchpoint::apply {
namespace {

constexpr int64_t kBlockBytes = int64_t{64} << 20;
constexpr int64_t kReadAheadBytes = int64_t{2} << 20;

// A member that has new CD rows, or a copy to show.
struct Busy {
  Member* member;
  Registration* registration;
  Mapping mapping;
  const Registration* through_ccd = nullptr;
  std::optional<TableShape> coming_table;  // if the block alters its table before it writes
};

// The position after which a dropped column has no values.
std::optional<Position> last_fed(const Busy& busy, const MappedColumn& mapped) {
  const RegisteredColumn* column =
      mapped.is_plain() ? source_column(*busy.registration, mapped) : nullptr;
  return column != nullptr && column->cd_column ? column->last_synchpoint : std::nullopt;
}

bool is_condensed(const Registration* registration) {
  return registration != nullptr && registration->ccd && registration->ccd->condensed;
}

// The views whose live rows the cycle may read, as far as they can be locked; empty if none is a
// join.
std::optional<std::vector<TableName>> joins_of(Source& source, const LockedSet& set) {
  std::vector<TableName> views;
  for (const Member& member : set.members) {
    if (member.is_join() && !member.is_set_aside()) views.push_back(member.source);
  }
  return views.empty() ? std::nullopt : std::optional(source.engine->lockable(views));
}

class BlockReader {
 public:
  BlockReader(Source& source, LockedSet& set, SourceState& state, ShapeCache& cache, Position goal,
              bool is_capped)
      : source_(source),
        set_(set),
        state_(state),
        cache_(cache),
        from_(set.row.synchpoint.value_or(Position())),
        goal_(goal > from_ ? source.control->end_of_unit(goal) : from_),
        is_capped_(is_capped) {}

  Block read(std::unique_ptr<Transaction> snapshot) {
    find_busy_members();
    find_merges();
    find_internal_ccds();
    stay_within_snapshot();
    end_ = choose_end();
    block_.next = end_ == from_ ? set_.row : moved_to(source_, set_.row, end_);
    block_.next.status = end_ < goal_ ? SetStatus::MoreToDo : SetStatus::Succeeded;
    if (end_ == state_.progress.synchpoint) block_.next.complete_time = state_.progress.read_time;
    block_.shows_overtaken_copy = shows_overtaken_copy();
    if (block_.shows_overtaken_copy) block_.next.status = SetStatus::Running;
    block_.passes_tracer = state_.tracer.position && *state_.tracer.position <= end_;
    if (block_.passes_tracer) block_.next.load_tracer.reset();
    std::vector<ChangeReader::Order> orders;
    for (const Busy& busy : busy_) add_orders(busy, orders);
    put_in_refresh_order(source_, set_.target, block_.staged);
    read_cascades();
    block_.reader =
        std::make_unique<ChangeReader>(source_, std::move(snapshot), std::move(orders), is_large());
    return std::move(block_);
  }

 private:
  void find_busy_members() {
    for (Member& member : set_.members) {
      if (member.state == MemberState::Parked ||
          (!member.load_synchpoint && !member.recorded_synchpoint))
        continue;
      Registration* registration = state_.registration_of(member);
      if (registration == nullptr) continue;
      // Only a member whose table was dropped gets here with a gap, which nothing can repair.
      if (!member.recorded_synchpoint && member.state != MemberState::Staged &&
          state_.reason_to_refresh(set_.row, member, *registration))
        continue;
      const bool has_news = registration->cd_new_synchpoint > resume_point(set_.row, member);
      if (!has_news && member.state != MemberState::Staged) continue;
      cache_.complete(source_, *registration);
      busy_.push_back(busy_member(member, *registration));
    }
  }

  Busy busy_member(Member& member, Registration& registration) const {
    auto coming = coming_table(source_, set_, member, registration);
    if (!coming) return {&member, &registration, set_.mapping_of(member)};
    if (coming->needs_swap) coming->shape.name = swap_table(member);
    return {&member, &registration, std::move(coming->mapping), nullptr, std::move(coming->shape)};
  }

  // See apply/refresh/merge.hpp.
  void find_merges() {
    if (find_by(set_.members, &Member::state, MemberState::Staged) == nullptr) return;
    const ForeignKeys keys(set_.target.session.enforced_foreign_keys());
    for (const Busy& busy : busy_) {
      const Member& staged = *busy.member;
      if (staged.state != MemberState::Staged || staged.stage_kind == StageKind::Differences ||
          staged.stage_scope || !keys.tie(staged.target))
        continue;
      const std::vector<Member*> family = family_of(set_, keys, staged);
      const auto is_loaded = [](const Member* member) {
        return member->state == MemberState::Loaded;
      };
      if (!any_of(family, is_loaded) || !can_be_merged(source_, family)) continue;
      for (const Member* member : family) merge_snapshots_[member] = staged.load_snapshot.value();
    }
  }

  void hold_at(Position limit, std::string reason) {
    if (limit >= goal_) return;
    goal_ = std::max(from_, limit);
    block_.held_by = Wait{Wait::For::Others, std::move(reason)};
  }

  // Whether its CD rows tell all, as a CCD that was fed from them does.
  bool has_plain_changes(const Busy& busy) const {
    const Position from = resume_point(set_.row, *busy.member);
    return busy.registration->cascade_synchpoint <= from &&
           !any_of(busy.registration->columns,
                   [from](auto& column) { return column.initial_commitseq > from; });
  }

  // A set that feeds an internal CCD reads none, so that no two wait for each other. Nor does one
  // with replicas, which must know where each change came from.
  void find_internal_ccds() {
    const auto is_internal = [](const Member& member) {
      return member.ccd_registration && !member.kind->starts_full();
    };
    if (!any_of(busy_, [](const Busy& busy) { return busy.registration->internal_ccd; }) ||
        any_of(set_.members, is_internal) || set_.row.has_replicas())
      return;
    const Registrations ccds = read_ccd_register(source_.store());

    for (Busy& busy : busy_) {
      const auto& name = busy.registration->internal_ccd;
      const Registration* found = name ? find_registration(ccds, *name) : nullptr;
      if (found == nullptr || !has_plain_changes(busy) || merge_snapshots_.contains(busy.member))
        continue;
      // Condensing can put a parent after its child.
      if (is_condensed(found) &&
          ForeignKeys(set_.target.session.enforced_foreign_keys()).tie(busy.member->target))
        continue;
      Registration ccd = *found;
      cache_.complete(source_, ccd);
      auto through =
          through_internal_ccd(*busy.registration, ccd, *busy.member, live_columns(busy.mapping));
      if (!through) continue;
      busy.through_ccd = &block_.through_ccds.emplace_back(std::move(*through));
      if (!is_capped_)
        hold_at(ccd.ccd.value().synchpoint.value(),
                fmt::format("the set that feeds the internal CCD {} has yet to get that far",
                            to_string(*name)));
    }
  }

  // Capture may have read a commit that a join's query could not see yet. An engine that shows
  // commits in the log's order names no snapshot.
  void stay_within_snapshot() {
    if (state_.snapshot == "" ||
        !any_of(busy_, [](const Busy& busy) { return busy.member->is_join(); }))
      return;
    const auto unseen = source_.control->first_held_where(
        set_.reader(), source_.unseen_by(state_.snapshot.value()));
    if (unseen) hold_at(unseen->previous(), "the source does not show one of its commits yet");
  }

  Position end_by_size() const {
    Position end = from_;
    int64_t bytes = 0;
    for (const CaptureCommit& commit : state_.commits) {
      if (commit.last <= from_) continue;
      if (end > from_ && bytes + commit.cd_bytes > kBlockBytes) break;
      bytes += commit.cd_bytes;
      end = commit.last;
    }
    return end;
  }

  // A block that commit_count cuts short may be a small part of a large commit of Capture's.
  bool is_large() const {
    int64_t bytes = 0;
    for (const CaptureCommit& commit : state_.commits) {
      if (commit.last > from_ && commit.last <= end_) bytes += commit.cd_bytes;
    }
    return bytes >= kReadAheadBytes && !busy_.empty();
  }

  bool shows_overtaken_copy() const {
    return any_of(busy_,
                  [this](const Busy& busy) { return is_overtaken(set_, state_, *busy.member); });
  }

  // The last position that any staged copy has seen.
  Position end_of_copies() const {
    Position end = from_;
    for (const Busy& busy : busy_) {
      const Member& member = *busy.member;
      if (member.state == MemberState::Staged)
        end = source_.last_seen_by(member.load_snapshot.value(),
                                   std::max(end, member.load_synchpoint.value()),
                                   state_.tracer.position.value());
    }
    return end;
  }

  Position choose_end() const {
    const std::optional<Position>& tracer = state_.tracer.position;
    const bool any_staged =
        any_of(busy_, [](const Busy& busy) { return busy.member->state == MemberState::Staged; });
    // Condensing moves rows to later positions, so only all of them together are consistent.
    const bool reads_condensed =
        any_of(busy_, [](const Busy& busy) { return is_condensed(busy.registration); });
    if (reads_condensed && (any_staged || goal_ > from_))
      return std::max(from_, state_.progress.synchpoint);
    if (any_staged)
      return shows_overtaken_copy() ? end_of_copies() : std::max(from_, tracer.value());
    if (busy_.empty() ||
        any_of(busy_, [](const Busy& busy) { return is_condensed(busy.through_ccd); }))
      return goal_;
    Position end = std::min(goal_, end_by_size());
    const auto stop_at = [&](std::optional<Position> limit) {
      if (limit && *limit > from_) end = std::min(end, *limit);
    };

    for (const Busy& busy : busy_) {
      for (const MappedColumn& mapped : busy.mapping) stop_at(last_fed(busy, mapped));
      stop_at(last_bare_delete(*busy.member, *busy.registration));
    }
    if (const auto count = set_.row.commit_count) stop_at(Position{from_.value + *count});
    if (const auto minutes = set_.row.max_synch_minutes) {
      const auto beyond = source_.control->first_beyond(from_, end, std::chrono::minutes(*minutes));
      if (beyond) stop_at(beyond->previous());
    }
    return end < goal_ ? std::min(goal_, source_.control->end_of_unit(end)) : end;
  }

  // A member that keeps changes takes a dropped column's values whenever it gets to them.
  Mapping fed_columns(const Busy& busy) const {
    const Member& member = *busy.member;
    Mapping fed = busy.mapping;
    std::erase_if(fed, [&](const MappedColumn& mapped) {
      if (!mapped.dropped) return false;
      if (member.kind->uploads()) return true;
      if (member.recorded_synchpoint) return last_fed(busy, mapped) <= member.recorded_synchpoint;
      return member.state == MemberState::Staged || last_fed(busy, mapped) < end_;
    });
    return fed;
  }

  BoundMember bind(const Busy& busy, const Mapping& mapping,
                   const Registration& registration) const {
    const Member& member = *busy.member;
    const TableShape& table =
        busy.coming_table ? *busy.coming_table : cache_.target_table(set_.target, member);
    return bind_member(set_.target.types, table, mapping, member, registration);
  }

  void add_staged_job(const Busy& busy) {
    Job& job = block_.staged.emplace_back(set_, *busy.member, busy.registration);
    job.bound = bind(busy, live_columns(busy.mapping), *busy.registration);
    spare_own_sequences(set_.target, job.bound);
    prepare_to_show(source_, set_.reader(), block_.next, end_, job);
    if (merge_snapshots_.contains(busy.member)) job.route = Route::Merge;
  }

  void note_bare_deletes(const Busy& busy) {
    const Member& member = *busy.member;
    const auto last = last_bare_delete(member, *busy.registration);
    if (!member.recorded_synchpoint || last <= member.recorded_synchpoint || last > end_) return;
    block_.notes.emplace_back(
        member.id(),
        HistoryNote{HistoryNote::Type::Refresh,
                    fmt::format("{}, since the table did not have REPLICA IDENTITY FULL",
                                HistoryNote::kBareDeletes),
                    std::nullopt, last});
  }

  // A history has no use for the cascades of a gap that was accepted.
  CascadeTaker& add_taker(const Busy& busy, std::shared_ptr<const BoundMember> bound,
                          Position after, Position through) {
    after = std::max(after, busy.member->accepted_synchpoint.value_or(after));
    return takers_.emplace_back(
        cascade_taker(source_, *busy.registration, std::move(bound), after,
                      std::min(through, busy.registration->cascade_synchpoint.value())));
  }

  void read_cascades() {
    std::erase_if(takers_, [](const CascadeTaker& taker) { return taker.after >= taker.through; });
    if (takers_.empty()) return;
    block_.cascades = std::make_unique<BlockCascades>(source_, std::move(takers_));
    for (const CascadeTaker& taker : block_.cascades->takers())
      cache_.provide_indexes(set_.target, taker);
  }

  bool reads_packs() {
    if (!reads_packs_) reads_packs_ = !source_.is_feed() && can_read_packs(source_.store());
    return *reads_packs_;
  }

  void add_orders(const Busy& busy, std::vector<ChangeReader::Order>& orders) {
    note_bare_deletes(busy);
    const Member& member = *busy.member;
    const std::vector<ChangeRange> ranges =
        ranges_to_take(source_, set_.row, member, state_.tracer.position, end_);
    const bool by_ccd = busy.through_ccd != nullptr && ranges.size() == 1 &&
                        holds_changes(*busy.through_ccd, ranges.front().after, end_);
    const Registration& changes = by_ccd ? *busy.through_ccd : *busy.registration;
    const auto bound = std::make_shared<const BoundMember>(bind(busy, fed_columns(busy), changes));
    if (member.state == MemberState::Staged) add_staged_job(busy);
    Position seen = ranges.front().after;
    const bool has_cascades =
        busy.registration->cascade_synchpoint > resume_point(set_.row, member);
    if (has_cascades && member.load_snapshot)
      seen = source_.last_seen_by(*member.load_snapshot, seen, end_);
    if (member.state == MemberState::Staged && (member.recorded_synchpoint || member.stage_scope)) {
      const Position from = resume_point(set_.row, member);
      auto earlier = std::make_shared<BoundMember>(*bound);
      earlier->may_lack_rows = earlier->may_lack_rows || member.stage_scope;
      const std::string was_seen = "NOT (" + source_.unseen_by(member.load_snapshot.value()) + ")";
      orders.push_back({earlier, &changes,
                        select_changes(source_, changes, *bound, {from, end_, was_seen}), true});
      if (has_cascades) add_taker(busy, earlier, from, seen).precedes_copy = true;
    }
    if (has_cascades) add_taker(busy, bound, seen, end_);
    const auto add_order = [&](const std::optional<std::string>& condition, bool precedes_copy) {
      ChangeReader::Order& order =
          orders.emplace_back(ChangeReader::Order{bound, &changes, {}, precedes_copy});
      if (!condition && ranges.size() == 1 && reads_packs())
        order.unpacking = plan_unpacking(changes, *bound, ranges.front());
      if (order.unpacking) return;
      for (ChangeRange range : ranges) {
        if (condition)
          range.uow_condition =
              fmt::format("({}) AND {}", range.uow_condition.value_or("1 = 1"), *condition);
        for (Select& select : select_changes(source_, changes, *bound, range))
          order.selects.push_back(std::move(select));
      }
    };
    if (member.state == MemberState::Staged || !merge_snapshots_.contains(&member))
      return add_order({}, false);
    const std::string unseen = "(" + source_.unseen_by(merge_snapshots_.at(&member)) + ")";
    add_order("NOT " + unseen, true);
    add_order(unseen, false);
  }

  Source& source_;
  LockedSet& set_;
  SourceState& state_;
  ShapeCache& cache_;
  Position from_;
  Position goal_;
  bool is_capped_;
  Position end_;
  std::optional<bool> reads_packs_;
  std::vector<Busy> busy_;
  std::map<const Member*, std::string> merge_snapshots_;  // of the copy in each one's family
  std::vector<CascadeTaker> takers_;
  Block block_;
};

}  // namespace

SourceState begin_reading(Source& source, LockedSet& set, std::unique_ptr<Transaction>& snapshot) {
  const std::optional<std::vector<TableName>> joins = joins_of(source, set);
  snapshot = std::make_unique<Transaction>(source.store(), Access::Snapshot);
  const auto snapshot_id =
      joins ? std::optional(source.engine->take_snapshot(*joins, false)) : std::nullopt;
  source.control->require_gathered();
  SourceState state = read_source_state(source, set.row);
  // After a failover the source must still have the commit of Capture's that a target has reached.
  source.store().dialect().await_standbys(source.store());
  state.snapshot = snapshot_id;
  require_lineage(source, set.reader(), set.row, state);
  return state;
}

Block read_block(Source& source, LockedSet& set, SourceState& state, ShapeCache& cache,
                 Position goal, const std::optional<Turn>& turn,
                 std::unique_ptr<Transaction> snapshot) {
  const bool is_capped = turn && turn->event && turn->event->is_capped();
  return BlockReader(source, set, state, cache, goal, is_capped).read(std::move(snapshot));
}

void ShapeCache::complete(Source& source, Registration& registration) {
  if (!registration.columns.empty()) return;
  auto& [level, columns] = columns_[registration.id];
  // A column's last or initial position may move without a change of shape.
  const auto may_move = [](const RegisteredColumn& column) {
    return column.retired() || column.initial_value;
  };
  if (level != registration.shape_level || any_of(columns, may_move)) {
    columns = read_columns(source.store(), registration.id);
    level = registration.shape_level;
  }
  registration.columns = columns;
}

const TableShape& ShapeCache::target_table(Target& target, const Member& member) {
  constexpr Duration kLifetime = std::chrono::seconds(2);
  TargetEntry& entry = tables_[member.id()];
  if (entry.expiry.passed() || entry.shape_level != member.shape_level ||
      entry.load_synchpoint != member.load_synchpoint) {
    entry = {require_target_table(target, member.target), member.shape_level,
             member.load_synchpoint, Deadline(kLifetime)};
  }
  return entry.shape;
}

void ShapeCache::provide_indexes(Target& target, const CascadeTaker& taker) {
  const Member& member = taker.member->definition;
  const std::pair now(member.shape_level, member.load_synchpoint);
  if (indexed_[member.id()] != now) provide_cascade_indexes(target, taker);
  indexed_[member.id()] = now;
}

}  // namespace synchpoint::apply
