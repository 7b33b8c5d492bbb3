#pragma once

#include <stop_token>

#include "common/source/change_store.hpp"
#include "common/source/parameters.hpp"

namespace synchpoint::capture {

// Deletes the CD and UOW rows that every set reading them has applied, or that have outlived the
// retention limit, and frees their space for new ones. Works in short transactions, so it is safe
// beside Capture and Apply. After `stop` it returns unfinished.
PruneResult prune(Connection& source, const Parameters& parameters,
                  const std::stop_token& stop = {});

}  // namespace synchpoint::capture
