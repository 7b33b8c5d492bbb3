#pragma once

#include <functional>

#include "common/db/connection.hpp"

namespace synchpoint::apply {

// A standby's pg_current_snapshot() leaves out the transactions that are running, which would then
// count as seen. So they are listed just before the snapshot, on a second connection, and just
// after it. If one may have ended in between, the transaction is begun again, and `lock` with it.
// Returns the snapshot's text. Throws TryLater if the replay never leaves such a moment.
std::string take_standby_snapshot(Connection& standby, const std::function<void()>& lock);

}  // namespace synchpoint::apply
