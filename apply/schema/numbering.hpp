#pragma once

#include "apply/set/locked_set.hpp"

namespace synchpoint::apply {

// Once a truncation is committed: if the source's numbers have begun again, so do the copy's. If
// that is missed, the copy only gives higher numbers than it might.
void restart_numbering(Source& source, LockedSet& set, const Member& member);

}  // namespace synchpoint::apply
