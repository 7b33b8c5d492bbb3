// How a table gets new columns, types or a new key together with the rows that go with them, so
// that a reader sees the old table or the new one.
//
//   1. The schema follower leaves the table and its stored mapping as they are. It saves the coming
//      mapping as the member's pending change, and flags the member for a refresh.
//   2. The refresh fills a stage, which has the coming columns.
//   3. The transaction that shows the rows alters the table, replaces its rows, stores the mapping
//      and ends the pending change. Where DDL commits by itself, a swap table is altered and filled
//      beforehand instead; see swap_table.hpp.
//
// Until 3 commits, the table and its mapping agree, whatever becomes of the refresh. If the source
// changes again, 1 is repeated from them.
#pragma once

#include "apply/mapping/mapping_update.hpp"
#include "apply/refresh/job.hpp"
#include "apply/write/extra_values.hpp"

namespace synchpoint::apply {

// A member's table once its pending change is made.
struct ComingTable {
  Mapping mapping;
  TableShape shape;
  bool needs_swap = false;
};

// Empty if no change is pending. Not within a transaction.
std::optional<ComingTable> coming_table(Source& source, const LockedSet& set, const Member& member,
                                        const Registration& registration);
// Whether a pending change needs DDL that would commit by itself.
bool needs_swap(Target& target, const Member& member);

// Makes a job's pending change to its table, or to its swap table, and binds the job to that.
class Reshape {
 public:
  Reshape(Target& target, Job& job, const TableName& table);
  // Once the table has its new rows. Its own columns get the values that the change took out.
  void restore_own_values();

 private:
  std::optional<ExtraValues> own_values_;
};

// In the transaction that shows the job's rows; the caller saves the member. Does nothing if no
// change is pending.
void end_pending_change(LockedSet& set, const Job& job);

// Stores the mapping that the member's table now takes, and tells its readers and the user. In the
// caller's transaction, which then saves the member.
void adopt_mapping(LockedSet& set, Member& member, const MappingUpdate& update,
                   const Registration& registration);

}  // namespace synchpoint::apply
