// What pruning does at a source, besides deleting CD and UOW rows.
#pragma once

#include "common/capture/parameters.hpp"

namespace synchpoint::capture {

// Marks the sets that have not reported within their expiry, so that they hold no CD rows. One
// that has rows kept for a history never expires.
void expire_sets(Connection& source, const Parameters& parameters);

// Deletes the old rows of the other control tables. `captured` is Capture's position.
void prune_records(Connection& source, const Parameters& parameters, Position captured);

}  // namespace synchpoint::capture
