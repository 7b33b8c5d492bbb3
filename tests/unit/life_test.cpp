#include <gtest/gtest.h>

#include "apply/model/member.hpp"

namespace synchpoint::apply {
namespace {

using enum MemberState;

constexpr Position kCopied{7};
constexpr std::array kStates{NeedsRefresh, AwaitsLoad, HandLoaded, Staged,
                             Compared,     Loaded,     Parked,     Dropped};

Member loaded(const TargetKind& kind = plain_copy()) {
  Member member{.kind = &kind, .load_synchpoint = kCopied, .load_snapshot = "1:1:"};
  life::show(member);
  return member;
}

const TargetKind& complete_history() { return *kind_named("ccd", false, true); }

TEST(Life, ANewMemberWantsAReload) {
  const Member member;
  EXPECT_EQ(member.state, NeedsRefresh);
  EXPECT_TRUE(member.wants_reload());
  EXPECT_FALSE(member.owns_rows);
}

TEST(Life, AStagedCopyIsOutOfStepUntilItIsShown) {
  Member member{.kind = &complete_history(), .load_synchpoint = kCopied};
  life::stage(member, StageKind::Parts);
  EXPECT_EQ(member.state, Staged);
  EXPECT_FALSE(member.is_in_step());
  EXPECT_EQ(member.recorded_synchpoint, std::nullopt);

  life::show(member);
  EXPECT_EQ(member.state, Loaded);
  EXPECT_TRUE(member.is_in_step());
  EXPECT_TRUE(member.owns_rows);
  EXPECT_EQ(member.recorded_synchpoint, kCopied);
}

TEST(Life, ALoadByHandKeepsThePositionOfItsDump) {
  Member member;
  life::await_load(member);
  EXPECT_EQ(member.state, AwaitsLoad);
  member.load_synchpoint = kCopied;
  life::take_as_loaded(member);
  EXPECT_EQ(member.state, HandLoaded);
  EXPECT_FALSE(member.is_in_step());

  life::start(member, Position{3});
  EXPECT_EQ(member.state, Loaded);
  EXPECT_EQ(member.load_synchpoint, kCopied);
}

TEST(Life, AMemberThatStartsEmptyRecordsFromItsStart) {
  Member member{.kind = &change_history()};
  life::take_as_loaded(member);
  life::start(member, Position{3});
  EXPECT_EQ(member.recorded_synchpoint, Position{3});
  EXPECT_EQ(member.accepted_synchpoint, Position{3});
}

TEST(Life, AReloadCostsThePositionAndTheStageFromAnyState) {
  for (const MemberState state : kStates) {
    Member member = loaded();
    life::stage(member, StageKind::Rows);
    life::restore(member, state);
    life::require_reload(member, RefreshMode::Differential);
    EXPECT_TRUE(member.wants_reload());
    EXPECT_EQ(member.refresh_mode, RefreshMode::Differential);
    EXPECT_FALSE(member.load_synchpoint || member.load_snapshot || member.stage_kind);
  }
}

TEST(Life, AReloadLeavesAHistoryWhatItHasRecorded) {
  Member member = loaded(complete_history());
  life::require_reload(member);
  EXPECT_EQ(member.load_synchpoint, std::nullopt);
  EXPECT_EQ(member.recorded_synchpoint, kCopied);
}

TEST(Life, AReloadOverAnOrderRemembersItsLogAndItsSubset) {
  Member member = loaded();
  life::order_refresh(member, RefreshMode::LogOnly, true);
  life::require_reload_over_order(member, RefreshMode::Differential);
  EXPECT_TRUE(member.wants_reload());
  EXPECT_EQ(member.refresh_mode, RefreshMode::LogOnly);
  EXPECT_TRUE(member.use_subset);

  life::order_refresh(member, RefreshMode::Standard, false);
  life::require_reload_over_order(member, RefreshMode::Differential);
  EXPECT_EQ(member.refresh_mode, RefreshMode::Differential);
}

TEST(Life, AParkedMemberGetsItsReloadOnlyWhenResumed) {
  Member member = loaded(complete_history());
  life::park(member);
  life::require_reload_when_resumed(member);
  EXPECT_EQ(member.state, Parked);
  EXPECT_FALSE(life::resume(member));
  EXPECT_TRUE(member.wants_reload());
}

TEST(Life, AnOrderKeepsThePositionUntilThatIsForfeited) {
  Member member = loaded();
  life::order_refresh(member, RefreshMode::DifferentialLog, false);
  EXPECT_TRUE(member.wants_repair());
  EXPECT_EQ(member.load_synchpoint, kCopied);

  life::forfeit_position(member);
  EXPECT_TRUE(member.wants_reload());
  EXPECT_EQ(member.refresh_mode, RefreshMode::DifferentialLog);
}

TEST(Life, ARepairNeedsAKeyAndATableThatEqualsItsSource) {
  const auto is_repaired = [](const TargetKind& kind, bool has_key) {
    Member member = loaded(kind);
    life::order_repair(member, has_key);
    EXPECT_TRUE(member.refresh_ordered);
    EXPECT_NE(member.wants_repair(), member.wants_reload());
    return member.wants_repair();
  };
  EXPECT_TRUE(is_repaired(plain_copy(), true));
  EXPECT_FALSE(is_repaired(plain_copy(), false));
  EXPECT_FALSE(is_repaired(complete_history(), true));
}

TEST(Life, ARepairEndsAtThePositionAtWhichItBegan) {
  Member member = loaded();
  life::order_repair(member, true);
  life::compare(member);
  EXPECT_EQ(member.state, Compared);
  life::compare_again(member);
  EXPECT_TRUE(member.wants_repair());

  Member refused = member;
  life::end_repair(member, true);
  life::refuse_repair(refused);
  for (const Member& each : {member, refused}) {
    EXPECT_EQ(each.state, Loaded);
    EXPECT_EQ(each.load_synchpoint, kCopied);
    EXPECT_EQ(each.refresh_mode, RefreshMode::Standard);
    EXPECT_FALSE(each.refresh_ordered);
  }
  EXPECT_FALSE(member.refresh_refused);
  EXPECT_TRUE(refused.refresh_refused);
}

TEST(Life, OnlyARepairThatWritesMakesTheRowsItsOwn) {
  Member member;
  life::end_repair(member, false);
  EXPECT_FALSE(member.owns_rows);
  life::end_repair(member, true);
  EXPECT_TRUE(member.owns_rows);
}

TEST(Life, ARefreshThatCopiesNothingLeadsBackToWhereItWas) {
  Member member{.kind = &change_history()};
  life::pass_over_refresh(member);
  EXPECT_EQ(member.state, HandLoaded);

  life::start(member, kCopied);
  member.recorded_synchpoint = Position{9};
  life::require_reload(member);
  life::pass_over_refresh(member);
  EXPECT_EQ(member.state, Loaded);
  EXPECT_EQ(member.load_synchpoint, Position{9});
}

TEST(Life, OnlyAHistoryWithNoRefreshPendingResumesWhereItWasParked) {
  const auto goes_on = [](Member member) {
    life::park(member);
    EXPECT_TRUE(member.is_set_aside());
    const bool went_on = life::resume(member);
    EXPECT_EQ(member.state, went_on ? Loaded : NeedsRefresh);
    return went_on;
  };
  EXPECT_FALSE(goes_on(loaded()));
  Member history = loaded(complete_history());
  EXPECT_TRUE(goes_on(history));
  life::order_refresh(history, RefreshMode::Standard, false);
  EXPECT_FALSE(goes_on(history));
}

TEST(Life, ADroppedMemberTakesItsLastChangesOnlyIfItWasInStep) {
  const auto position_after_drop = [](Member member, bool has_missed_changes) {
    life::drop(member, has_missed_changes);
    EXPECT_EQ(member.state, Dropped);
    EXPECT_EQ(member.stage_kind, std::nullopt);
    return member.load_synchpoint;
  };
  Member member = loaded();
  EXPECT_EQ(position_after_drop(member, false), kCopied);
  EXPECT_EQ(position_after_drop(member, true), std::nullopt);
  life::stage(member, StageKind::Rows);
  EXPECT_EQ(position_after_drop(member, false), std::nullopt);
}

}  // namespace
}  // namespace synchpoint::apply
