#include "apply/cycle/block.hpp"

#include "apply/ccd/internal.hpp"
#include "apply/member/change_queries.hpp"
#include "apply/member/mapping.hpp"
#include "apply/member/source_queries.hpp"
#include "apply/refresh/reshape.hpp"
#include "apply/refresh/swap_table.hpp"
#include "apply/write/foreign_keys.hpp"
#include "common/ranges.hpp"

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
std::optional<std::vector<TableName>> joins_of(const SetInHand& hand) {
  std::vector<TableName> views;
  for (const Member& member : hand.members) {
    if (member.is_join() && !member.is_set_aside()) views.push_back(member.source);
  }
  return views.empty() ? std::nullopt : std::optional(hand.source.engine->lockable(views));
}

class BlockReader {
 public:
  BlockReader(SetInHand& hand, Survey& survey, ShapeCache& cache, Position goal)
      : hand_(hand),
        survey_(survey),
        cache_(cache),
        from_(hand.set.synchpoint.value_or(Position())),
        goal_(std::max(from_, goal)) {}

  Block read(std::unique_ptr<Transaction> snapshot) {
    find_busy_members();
    find_internal_ccds();
    stay_within_snapshot();
    end_ = choose_end();
    block_.next = end_ == from_ ? hand_.set : hand_.at(end_);
    block_.next.status = end_ < goal_ ? SetStatus::MoreToDo : SetStatus::Succeeded;
    block_.passes_tracer = survey_.tracer.position && *survey_.tracer.position <= end_;
    if (block_.passes_tracer) block_.next.load_tracer.reset();
    std::vector<ChangeReader::Order> orders;
    for (const Busy& busy : busy_) add_orders(busy, orders);
    put_in_refresh_order(hand_, block_.staged);
    block_.reader = std::make_unique<ChangeReader>(hand_.source, std::move(snapshot),
                                                   std::move(orders), is_large());
    return std::move(block_);
  }

 private:
  void find_busy_members() {
    for (Member& member : hand_.members) {
      if (member.state == MemberState::Parked ||
          (!member.load_synchpoint && !member.recorded_synchpoint))
        continue;
      Registration* registration = survey_.registration_of(member);
      if (registration == nullptr) continue;
      // Only a member whose table was dropped gets here with a gap, which nothing can mend.
      if (!member.recorded_synchpoint &&
          survey_.reason_to_refresh(hand_.set, member, *registration))
        continue;
      const bool has_news = registration->cd_new_synchpoint > resume_point(hand_.set, member);
      if (!has_news && member.state != MemberState::Staged) continue;
      cache_.complete(hand_.source, *registration);
      busy_.push_back(busy_member(member, *registration));
    }
  }

  Busy busy_member(Member& member, Registration& registration) const {
    auto coming = coming_table(hand_, member);
    if (!coming)
      return {&member, &registration, hand_.target.control.mapping(hand_.set.name, member.id())};
    if (coming->needs_swap) coming->shape.name = swap_table(member);
    return {&member, &registration, std::move(coming->mapping), nullptr, std::move(coming->shape)};
  }

  void hold_at(Position limit, std::string reason) {
    if (limit >= goal_) return;
    goal_ = std::max(from_, limit);
    block_.held_by = std::move(reason);
  }

  // A set that feeds an internal CCD reads none, so that no two wait for each other. Nor does one
  // with replicas, which must know where each change came from.
  void find_internal_ccds() {
    const auto is_internal = [](const Member& member) {
      return member.ccd_registration && !member.form.complete;
    };
    if (!any_of(busy_, [](const Busy& busy) { return busy.registration->internal_ccd; }) ||
        any_of(hand_.members, is_internal) || hand_.set.has_replicas())
      return;
    const Registrations ccds = read_ccd_register(*hand_.source.connection);
    const bool is_capped = hand_.turn && hand_.turn->event && hand_.turn->event->is_capped();
    for (Busy& busy : busy_) {
      const auto& name = busy.registration->internal_ccd;
      const Registration* found = name ? find_registration(ccds, *name) : nullptr;
      if (found == nullptr) continue;
      // Condensing can put a parent after its child.
      if (is_condensed(found) &&
          ForeignKeys(hand_.target.engine->enforced_foreign_keys()).tie(busy.member->target))
        continue;
      Registration ccd = *found;
      cache_.complete(hand_.source, ccd);
      auto through =
          through_internal_ccd(*busy.registration, ccd, *busy.member, live_columns(busy.mapping));
      if (!through) continue;
      busy.through_ccd = &block_.through_ccds.emplace_back(std::move(*through));
      if (!is_capped)
        hold_at(ccd.ccd.value().synchpoint.value(),
                fmt::format("the set that feeds the internal CCD {} has yet to get that far",
                            to_string(*name)));
    }
  }

