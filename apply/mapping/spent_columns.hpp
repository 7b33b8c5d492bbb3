// A column that the source has dropped, or that the user has kept out since, is spent: its values
// leave a copy that Apply made. They leave once the set has caught up, because a migration may have
// moved them to another column by changes that are still on their way.
#pragma once

#include "apply/set/locked_set.hpp"

namespace synchpoint::apply {

// `columns` are the target's, and no longer fed.
void note_spent(Member& member, const Strings& columns);

// Drops them, or else empties them. Not within a transaction. Returns whether there were any.
bool shed_spent_columns(LockedSet& set);

}  // namespace synchpoint::apply
