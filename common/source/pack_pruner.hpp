#pragma once

#include "common/db/pack.hpp"
#include "common/source/change_store.hpp"

namespace synchpoint::capture {

// Deletes the packs of which no line is needed, and empties the mixed ones: those of their lines
// that are still needed go to packs of their own tables. So a set that lags holds back no other
// tables' changes, and what waits for it lies in few, large and compressed rows.
PruneResult prune_packs(Connection& source, const PruneBounds& bounds, const std::stop_token& stop);

void insert_pack(Connection& source, Pack pack);

}  // namespace synchpoint::capture
