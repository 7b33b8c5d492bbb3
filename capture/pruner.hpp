#pragma once

#include "capture/parameters.hpp"

namespace synchpoint::capture {

struct PruneResult {
  int64_t cd_rows = 0;
  int64_t uow_rows = 0;
  bool finished = true;
};

// Deletes the CD and UOW rows that every set reading them has applied, or that have outlived the
// retention limit. Works in short transactions, so it is safe beside Capture and Apply. Given
// `until`, it returns unfinished soon after that has passed.
PruneResult prune(Connection& source, const Parameters& parameters,
                  std::optional<Deadline> until = {});

}  // namespace synchpoint::capture
