#pragma once

#include "apply/read/spool.hpp"
#include "apply/refresh/subsets.hpp"

namespace synchpoint::apply {

// At least the rows that the changes have touched, as they were and as they are. Empty if those are
// too many to list, or all.
std::optional<Subset> rows_touched_by(const Spool& changes, Source& source, Target& target,
                                      const BoundMember& member);

}  // namespace synchpoint::apply
