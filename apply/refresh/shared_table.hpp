// The refresh of a table that several members feed. These throw MemberError, and do nothing for
// any other table.
#pragma once

#include "apply/refresh/job.hpp"

namespace synchpoint::apply {

// No row meets both the member's predicate and another's.
void require_no_overlap(Target& target, const std::string& set_name, const Member& member,
                        const TableShape& table);
// Before its rows go: none of those that it would replace is another member's.
void require_no_overlap(const LockedSet& set, const Job& job);
// After the new ones have come: each of them is the member's, and its alone.
void require_rows_in_share(const LockedSet& set, const Job& job);

// Before and after its differences are written: the rows with those keys are the member's alone.
void require_own_differences(const LockedSet& set, const Job& job);

}  // namespace synchpoint::apply
