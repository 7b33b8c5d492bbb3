// Which members can take changes as they are, and which need a refresh: step 1 of protocol.hpp.
#pragma once

#include "apply/read/source_state.hpp"
#include "apply/set/locked_set.hpp"

namespace synchpoint::apply {

// Null for a parked or refresh-only member, and for one whose source table is gone and which has
// been reported. Throws MemberError if its table is not being captured.
Registration* live_registration(SourceState& state, const Member& member);

// Whether every member can take changes as it is. Throws if one never will without the user.
bool members_are_ready(const LockedSet& set, SourceState& state, bool without_newcomers = false);

// Whether it waits for its first copy, so that its set is whole without it.
bool is_newcomer(const Member& member);
// Whether its staged copy is overtaken, as protocol.hpp describes, and can be shown all the same.
bool is_overtaken(const LockedSet& set, SourceState& state, const Member& member);

// Gives each member the state that its source calls for, and tells the user. Throws MemberError if
// one needs a refresh that disable_refresh forbids.
void flag_members(Source& source, LockedSet& set, SourceState& state);

// A member that starts empty is never copied. For each such member, this writes a history note in
// place of any refresh that the source calls for or the user has ordered.
void note_reloads(LockedSet& set, SourceState& state);

}  // namespace synchpoint::apply
