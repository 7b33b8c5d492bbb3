#pragma once

#include "apply/set/locked_set.hpp"

namespace synchpoint::apply {

// A twin needs its source's new partitions before their rows come, and before a rule takes in one
// that was detached. Returns whether that has changed the set's members. Not within a transaction.
bool provide_twin_partitions(Source& source, LockedSet& set);

}  // namespace synchpoint::apply
