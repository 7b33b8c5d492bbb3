#pragma once

#include <thread>

#include "common/db/address.hpp"
#include "common/source/parameters.hpp"

namespace synchpoint::capture {

// Prunes every prune_interval until it is destroyed, on a thread and a connection of its own so
// that the log's reader never waits for it. A failure is logged, and the next round tries again.
class BackgroundPruner {
 public:
  BackgroundPruner(const Address& source, const Parameters& parameters);

 private:
  std::jthread thread_;
};

}  // namespace synchpoint::capture
