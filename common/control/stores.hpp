// A distribution database has one set of Capture's tables, a *store*, for each of its sources. The
// first has the usual names, and the others have their number in them. A source holds nothing of
// ours, so its store is found by the place that each remembers; see place.hpp.
#pragma once

#include "common/control/place.hpp"

namespace synchpoint {

struct StoreFacts {
  int number = 0;
  std::string source_id;  // empty if this login may not read it, or it is the database's own
  std::optional<Place> place;
};

// Those whose numbers are taken. `distribution` keeps its own number.
std::vector<StoreFacts> list_stores(Connection& distribution);

// Turns `distribution` to the source's store, or else to the first number that is free. Throws
// UsageError if it cannot serve that source.
void find_store(Connection& source, Connection& distribution);

}  // namespace synchpoint
