// How Apply does at a target what InnoDB's foreign keys did at the source.
//
// A block is cut at each cascade. Once the changes before it are written, the tables are as the
// source's were just then. So the rows that a key changed there can be found here, by the values of
// the parent's row. The values that those rows have in turn lead to their own children, and so on
// down. That takes a member with all the rows of each table on the way; the topmost parent need not
// be one.
//
// A member for which any of that fails has missed the cascade. The block is then undone, and that
// member is refreshed, or stops at a gap.
#pragma once

#include "apply/read/cascades.hpp"
#include "apply/write/change_writer.hpp"

namespace synchpoint::apply {

// Gives the tables that Apply has created the indexes by which their rows are found. Not within a
// transaction.
void provide_cascade_indexes(Target& target, const CascadeTaker& taker);

// As apply_changes(), with the cascades in their places. Adds to `rows`. Returns the members that
// have missed one, in which case it has stopped there.
std::vector<const CascadeTaker*> apply_with_cascades(Target& target, const ChangeWriters& writers,
                                                     std::vector<const MemberChanges*> members,
                                                     const BlockCascades& cascades,
                                                     bool preceding_copies,
                                                     const WriteOptions& options, RowCounts& rows);

}  // namespace synchpoint::apply
