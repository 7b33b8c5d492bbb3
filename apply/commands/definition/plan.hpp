// What it takes to make a set match a definition.
#pragma once

#include "apply/commands/definition/file.hpp"
#include "apply/subscribe/member_planner.hpp"

namespace synchpoint::apply {

struct MemberChange {
  MemberPlan plan;
  Part before;  // empty for a new member
  Part after;
  std::optional<std::string> rule;  // its title, if the member has no section of its own
  bool deletes_rows = false;        // at once, and not by a refresh
};

struct Removal {
  Member member;
  bool clears_the_way = false;  // for another member of its table
  Strings readers;              // the sets that have it as their source
};

struct DefinitionPlan {
  std::optional<SubscriptionSet> old_set;
  Definition old;
  std::vector<MemberChange> changes;
  std::vector<Removal> removals;
  std::vector<Member> unchanged;
  Strings warnings;

  bool reads_changes() const {
    return any_of(unchanged, std::not_fn(&Member::refresh_only)) ||
           any_of(changes, [](auto& change) { return !change.plan.member.refresh_only; });
  }
};

// Checks the definition against both ends, and changes nothing. `base` has what the command line
// says for all members. Puts the source to the use that the set needs. Throws UsageError.
DefinitionPlan plan_definition(Source& source, Target& target, const Definition& definition,
                               const SubscribeRequest& base);

// A line for each step, with the settings that go and come; empty if there is none.
std::string describe_plan(const DefinitionPlan& plan, const Definition& definition);

}  // namespace synchpoint::apply