  // Capture may have read a commit that a join's query could not see yet. An engine that shows
  // commits in the log's order names no snapshot.
  void stay_within_snapshot() {
    if (survey_.snapshot == "" ||
        !any_of(busy_, [](const Busy& busy) { return busy.member->is_join(); }))
      return;
    const auto unseen = hand_.source.control->first_held_where(
        hand_.target.reader(hand_.set), hand_.source.unseen_by(survey_.snapshot.value()));
    if (unseen) hold_at(unseen->previous(), "the source does not show one of its commits yet");
  }

  Position end_by_size() const {
    Position end = from_;
    int64_t bytes = 0;
    for (const CaptureCommit& commit : survey_.commits) {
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
    for (const CaptureCommit& commit : survey_.commits) {
      if (commit.last > from_ && commit.last <= end_) bytes += commit.cd_bytes;
    }
    return bytes >= kReadAheadBytes && !busy_.empty();
  }

  Position choose_end() const {
    const std::optional<Position>& tracer = survey_.tracer.position;
    const bool any_staged =
        any_of(busy_, [](const Busy& busy) { return busy.member->state == MemberState::Staged; });
    // Condensing moves rows to later positions, so only all of them together are consistent.
    const bool reads_condensed =
        any_of(busy_, [](const Busy& busy) { return is_condensed(busy.registration); });
    if (reads_condensed && (any_staged || goal_ > from_))
      return std::max(from_, survey_.progress.synchpoint);
    if (any_staged) return std::max(from_, tracer.value());
    if (busy_.empty() ||
        any_of(busy_, [](const Busy& busy) { return is_condensed(busy.through_ccd); }))
      return goal_;
    Position end = std::min(goal_, end_by_size());
    const auto stop_at = [&](std::optional<Position> limit) {
      if (limit && *limit > from_) end = std::min(end, *limit);
    };

    for (const Busy& busy : busy_) {
      for (const MappedColumn& mapped : busy.mapping) stop_at(last_fed(busy, mapped));
    }
    if (const auto count = hand_.set.commit_count) stop_at(Position{from_.value + *count});
    if (const auto minutes = hand_.set.max_synch_minutes) {
      const auto beyond =
          hand_.source.control->first_beyond(from_, end, std::chrono::minutes(*minutes));
      if (beyond) stop_at(beyond->previous());
    }
    return end;
  }

  // Only up to the tracer can the member's copy have seen a transaction, so only there is UOW
  // joined.
  std::vector<ChangeRange> ranges_of(const Member& member) const {
    const Position from =
        std::max(resume_point(hand_.set, member),
                 member.state == MemberState::Staged ? member.load_synchpoint.value() : Position());
    // A join reads its rows again, which does no harm.
    if (!member.load_snapshot || member.is_join()) return {{from, end_}};
    const Position tracer = std::max(from, std::min(end_, survey_.tracer.position.value_or(end_)));
    return {{from, tracer, hand_.source.unseen_by(*member.load_snapshot)}, {tracer, end_}};
  }

  // A member that keeps changes takes a dropped column's values whenever it gets to them.
  Mapping fed_columns(const Busy& busy) const {
    const Member& member = *busy.member;
    Mapping fed = busy.mapping;
    std::erase_if(fed, [&](const MappedColumn& mapped) {
      if (!mapped.dropped) return false;
      if (member.form.is_replica()) return true;
      if (member.recorded_synchpoint) return last_fed(busy, mapped) <= member.recorded_synchpoint;
      return member.state == MemberState::Staged || last_fed(busy, mapped) < end_;
    });
    return fed;
  }

  BoundMember bind(const Busy& busy, const Mapping& mapping,
                   const Registration& registration) const {
    const Member& member = *busy.member;
    const TableShape& table =
        busy.coming_table ? *busy.coming_table : cache_.target_table(hand_.target, member);
    return bind_member(*hand_.target.engine, table, mapping, member, registration);
  }

  // Capture may have been behind when a history was copied. The changes that the copy saw must sort
  // before it all the same, or their older values would count as the latest.
  Position position_of_copy(const Member& member) const {
    const Position taken_at = member.load_synchpoint.value();
    if (!member.form.is_history() || !member.recorded_synchpoint || hand_.source.is_feed())
      return taken_at;
    const auto unseen = hand_.source.control->first_held_where(
        hand_.target.reader(hand_.set), hand_.source.unseen_by(member.load_snapshot.value()));
    return std::max(taken_at, std::min(end_, unseen ? unseen->previous() : end_));
  }

  void add_staged_job(const Busy& busy) {
    Member& member = *busy.member;
    Job job{
        .member = &member,
        .registration = busy.registration,
        .bound = bind(busy, live_columns(busy.mapping), *busy.registration),
        .route = member.stage_kind == StageKind::Differences ? Route::Differences : Route::Stage};
    job.facts = {position_of_copy(member), block_.next.synchtime.value_or(current_time())};
    if (member.form.marks_deletes())
      job.marker = read_marker(hand_.source, *busy.registration, job.bound.mapping, job.facts,
                               Operation::Delete);
    block_.staged.push_back(std::move(job));
  }

  void add_orders(const Busy& busy, std::vector<ChangeReader::Order>& orders) {
    const Member& member = *busy.member;
    const std::vector<ChangeRange> ranges = ranges_of(member);
    const bool by_ccd = busy.through_ccd != nullptr && ranges.size() == 1 &&
                        holds_changes(*busy.through_ccd, ranges.front().after, end_);
    const Registration& changes = by_ccd ? *busy.through_ccd : *busy.registration;
    const auto bound = std::make_shared<const BoundMember>(bind(busy, fed_columns(busy), changes));
    if (member.state == MemberState::Staged) add_staged_job(busy);
    if (member.state == MemberState::Staged && member.recorded_synchpoint) {
      const std::string seen = "NOT (" + hand_.source.unseen_by(member.load_snapshot.value()) + ")";
      orders.push_back(
          {bound, &changes,
           select_changes(hand_.source, changes, *bound, {*member.recorded_synchpoint, end_, seen}),
           true});
    }
    ChangeReader::Order& order = orders.emplace_back(ChangeReader::Order{bound, &changes});
    for (const ChangeRange& range : ranges) {
      for (Select& select : select_changes(hand_.source, changes, *bound, range))
        order.selects.push_back(std::move(select));
    }
  }

  SetInHand& hand_;
  Survey& survey_;
  ShapeCache& cache_;
  Position from_;
  Position goal_;
  Position end_;
  std::vector<Busy> busy_;
  Block block_;
};

}  // namespace

Survey begin_survey(SetInHand& hand, std::unique_ptr<Transaction>& snapshot) {
  Source& source = hand.source;
  const std::optional<std::vector<TableName>> joins = joins_of(hand);
  snapshot = std::make_unique<Transaction>(*source.connection, Access::Snapshot);
  const auto snapshot_id =
      joins ? std::optional(source.engine->take_snapshot(*joins, false)) : std::nullopt;
  Survey survey = survey_source(source, hand.set);
  survey.snapshot = snapshot_id;
  require_lineage(hand, survey);
  return survey;
}

Block read_block(SetInHand& hand, Survey& survey, ShapeCache& cache, Position goal,
                 std::unique_ptr<Transaction> snapshot) {
  return BlockReader(hand, survey, cache, goal).read(std::move(snapshot));
}

}  // namespace synchpoint::apply
