#include "apply/cycle/block.hpp"

#include "apply/member/mapping.hpp"
#include "apply/member/source_queries.hpp"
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
};

// The position after which a dropped column has no values.
std::optional<Position> last_fed(const Busy& busy, const MappedColumn& mapped) {
  const RegisteredColumn* column =
      mapped.is_plain() ? source_column(*busy.registration, mapped) : nullptr;
  return column != nullptr && column->cd_column ? column->last_synchpoint : std::nullopt;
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
    end_ = choose_end();
    block_.next = end_ == from_ ? hand_.set : hand_.at(end_);
    block_.next.status = end_ < goal_ ? SetStatus::MoreToDo : SetStatus::Succeeded;
    block_.passes_tracer = survey_.tracer.position && *survey_.tracer.position <= end_;
    if (block_.passes_tracer) block_.next.load_tracer.reset();
    auto orders = map_to(busy_, [this](const Busy& busy) { return order_for(busy); });
    put_in_refresh_order(hand_, block_.staged);
    block_.reader = std::make_unique<ChangeReader>(hand_.source, std::move(snapshot),
                                                   std::move(orders), is_large());
    return std::move(block_);
  }

 private:
  void find_busy_members() {
    for (Member& member : hand_.members) {
      Registration* registration = survey_.registration_of(member);
      if (registration == nullptr || !member.load_synchpoint) continue;
      // Only a member whose table was dropped gets here with a gap, which nothing can mend.
      if (survey_.reason_to_refresh(hand_.set, member, *registration)) continue;
      const bool has_news = registration->cd_new_synchpoint > resume_point(hand_.set, member);
      if (!has_news && member.state != MemberState::Staged) continue;
      cache_.complete(hand_.source, *registration);
      busy_.push_back(
          {&member, registration, hand_.target.control.mapping(hand_.set.name, member.target)});
    }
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
    if (any_of(busy_, [](const Busy& busy) { return busy.member->state == MemberState::Staged; })) {
      return std::max(from_, tracer.value());
    }
    if (busy_.empty()) return goal_;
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
          hand_.source.control.first_beyond(from_, end, std::chrono::minutes(*minutes));
      if (beyond) stop_at(beyond->previous());
    }
    return end;
  }

  // Only up to the tracer can the member's copy have seen a transaction, so only there is UOW
  // joined.
  std::vector<ChangeRange> ranges_of(const Member& member) const {
    const Position from = resume_point(hand_.set, member);
    if (!member.load_snapshot) return {{from, end_}};
    const Position tracer = std::max(from, std::min(end_, survey_.tracer.position.value_or(end_)));
    return {{from, tracer, hand_.source.engine->unseen_by(*member.load_snapshot)}, {tracer, end_}};
  }

  ChangeReader::Order order_for(const Busy& busy) {
    Member& member = *busy.member;
    const bool staged = member.state == MemberState::Staged;
    Mapping fed;
    for (const MappedColumn& mapped : busy.mapping) {
      if (!mapped.dropped || (!staged && last_fed(busy, mapped) >= end_)) fed.push_back(mapped);
    }
    const auto bound = std::make_shared<const BoundMember>(
        bind_member(*hand_.target.engine, cache_.target_table(hand_.target, member), fed, member,
                    *busy.registration));
    if (staged) {
      const Route route =
          member.stage_kind == StageKind::Differences ? Route::Differences : Route::Stage;
      block_.staged.push_back(
          {.member = &member, .registration = busy.registration, .bound = *bound, .route = route});
    }

    ChangeReader::Order order{member.structure, bound, busy.registration};
    for (const ChangeRange& range : ranges_of(member)) {
      if (range.after >= range.through) continue;
      order.selects.push_back(
          select_changes(*hand_.source.connection, *busy.registration, *bound, range));
    }
    return order;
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

Block read_block(SetInHand& hand, Survey& survey, ShapeCache& cache, Position goal,
                 std::unique_ptr<Transaction> snapshot) {
  return BlockReader(hand, survey, cache, goal).read(std::move(snapshot));
}

}  // namespace synchpoint::apply
