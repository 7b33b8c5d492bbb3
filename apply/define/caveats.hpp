#pragma once

#include "apply/define/member_planner.hpp"

namespace synchpoint::apply {

// The member's table must exist for both.

// A new member writes times in UTC without an offset, unless others in its table may have one.
void note_time_spelling(Target& target, MemberPlan& plan);

// Names the columns on which queries will answer otherwise than at the source.
void warn_of_caveats(Target& target, MemberPlan& plan);

}  // namespace synchpoint::apply
