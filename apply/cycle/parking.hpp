#pragma once

#include "apply/set/locked_set.hpp"

namespace synchpoint::apply {

// Makes the member forget its place, so that nothing but a refresh can bring it back. One that
// keeps changes remembers it.
void park_member(Target& target, const std::string& set_name, Member& member);

// Completes the parking of members whose state was set by SQL, and releases the CD rows of all that
// are parked. `released` are those for which that was done in the last cycle.
void release_parked_members(Source& source, LockedSet& set, std::vector<MemberId>& released);

}  // namespace synchpoint::apply
