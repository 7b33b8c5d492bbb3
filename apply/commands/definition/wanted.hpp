// The members that a definition asks for, paired with those that the set has.
#pragma once

#include "apply/commands/definition/file.hpp"
#include "apply/subscribe/member_planner.hpp"

namespace synchpoint::apply {

struct Wanted {
  const Part* part;            // a member's, or the rule that covers the table
  Member member;               // which has its source, target and kind
  std::optional<size_t> held;  // the set's member that it carries on
  // Empty if the set has it just as the file does, so that there is nothing to check.
  std::optional<SubscribeRequest> request;
  Registration registration;

  bool is_by_rule() const { return part->kind() == Part::Kind::Rule; }
};

// A set as it is. `definition` has a section for each of `members`, in the same order.
struct Held {
  const std::optional<SubscriptionSet>& set;
  const std::vector<Member>& members;
  const Definition& definition;
  std::vector<TableName> fed_tables;  // of all the target's sets
};

// Throws UsageError. A table that only a rule asks for, and the set lacks, is left out with a
// warning instead.
std::vector<Wanted> find_wanted(Source& source, Target& target, const Definition& definition,
                                const SubscribeRequest& base, const Held& held, Strings& warnings);

std::string left_out(const TableName& table, const Part& rule, const Error& error);

}  // namespace synchpoint::apply
