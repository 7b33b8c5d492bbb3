// Keys that a database generates must not collide between a master and its replicas.
//
// A PostgreSQL sequence ignores the rows that it did not number. So where both ends have sequences,
// each set gets a series: a range of its own, far above the master's numbers. MariaDB and SQLite go
// on from the highest key that they hold, whoever made it, so there only the user can keep them
// apart.
#pragma once

#include "apply/replica/replica_table.hpp"
#include "apply/set/locked_set.hpp"

namespace synchpoint::apply {

// For a new member. Throws UsageError if its
// keys are generated, and no series can be had.
KeysApart choose_key_series(Target& master, Target& replica, const Member& member,
                            const Mapping& mapping);

// To the members that are to have one, while they are not loaded. The set has its row of
// ibmsnap_uploads.
void give_key_series(Target& master, const LockedSet& set);

// Within an upload's transaction: moves the master's sequences past the uploaded keys that they
// would soon come to.
void keep_master_numbering(Target& master, const ReplicaTable& table);

}  // namespace synchpoint::apply
