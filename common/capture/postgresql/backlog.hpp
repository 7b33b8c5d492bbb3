#pragma once

#include "common/capture/log_backlog.hpp"
#include "common/capture/log_position.hpp"
#include "common/db/connection.hpp"

namespace synchpoint::capture {

// Searches a temporary copy of the slot, so that Capture is never kept from the slot itself.
LogBacklog wal_backlog(Connection& source, LogPosition after);

}  // namespace synchpoint::capture
