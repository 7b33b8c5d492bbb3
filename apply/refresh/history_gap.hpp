#pragma once

#include "apply/read/source_state.hpp"
#include "apply/set/locked_set.hpp"

namespace synchpoint::apply {

// Changes that a member which keeps them can never get. Its set stops until the user accepts that.
struct HistoryGap {
  Position after;
  Position through;
  std::string cause;

  // "changes after position 7, up to 9, are missing, because ..."
  std::string describe() const;
};

// Empty for a member that keeps no changes, or has yet to begin.
std::optional<HistoryGap> gap_of(const SourceState& state, const Member& member,
                                 const Registration& registration);

// Throws MemberError, with the remedy.
void require_no_history_gap(const LockedSet& set, SourceState& state);

// Records the gap, and lets the member go on after it. In the caller's transaction.
void accept_gap(Target& target, const SubscriptionSet& set, Member& member,
                const Registration& registration, const HistoryGap& gap);

}  // namespace synchpoint::apply
