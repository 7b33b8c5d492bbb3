// Whether a source's log is still the one that Capture has been reading.
//
// A source that keeps RESTART itself takes that along in a failover or a restore. In a distribution
// database it stays, and may then be ahead of the slot, at a place that the new server has filled
// with other transactions. So RESTART also holds a proof: the timeline, and the last commit that
// was read. The stretch between the slot and RESTART is read again, and must end with that commit.
#pragma once

#include "capture/log/log_reader.hpp"
#include "common/db/connection.hpp"

namespace synchpoint::capture {

struct LogProof {
  int64_t timeline = 0;     // 0 on a standby, whose slot follows it through any failover above
  std::string last_commit;  // as PgoutputParser has it, in hex

  std::string text() const;
};

// For a source with a distribution database, before it is read from `position` on. Returns the
// proof for that position. Throws LogLost, or TryLater if the server is not yet what it was.
LogProof require_same_log(Connection& source, LogPosition position, CatalogListener& catalog);

// Gives a slot from before PostgreSQL 17, or from an earlier release, the failover flag.
void let_slot_fail_over(Connection& source);

}  // namespace synchpoint::capture
