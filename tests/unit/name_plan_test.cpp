#include "apply/cycle/name_plan.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

namespace synchpoint::apply {
namespace {

struct NamePlans : testing::Test {
  Registration& table(int id, const std::string& name) {
    return registrations[id] = {.id = id, .source = {"", name}};
  }

  // A copy under the name that its table had.
  Member& copy(int id, const std::string& name) {
    return members.emplace_back(Member{.source = {"", name},
                                       .registration_id = id,
                                       .target = {"", name},
                                       .target_prefix = "",
                                       .shape_level = 1});
  }

  // "bind 0 a" for each step.
  std::string steps() {
    const NamePlan plan = plan_names(
        members, registrations,
        {[this](const TableName& name) { return name.table == unregistered; },
         [](const Member& one, const Member& other) { return one.filter == other.filter; },
         [](const Member& member) { return member.recorded_synchpoint.has_value(); }});
    const Strings kinds{"remember", "forget", "bind", "duplicate"};
    return join(plan.steps, ", ",
                [&kinds](const NameStep& step) {
                  return fmt::format("{} {} {}", kinds.at(static_cast<size_t>(step.kind)),
                                     step.member, step.name.table);
                }) +
           (plan.is_postponed ? "; postponed" : "");
  }

  Registrations registrations;
  std::vector<Member> members;
  std::string unregistered;
};

TEST_F(NamePlans, ACopyIsRenamedWithItsTableUnlessAnotherHasTheName) {
  copy(1, "a");
  table(1, "a");
  EXPECT_EQ(steps(), "");
  table(1, "b");
  EXPECT_EQ(steps(), "remember 0 a");
  unregistered = "a";
  EXPECT_EQ(steps(), "bind 0 a");
  unregistered = "";
  table(2, "a");
  EXPECT_EQ(steps(), "bind 0 a");
}

TEST_F(NamePlans, OnlyMembersThatAreAlikeSwapTheirTargets) {
  copy(1, "a").chosen_by_rule = true;
  copy(2, "b").chosen_by_rule = true;
  table(1, "b");
  table(2, "a");
  EXPECT_EQ(steps(), "remember 0 a, remember 1 b");
  members[0].filter = "id > 0";
  EXPECT_EQ(steps(), "bind 0 a, bind 1 b");
}

TEST_F(NamePlans, AChainMovesNamedMembersAndLeavesThoseOfARuleInPlace) {
  copy(1, "orders");
  copy(2, "shadow");
  table(1, "old");
  table(2, "orders");
  EXPECT_EQ(steps(), "remember 0 orders, remember 1 shadow");
  members[0].chosen_by_rule = members[1].chosen_by_rule = true;
  EXPECT_EQ(steps(), "bind 0 orders, bind 1 shadow");
}

TEST_F(NamePlans, ATableThatIsRenamedOntoADroppedOneFeedsThatOnesCopy) {
  copy(1, "a");
  copy(2, "b");
  table(1, "a (former 1)").state = RegistrationState::Dropped;
  table(2, "a");
  EXPECT_EQ(steps(), "bind 0 a, bind 1 b");
}

TEST_F(NamePlans, ACopyIsNoLongerFedIfItsTableWasRenamedAndMadeAnewUnseen) {
  copy(1, "a");
  table(2, "b").former_names = {{"", "a"}};
  EXPECT_EQ(steps(), "bind 0 a");
}

TEST_F(NamePlans, ANameThatIsTakenLaterGetsItsCopyBack) {
  copy(1, "old").former_names = {{"", "orders"}};
  table(1, "old");
  EXPECT_EQ(steps(), "");
  table(2, "orders");
  EXPECT_EQ(steps(), "duplicate 0 orders");
  copy(2, "shadow");
  EXPECT_EQ(steps(), "forget 0 orders");
  members[0].target_prefix.reset();
  EXPECT_EQ(steps(), "bind 0 orders");
}

TEST_F(NamePlans, AHistoryFirstTakesTheChangesOfTheTableThatItLeaves) {
  Member& history = copy(1, "a");
  history.kind = &change_history();
  history.recorded_synchpoint = Position{5};
  table(1, "b");
  table(2, "a");
  EXPECT_EQ(steps(), "remember 0 a; postponed");
}

}  // namespace
}  // namespace synchpoint::apply
