// How a validation stays exact while both ends are written.
//
//   1. Under the set's lock it takes a snapshot of the target, which is at the set's position, and
//      one of the source, which is ahead of that.
//   2. It sends a tracer. Once that is answered, the CD tables hold every change between the two
//      snapshots, and a third one keeps those from being pruned. The lock is released, unless
//      the target has no snapshots.
//   3. It compares the tables, and discounts what those changes explain. Each server's count
//      checks the reading itself.
#pragma once

#include "apply/commands/validate/report.hpp"
#include "apply/set/chosen_set.hpp"

namespace synchpoint::apply {

// Writes nothing at the target. `wait` is for Capture's answer. Of a table that `earlier` has found
// equal it compares only the rows that have changed since, if their CD rows are still there.
Report validate(const SetChoice& choice, Duration wait, const Report& earlier = {});

}  // namespace synchpoint::apply
