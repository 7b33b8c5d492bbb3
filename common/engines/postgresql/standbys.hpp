// A primary and its standbys: where the log ends on either, and what a promotion would keep.
#pragma once

#include "common/source/log_position.hpp"
#include "common/source/source_engine.hpp"

namespace synchpoint::capture {

// It takes no snapshot.
bool is_in_recovery(Connection& server);

// On a standby both are how far it has replayed.
LogPosition flushed_end(Connection& server);
LogPosition inserted_end(Connection& server);
// A position after every commit that a session could see by now, which a reader of the log will
// reach even if nothing more is written. Not within a transaction.
LogPosition visible_end(Connection& server);

// As in Dialect. The successors are those of synchronized_standby_slots.
void await_standbys(Connection& server);
void secure_commits(Connection& server);

FailoverOutlook slot_outlook(Connection& source, const std::vector<OtherHost>& others);

}  // namespace synchpoint::capture
