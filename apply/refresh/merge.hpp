// Showing a staged copy where the target enforces foreign keys, without copying the other tables of
// its family: those that the keys connect it with.
//
// The keys held in the copy's snapshot. So the block first takes the whole family there: the copy's
// table by its stage, and each sibling by the net effect of the changes that the snapshot saw. Rows
// are added and updated parents first, and then deleted children first. The later changes follow
// in their order.
//
// A unique index, a circle of keys, a TRUNCATE or a cascade may stand in the way of that. The block
// is then given up, and the whole family is copied.
#pragma once

#include "apply/read/change_reader.hpp"
#include "apply/refresh/job.hpp"
#include "apply/write/foreign_keys.hpp"

namespace synchpoint::apply {

// The members that take part in cycles, and whose tables are of this one's family; itself too.
std::vector<Member*> family_of(LockedSet& set, const ForeignKeys& keys, const Member& member);
// If not, a refresh of one of them takes all.
bool can_be_merged(const Source& source, const std::vector<Member*>& family);

// Writes the jobs of Route::Merge and their siblings' changes. Returns false if the caller's
// transaction must be given up.
[[nodiscard]] bool merge_with_siblings(LockedSet& set, Jobs& jobs,
                                       std::span<const MemberChanges* const> siblings,
                                       ErrorDetail detail);
// What follows then.
void require_reload_of_siblings(LockedSet& set, const Jobs& jobs);

}  // namespace synchpoint::apply
